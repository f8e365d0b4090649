// The grid's keyboard and pointer, and where its parts meet the live updates.

import { refresh } from "../live.js";
import { emptying } from "./clipboard.js";
import { cursor, moveBy, moveTo, paintCursor, range } from "./cursor.js";
import { commit, edit, editedPlace, followCell, toggle } from "./editor.js";
import { entries, entryAt } from "./entries.js";
import { paint, paintReason } from "./painting.js";
import { HEADINGS, grid, idOf, isSame, layout, placeOf } from "./places.js";
import { showTicked } from "./toolbar.js";
import { discard, history, save, undo } from "./writing.js";

const FAR = 1e6;
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], PageUp: [-15, 0], PageDown: [15, 0], Home: [0, -FAR], End: [0, FAR] };
const MOST_KEPT = 50;
let hadFocus = false;
// The last press of the pointer on a cell.
let pressed = null;

function activate(now, place, event) {
  const cell = now.cell(place);
  if (event.ctrlKey || event.metaKey) cell.parentElement.querySelector(".id a")?.click();
  else if (place.row === HEADINGS) (cell.querySelector("button") ?? cell.querySelector("a"))?.click();
  else if (now.isEditable(place) && !event.altKey) edit(place);
  else cell.querySelector("a")?.click();
}

function tickRows(now) {
  const boxes = range(now).map(([place]) => now.cell(place).parentElement.querySelector(".id input")).filter(Boolean);
  const wanted = !boxes.every((each) => each.checked);
  for (const box of boxes) if (box.checked !== wanted) box.click();
}

// Whether the key was the grid's.
function press(event) {
  const [now, { place }, { key, shiftKey }, isCommand] = [layout(), cursor, event, event.ctrlKey || event.metaKey];
  const beside = now.x(place) + (shiftKey ? -1 : 1);
  if (key in STEPS && !event.altKey) moveBy(...STEPS[key].map((step) => step * (isCommand ? FAR : 1)), shiftKey);
  else if (key === "Tab" && place.row !== HEADINGS && now.columns[beside]) moveBy(0, shiftKey ? -1 : 1);
  else if (key === "Enter" || key === "F2") activate(now, place, event);
  else if (key === " " && (shiftKey || place.column === "id")) tickRows(now);
  else if (key === " " && now.isEditable(place)) (now.heading(place).dataset.look === "checkbox" ? toggle : edit)(place);
  else if (key === "Delete" || key === "Backspace") save(emptying(now));
  else if (key === "Escape") cancel(now);
  else if (isCommand && key === "z") undo();
  else if (isCommand && key === "a" && now.rows[1]) {
    cursor.anchor = now.at(now.rows.length - 1, now.columns.length - 1);
    moveTo(now.at(1, now.columns[0] === "id" ? 1 : 0), true);
  } else {
    // AltGr comes as Ctrl and Alt.
    const isTyping = ([...key].length === 1 && (!isCommand || event.altKey)) || key === "Process" || key === "Dead";
    if (isTyping) edit(place, key);
    return false;
  }
  return true;
}

function cancel(now) {
  discard(range(now).flat().map(entryAt).filter((entry) => entry?.fault));
  moveTo(cursor.place);
}

document.addEventListener("keydown", (event) => placeOf(event.target) && press(event) && event.preventDefault());

document.addEventListener("mousedown", (event) => {
  const [place, before] = [event.button === 0 && placeOf(event.target), pressed];
  pressed = null;
  if (!place) return;
  const isAgain = isSame(place, cursor.place) && grid().contains(document.activeElement) && !event.shiftKey;
  // A link may fill its cell. Where that can be edited, the first click chooses the cell and a later one follows the link.
  const isForCell = layout().isEditable(place) && (!isAgain || event.detail > 1) && !event.ctrlKey && !event.metaKey;
  if (event.target.closest("a, button, input") && !isForCell) return;
  event.preventDefault();
  if (!commit()) return;
  moveTo(place, event.shiftKey);
  // A double click on a tick must not take it away again.
  pressed = { place, edits: isAgain && !(event.detail > 1 && before?.edits) };
});

document.addEventListener("click", (event) => {
  if (!event.detail || !pressed || !isSame(placeOf(event.target), pressed.place)) return;
  event.preventDefault();
  if (pressed.edits) edit(pressed.place);
});

document.addEventListener("mouseover", (event) => {
  const place = event.buttons === 1 && grid()?.contains(document.activeElement) && placeOf(event.target);
  if (place && place.row !== HEADINGS && !isSame(place, cursor.place)) moveTo(place, true);
});

// A click on a link or a tick box in a cell takes the cursor there too.
document.addEventListener("focusin", ({ target }) => {
  const place = placeOf(target);
  if (!place || isSame(place, cursor.place)) return;
  cursor.place = cursor.anchor = place;
  paintCursor();
});

document.addEventListener("submit", (event) => {
  if (!event.target.closest("#wrote") || !history.writes.length) return;
  event.preventDefault();
  undo();
  if (grid()) moveTo(cursor.place);
});

// A row that is being worked on stays in sight, though it may now belong on another page or not match at all.
document.addEventListener("live:asking", ({ detail: query }) => {
  const inHand = editedPlace() || grid()?.contains(document.activeElement) ? [cursor.place] : [];
  const ids = [...inHand, ...entries().filter((each) => each.fault)].map((each) => each && idOf(each.row));
  for (const id of [...new Set([...ids, ...history.added.toReversed()])].filter(Boolean).slice(0, MOST_KEPT)) query.append("with", id);
  if (history.told) query.set("wrote", history.told);
  query.set("totals", "1");
});

function repaint() {
  const isFocused = hadFocus || grid()?.contains(document.activeElement);
  hadFocus = false;
  paint();
  followCell();
  showTicked();
  if (isFocused && !document.activeElement.closest("#grid [tabindex='0']")) paintCursor()?.focus({ preventScroll: true });
}

document.addEventListener("live:changing", () => (hadFocus = grid()?.contains(document.activeElement)));
document.addEventListener("live:fresh", repaint);
document.addEventListener("grid:changed", repaint);
document.addEventListener("grid:recalled", () => {
  repaint();
  refresh();
});
document.addEventListener("grid:moved", paintReason);

repaint();
if (document.querySelector("[data-totals]")) refresh();
