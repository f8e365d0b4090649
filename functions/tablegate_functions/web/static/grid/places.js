// Cells by their places. A place names a row and a column by what outlasts sorting, renaming and live updates.

import { all } from "../dom.js";

export const HEADINGS = "headings";
export const BLANK = "new";

// A row that was added here goes on under the key that it had before it had an id.
const keysById = new Map();
const idsByKey = new Map();

export const grid = () => document.getElementById("grid");
export const isNew = (row) => row.startsWith(BLANK) && !idsByKey.has(row);
export const idOf = (row) => idsByKey.get(row) ?? (/^\d+$/.test(row) ? Number(row) : null);
export const nonce = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
export const newKey = () => `${BLANK}-${nonce()}`;
export const keyOf = (tr) => keysById.get(tr.dataset.key) ?? tr.dataset.key;
export const isSame = (one, other) => one?.row === other?.row && one?.column === other?.column;

export function giveId(row, id) {
  idsByKey.set(row, id);
  keysById.set(String(id), row);
}

// The grid as it stands now.
export function layout() {
  const [trs, headings] = grid() ? [all("tr[data-key]", grid()), all("th[data-column]", grid())] : [[], []];
  const [rows, columns] = [trs.map(keyOf), headings.map((each) => each.dataset.column)];
  const [ys, xs] = [rows, columns].map((keys) => new Map(keys.map((key, index) => [key, index])));
  return {
    rows,
    columns,
    at: (y, x) => ({ row: rows[y], column: columns[x] }),
    y: (place) => ys.get(place?.row),
    x: (place) => xs.get(place?.column),
    cell: (place) => trs[ys.get(place?.row)]?.cells[xs.get(place?.column)],
    heading: (place) => headings[xs.get(place?.column)],
    isEditable: (place) => place.row !== HEADINGS && Boolean(headings[xs.get(place.column)]?.dataset.slot),
  };
}

export function placeOf(element) {
  const cell = element.closest?.("#grid tr[data-key] > :not(.rest)");
  return cell && { row: keyOf(cell.parentElement), column: grid().rows[0].cells[cell.cellIndex].dataset.column };
}

// Where an element of the scrolled region must stand to begin at a cell's corner.
export function cornerOf(cell) {
  const region = document.getElementById("rows");
  const [inner, outer] = [cell, region].map((each) => each.getBoundingClientRect());
  const [left, top] = [inner.left - outer.left + region.scrollLeft, inner.top - outer.top + region.scrollTop - region.clientTop];
  return { left, top, width: inner.width, height: inner.height, visibleRight: region.scrollLeft + region.clientWidth };
}
