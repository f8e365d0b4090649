// What the pages gain with JavaScript. Every form and link works without it.
"use strict";

const POLL_MS = 600;
// The feed's mark covers only the last few minutes.
const MARK_LASTS_MS = 60000;
const MOST_PAUSE_MS = 15000;
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

function showLocalTimes(root) {
  const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  for (const time of all("time", root)) time.textContent = format.format(new Date(time.dateTime));
}

const isEdited = (control) => {
  if (control.type === "checkbox") return control.checked !== control.defaultChecked;
  if (control.options) return control.selectedIndex !== Math.max([...control.options].findIndex((each) => each.defaultSelected), 0);
  return control.value !== control.defaultValue.replace(/\r\n?/g, "\n");
};
// A refused form comes back with what was typed as its defaults, so those controls are remembered as edited.
const refusedControls = new Set();
const editedIn = (form) =>
  all("input:not([type=hidden]), select, textarea", form).filter((each) => refusedControls.has(each) || isEdited(each));

// Sending one form loads the page afresh, which would lose what was typed into its others.
function keepEdits({ target }) {
  for (const form of all("form[data-keep]")) {
    const edits = editedIn(form).map(({ name, value, checked }) => ({ name, value, checked }));
    if (edits.length) sessionStorage.setItem(form.action, JSON.stringify({ edits, wasSent: form === target }));
  }
}

function restoreEdits(form) {
  const { edits = [], wasSent } = JSON.parse(sessionStorage.getItem(form.action)) ?? {};
  if (wasSent && !document.querySelector("main [role=alert]")) return;
  for (const { name, value, checked } of edits) {
    for (const control of all(`[name="${CSS.escape(name)}"]`, form)) {
      if (wasSent) refusedControls.add(control);
      else if (control.type !== "checkbox") control.value = value;
      else if (control.value === value) control.checked = checked;
    }
  }
}

// Counting a large table takes as long as reading a page of it, so the page doesn't wait for the count.
async function showTotal() {
  const total = document.querySelector("[data-total]");
  if (total) total.textContent = await fetchText(total.dataset.total).then((count) => ` of ${count}`, () => "");
}

// Puts a fresh copy of each [data-live] part in place, and keeps the reader's place in it.
function swapLiveParts(fresh) {
  showLocalTimes(fresh);
  for (const part of all("[data-live]")) {
    const next = fresh.getElementById(part.id);
    if (!next || (part.matches("form") && (part.contains(document.activeElement) || editedIn(part).length))) continue;
    const before = new Map(all("[data-key]", part).map((each) => [each.dataset.key, each.textContent]));
    const focused = part.contains(document.activeElement) ? document.activeElement.cloneNode(true) : null;
    const focusedKey = document.activeElement.closest("[data-key]")?.dataset.key;
    const { scrollTop, scrollLeft } = part;
    part.replaceChildren(...next.childNodes);
    part.scrollTo(scrollLeft, scrollTop);
    for (const each of all("[data-key]", part)) {
      if (before.get(each.dataset.key) !== each.textContent) each.classList.add("fresh");
    }
    const same = (each) => each.isEqualNode(focused) && each.closest("[data-key]")?.dataset.key === focusedKey;
    if (focused) all("a, button", part).find(same)?.focus({ preventScroll: true });
  }
}

