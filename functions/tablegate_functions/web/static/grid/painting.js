// Draws what the server's page lacks: typed cells, the rows that are being added, and the reasons for refusals.

import { all, button, make, makeOwn } from "../dom.js";
import { cursor, moveTo, paintCursor } from "./cursor.js";
import { asText, entries, entryAt } from "./entries.js";
import { BLANK, cornerOf, grid, idOf, isNew, keyOf, layout } from "./places.js";
import { discard, progress, retry } from "./writing.js";

const reason = makeOwn("p", "reason", { class: "reason", hidden: "" });
const problem = makeOwn("div", "problem", { class: "notice bad row slim", hidden: "" });
const [summary, remedies] = [make("span", { class: "grow", role: "alert" }), make("span", { class: "row" })];
const saving = makeOwn("span", "saving", { class: "muted" });
problem.append(summary, remedies);
let complaint = "";

export function complain(text) {
  complaint = text;
  paintProblem(layout());
}

export function paint() {
  if (grid()) paintNewRows();
  const now = layout();
  for (const cell of all("td[aria-invalid]")) cell.removeAttribute("aria-invalid");
  for (const each of all(".typed")) each.remove();
  for (const entry of entries()) {
    const cell = now.cell(entry);
    const text = now.heading(entry)?.dataset.look === "checkbox" && !entry.fault ? { true: "✓", false: "" }[entry.text] : undefined;
    cell?.append(make("span", { class: `typed${entry.fault ? " refused" : ""}`, title: entry.fault }, text ?? asText(entry.text)));
    if (cell && entry.fault) cell.ariaInvalid = "true";
  }
  paintCursor();
  paintReason();
  paintProblem(now);
  saving.textContent = progress.isOffline ? "No connection. Still trying…" : progress.waiting ? "Saving…" : "";
  document.getElementById("wrote")?.append(saving);
}

function paintNewRows() {
  const blank = document.getElementById(`row-${BLANK}`);
  const real = new Set(all("tr[data-key]:not([data-own])", grid()).map(keyOf));
  const wanted = new Set(entries().filter(({ row, fault }) => row.startsWith(BLANK) && !real.has(row) && (isNew(row) || !fault)).map(({ row }) => row));
  for (const tr of all("tr[data-own]", grid())) {
    if (tr.cells.length !== blank?.cells.length || !wanted.delete(tr.dataset.key)) tr.remove();
    else blank.before(tr);
  }
  for (const row of blank ? wanted : []) {
    const cells = [...blank.cells].map((cell, place) => (place ? make("td", { class: cell.className }) : make("th", { scope: "row", class: "id" }, "new")));
    blank.before(makeOwn("tr", row, { "data-key": row }, ...cells));
  }
}

function reasonFor(entry, now) {
  const cell = now.cell(entry);
  if (!entry.isConflict || !cell) return entry.fault;
  const theirs = cell.dataset.text ?? (cell.dataset.digest ? cell.firstChild.textContent : "");
  return `${entry.fault} It now ${theirs ? `holds “${theirs}”` : "is empty"}. Press Enter twice to save yours, or Escape to keep theirs.`;
}

export function paintReason() {
  const now = layout();
  const [entry, cell] = [cursor.place && entryAt(cursor.place), now.cell(cursor.place)];
  reason.hidden = !(entry?.fault && cell);
  document.getElementById("rows")?.append(reason);
  for (const each of all("td[aria-describedby]")) each.removeAttribute("aria-describedby");
  if (reason.hidden) return;
  const { left, top, height, visibleRight } = cornerOf(cell);
  reason.textContent = reasonFor(entry, now);
  Object.assign(reason.style, { left: "0", top: `${top + height + 4}px` });
  reason.style.left = `${Math.min(left, visibleRight - reason.offsetWidth - 8)}px`;
  cell.setAttribute("aria-describedby", reason.id);
}

function paintProblem(now) {
  const faulty = entries().filter((each) => each.fault);
  const [first] = faulty;
  const where = first && `${first.label}, ${idOf(first.row) ? `record ${idOf(first.row)}` : "a new row"}`;
  // With its row or column gone, this is the only place left for what was typed.
  const lost = faulty.filter((each) => !now.cell(each)).map((each) => ` You had typed “${asText(each.text)}” in ${each.label}.`);
  const count = faulty.length === 1 ? "1 cell is" : `${faulty.length} cells are`;
  const text = complaint || (first ? `${count} not saved. ${first.question?.text ?? `${where}: ${reasonFor(first, now)}`}${lost.slice(0, 20).join("")}` : "");
  problem.hidden = !text;
  if (!document.getElementById("paging")) document.querySelector("main").append(problem);
  else if (problem.nextElementSibling?.id !== "paging") document.getElementById("paging").before(problem);
  if (summary.textContent === text) return;
  summary.textContent = text;
  remedies.replaceChildren(...(complaint ? [button("OK", () => back(complain("")))] : first ? remediesFor(first) : []));
}

function remediesFor(first) {
  const faulty = () => entries().filter((each) => each.fault);
  const alike = () => faulty().filter((each) => each.question === first.question && !each.isConflict);
  const { kind, meanings } = first.question || {};
  const readings = Object.entries(meanings ?? {}).map(([spelling, meaning]) => button(`It is ${meaning}`, () => back(retry(alike(), { [kind]: spelling }))));
  const again = readings.length || first.isConflict ? readings : [button("Try again", () => back(retry(alike())))];
  const show = layout().cell(first) ? [button("Show", () => moveTo({ row: first.row, column: first.column }))] : [];
  return [...again, ...show, button("Discard", () => back(discard(faulty())))];
}

function back() {
  if (grid()) moveTo(cursor.place);
}
