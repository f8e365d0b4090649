// Offers the choices for a field while its name is typed.

import { make, makeOwn } from "./dom.js";
import Combobox from "./vendor/combobox-nav.js";

const TYPING_PAUSE_MS = 80;

export const among = (names) => (words) => {
  const at = (name) => name.toLowerCase().indexOf(words.toLowerCase());
  const rank = (name) => (at(name) === 0 && name.length === words.length ? -1 : at(name));
  return names.filter((name) => at(name) >= 0).sort((one, other) => rank(one) - rank(other));
};

export const fromServer = (address) => async (words, signal) => {
  await new Promise((resume) => setTimeout(resume, words ? TYPING_PAUSE_MS : 0));
  return (await fetch(`${address}?${new URLSearchParams({ words })}`, { signal, redirect: "error" })).json();
};

// `find` gives the names for some words. `picked` follows a click on one. Gives a function that ends it.
export function offerChoices(input, find, picked = () => {}) {
  const list = makeOwn("ul", "choices", { role: "listbox", class: "card offered", "aria-label": "Choices", hidden: "" });
  const combobox = new Combobox(input, list);
  let search = new AbortController();

  function close() {
    search.abort();
    combobox.stop();
    list.replaceChildren();
    list.hidden = true;
  }

  function show(names, words) {
    list.replaceChildren(...names.map((name, place) => make("li", { role: "option", id: `choice-${place}` }, name)));
    list.hidden = !names.length;
    if (!names.length) return;
    combobox.start();
    // Enter takes only a choice that the person has seen marked, and never fills a field that they emptied.
    if (words) combobox.navigate(1);
  }

  function offer(words) {
    close();
    const { signal } = (search = new AbortController());
    const found = find(words, signal);
    if (Array.isArray(found)) show(found, words);
    else found.then((names) => signal.aborted || show(names, words), () => {});
  }

  const ending = new AbortController();
  const on = (target, name, action) => target.addEventListener(name, action, { signal: ending.signal });
  on(input, "input", (event) => event.isTrusted && offer(input.value.trim()));
  on(input, "keydown", ({ key }) => key === "Escape" && close());
  on(list, "mousedown", (event) => event.preventDefault());
  on(list, "combobox-commit", ({ target, detail }) => {
    input.value = target.textContent;
    input.dispatchEvent(new Event("input", { bubbles: true }));
    close();
    if (detail.event.isTrusted) picked();
  });
  input.after(list);
  offer("");
  return () => {
    ending.abort();
    close();
    combobox.destroy();
    list.remove();
  };
}

document.addEventListener("focusin", ({ target }) => {
  if (!target.dataset.choices) return;
  target.addEventListener("blur", offerChoices(target, fromServer(target.dataset.choices)), { once: true });
});