// The feed must not move under the pointer. New writes wait behind a button, and the others keep their places.
function holdStill(fresh) {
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

// What the reader may no longer see leaves the document. It is kept for a restore, with whatever they had typed.
let takenAway = null;

function takeAway(refusal) {
  const main = document.querySelector("main");
  takenAway ??= { title: document.title, nodes: [...main.childNodes] };
  const notice = refusal.querySelector("main .card");
  notice.querySelector("h1").textContent = "No longer available";
  main.replaceChildren(notice);
  document.title = refusal.title;
}

function bringBack() {
  if (!takenAway) return;
  document.querySelector("main").replaceChildren(...takenAway.nodes);
  document.title = takenAway.title;
  takenAway = null;
}

// Asks for a mark that changes with every write, and fetches the page again only when it has changed.
async function watch(light) {
  let { mark } = light.dataset;
  let wait = POLL_MS;
  let askedAt = Date.now();
  for (;;) {
    await pause(wait);
    if (document.hidden) continue;
    try {
      // "Not found" is a mark too: the reader has lost their access.
      const latest = await fetchText(light.dataset.poll, 404);
      if (latest !== mark || Date.now() - askedAt > MARK_LASTS_MS) {
        const fresh = new DOMParser().parseFromString(await fetchText(light.dataset.page, 499), "text/html");
        const isThere = fresh.querySelector("[data-poll]");
        if (isThere) bringBack();
        else takeAway(fresh);
        if (isThere && "swaps" in light.dataset) swapLiveParts(fresh);
        if (isThere) holdStill(fresh);
        mark = latest;
        showTotal();
      }
      wait = POLL_MS;
      askedAt = Date.now();
    } catch {
      wait = Math.min(wait * 2, MOST_PAUSE_MS);
    }
    light.textContent = wait === POLL_MS ? "Live" : "Not updating";
    light.classList.toggle("lost", wait !== POLL_MS);
  }
}

async function fetchText(address, worstStatus = 200) {
  const response = await fetch(address, { redirect: "error", signal: AbortSignal.timeout(30000) });
  if (response.status > worstStatus) throw new Error(`${address} answered ${response.status}`);
  return response.text();
}

document.addEventListener("click", async (event) => {
  for (const menu of all(".menu[open]")) if (!menu.contains(event.target)) menu.open = false;
  const button = event.target.closest("[data-copy]");
  if (button) {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
  }
  const row = event.target.closest(".grid tbody tr");
  if (row && !event.target.closest("a, button") && getSelection().isCollapsed) row.querySelector("th a")?.click();
});

document.addEventListener("keydown", (event) => {
  const menu = event.key === "Escape" && document.querySelector(".menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

function suggestValues(columns) {
  columns.form.querySelector("[list]").setAttribute("list", `choices-${columns.selectedIndex}`);
}

document.addEventListener("change", ({ target }) => {
  if (target.name === "column" && target.closest(".menu")) suggestValues(target);
  if (!target.dataset.mostBytes) return;
  // A gateway turns away a far larger file before Tablegate can say why.
  const isTooLarge = target.files[0]?.size > Number(target.dataset.mostBytes);
  target.setCustomValidity(isTooLarge ? `The file is over ${target.dataset.mostBytes / 2 ** 20} MB, the limit for an upload.` : "");
  target.reportValidity();
});

async function sendAhead(event) {
  const form = event.target;
  const input = form.querySelector("[data-sent-ahead]:enabled");
  if (!input) return;
  event.preventDefault();
  const [file] = input.files;
  form.ariaBusy = "true";
  try {
    const body = new URLSearchParams({ csrf: form.elements.csrf.value, name: file.name });
    const { id, form: invited } = await (await fetch("/uploads", { method: "POST", body })).json();
    const sent = new FormData();
    for (const [name, value] of [...Object.entries(invited.fields), ["file", file]]) sent.append(name, value);
    if (!(await fetch(invited.url, { method: "POST", body: sent })).ok) throw new Error("refused");
    const uploaded = Object.assign(document.createElement("input"), { type: "hidden", name: "uploaded", value: id });
    form.append(uploaded);
    input.disabled = true;
    form.submit();
    // The browser's Back may show this very page again.
    input.disabled = false;
    uploaded.remove();
  } catch {
    input.setCustomValidity("The file couldn't be sent. Reload the page, and choose it again.");
    input.reportValidity();
  }
  form.ariaBusy = "false";
}

document.querySelector("main").addEventListener("submit", keepEdits);
document.querySelector("main").addEventListener("submit", sendAhead);
all("form[data-keep]").forEach(restoreEdits);
sessionStorage.clear();
document.querySelector("[data-goes-on]")?.requestSubmit();
showLocalTimes(document);
showTotal();
for (const button of all("[data-copy]")) button.hidden = !navigator.clipboard;
for (const light of all("[data-poll]")) {
  light.hidden = false;
  watch(light);
}
