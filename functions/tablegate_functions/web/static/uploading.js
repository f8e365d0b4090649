// Files: refusing one that is too large at once, and in a stack, sending it straight to the file store.

import { make } from "./dom.js";

document.addEventListener("change", ({ target }) => {
  if (!target.dataset.mostBytes) return;
  // A gateway turns away a far larger file before Tablegate can say why.
  const isTooLarge = target.files[0]?.size > Number(target.dataset.mostBytes);
  target.setCustomValidity(isTooLarge ? `The file is over ${target.dataset.mostBytes / 2 ** 20} MB, the limit for an upload.` : "");
  target.reportValidity();
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const input = form.querySelector("[data-sent-ahead]:enabled");
  if (!input) return;
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  const [file] = input.files;
  form.ariaBusy = "true";
  try {
    const body = new URLSearchParams({ csrf: form.elements.csrf.value, once: form.elements.once.value, name: file.name, version: [file.size, file.lastModified] });
    const { id, form: invited } = await (await fetch("/uploads", { method: "POST", body })).json();
    const sent = new FormData();
    for (const [name, value] of [...Object.entries(invited.fields), ["file", file]]) sent.append(name, value);
    if (!(await fetch(invited.url, { method: "POST", body: sent })).ok) throw new Error("refused");
    const uploaded = make("input", { type: "hidden", name: "uploaded", value: id });
    form.append(uploaded);
    input.disabled = true;
    form.submit();
    // The browser's Back may show this very page again.
    input.disabled = false;
    uploaded.remove();
  } catch {
    input.setCustomValidity("The file couldn't be sent. Reload the page, and choose it again.");
    input.reportValidity();
    form.ariaBusy = "false";
  }
});

addEventListener("pageshow", () => document.querySelector("form[aria-busy]")?.removeAttribute("aria-busy"));
