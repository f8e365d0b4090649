// The feed must not move under the pointer. New writes wait behind a button, and the others keep their places.

import { all } from "./dom.js";

export function holdStill(fresh) {
  const [list, button] = [document.querySelector("[data-holds]"), document.querySelector("[data-news]")];
  const next = list && fresh.getElementById(list.id);
  if (!next) return;
  const entriesOf = (root) => new Map(all("[data-key]", root).map((each) => [each.dataset.key, each]));
  const [shown, latest] = [entriesOf(list), entriesOf(next)];
  const oldest = next.querySelector("[rel=next]") ? [...latest.keys()].at(-1) : "";
  for (const [key, entry] of shown) {
    const now = latest.get(key);
    if (key < oldest || now?.textContent === entry.textContent) continue;
    entry.style.height = `${entry.offsetHeight}px`;
    entry.classList.add("held");
    entry.replaceChildren(...(now?.cloneNode(true).childNodes ?? []));
  }
  const last = [...shown.keys()].at(-1) ?? "";
  const news = [...latest].filter(([key]) => key > last && !shown.has(key));
  button.hidden = !news.length;
  button.textContent = `${news.length}${news.length === latest.size && oldest ? "+" : ""} new`;
  button.onclick = () => {
    for (const [, entry] of news) entry.classList.add("fresh");
    list.replaceChildren(...next.childNodes);
    button.hidden = true;
  };
}
