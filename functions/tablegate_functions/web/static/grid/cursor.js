// The cursor, and the range that runs from its anchor to it.

import { all } from "../dom.js";
import { HEADINGS, grid, layout } from "./places.js";

export const cursor = { place: null, anchor: null };
// Where it last stood, for when its row or column goes.
let [lastY, lastX] = [1, 1];

const within = (value, length) => Math.min(Math.max(value, 0), length - 1);

export function moveTo(place, extend = false) {
  if (!grid()) return;
  cursor.place = place;
  cursor.anchor = extend && place.row !== HEADINGS ? cursor.anchor : place;
  const cell = paintCursor();
  cell?.focus({ preventScroll: true });
  document.getElementById("rows").style.scrollPaddingLeft = `${grid().querySelector(".id")?.offsetWidth ?? 0}px`;
  cell?.scrollIntoView({ block: "nearest", inline: "nearest" });
  document.dispatchEvent(new CustomEvent("grid:moved"));
}

export function moveBy(down, right, extend = false) {
  const now = layout();
  const y = Math.max(within(now.y(cursor.place) + down, now.rows.length), extend ? 1 : 0);
  moveTo(now.at(y, within(now.x(cursor.place) + right, now.columns.length)), extend);
}

// Its places, row by row.
export function range(now = layout()) {
  const span = (one, other) => Array.from({ length: Math.abs(one - other) + 1 }, (_, step) => Math.min(one, other) + step);
  const { place, anchor } = cursor;
  return span(now.y(place), now.y(anchor)).map((y) => span(now.x(place), now.x(anchor)).map((x) => now.at(y, x)));
}

// Gives the cursor's cell, which is the grid's one stop for Tab.
export function paintCursor() {
  const now = layout();
  if (!now.rows.length) return null;
  [lastY, lastX] = [within(now.y(cursor.place) ?? lastY, now.rows.length), within(now.x(cursor.place) ?? lastX, now.columns.length)];
  cursor.place = now.at(lastY, lastX);
  if (!now.cell(cursor.anchor) || cursor.anchor.row === HEADINGS) cursor.anchor = cursor.place;
  const cell = now.cell(cursor.place);
  const chosen = range(now).flat().map(now.cell);
  for (const each of all("[aria-selected]", grid())) each.removeAttribute("aria-selected");
  for (const each of chosen.length > 1 ? chosen : []) each.ariaSelected = "true";
  for (const each of all("[tabindex='0'], :is(a, button, input):not([tabindex])", grid())) each.tabIndex = -1;
  cell.tabIndex = 0;
  Object.assign(grid(), { role: "grid", ariaMultiSelectable: "true" });
  document.getElementById("rows").tabIndex = -1;
  return cell;
}
