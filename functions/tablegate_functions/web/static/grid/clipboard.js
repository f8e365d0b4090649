// Copying and pasting ranges, as the tab-separated text that spreadsheets use.

import { cursor, paintCursor, range } from "./cursor.js";
import { editAt } from "./editor.js";
import { asText, entryAt, shownIn } from "./entries.js";
import { complain } from "./painting.js";
import { BLANK, HEADINGS, grid, layout, newKey } from "./places.js";
import { fetchTexts } from "./texts.js";
import { save } from "./writing.js";

const MOST_ROWS = 1000;
// Between two grids, a link keeps its record even where labels repeat.
const OWN_FORMAT = "application/x-tablegate-cells";
// A spreadsheet quotes only a cell with a tab, a line break or a quote in it. Other quotes are the cell's own.
const CELL = /(?:"(?=[^"]*(?:""|[\t\n]))([^"]*(?:""[^"]*)*)"|([^\t\n]*))([\t\n])/gy;

const hasFocus = () => grid()?.contains(document.activeElement);

const quoted = (text) => (/^"|[\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
const tabbed = (rows) => rows.map((row) => row.map(quoted).join("\t")).join("\n");

function textsAt(place, now) {
  const [cell, entry] = [now.cell(place), entryAt(place)];
  const typed = entry && { text: entry.text, copy: asText(entry.text).replace(/^(?=[=+@]|-\D)/, "'") };
  const { text = cell.matches("th") ? cell.textContent.trim() : "", copy: copied = text } = typed ?? cell.dataset;
  return { text: asText(text), copied, isLink: now.heading(place).dataset.look === "relation" };
}

function copy(event) {
  const now = layout();
  const places = range(now).filter(([{ row }]) => row !== BLANK);
  const cells = places.map((row) => row.map((place) => textsAt(place, now)));
  const long = places.flat().filter((place) => now.cell(place).dataset.digest && !entryAt(place));
  const copied = (wholeAt) => tabbed(places.map((row, y) => row.map((place, x) => (long.includes(place) ? wholeAt(place)[1] : cells[y][x].copied))));
  event.preventDefault();
  if (long.length) {
    const text = fetchTexts(long, now).then((wholeAt) => new Blob([copied(wholeAt)], { type: "text/plain" }));
    return navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]);
  }
  event.clipboardData.setData("text/plain", copied());
  event.clipboardData.setData(OWN_FORMAT, JSON.stringify(cells));
  return Promise.resolve();
}

export function emptying(now = layout()) {
  const places = range(now).flat().filter((place) => now.isEditable(place) && place.row !== BLANK);
  const isFilled = (place) => entryAt(place) || asText(shownIn(now.cell(place)).was) || now.cell(place).dataset.digest;
  return places.filter(isFilled).map((place) => ({ ...editAt(place, now), text: "" }));
}

function rowsIn(data) {
  if (data.types.includes(OWN_FORMAT)) return JSON.parse(data.getData(OWN_FORMAT));
  const text = data.getData("text/plain").replace(/\r\n?/g, "\n").replace(/(?<=[^\n])$/, "\n");
  const rows = [[]];
  for (const [, inQuotes, bare, end] of text.matchAll(CELL)) {
    rows.at(-1).push({ text: bare ?? inQuotes.replaceAll('""', '"') });
    if (end === "\n") rows.push([]);
  }
  return rows.slice(0, -1);
}

function paste({ clipboardData }) {
  const now = layout();
  const [chosen, given] = [range(now), rowsIn(clipboardData)];
  const isOne = given.length === 1 && given[0].length === 1;
  const rows = isOne ? chosen.filter(([{ row }], y) => !y || row !== BLANK).map((row) => row.map(() => given[0][0])) : given;
  const [top, left] = [now.y(chosen[0][0]), now.x(chosen[0][0])];
  const [below, width] = [now.rows.slice(top).filter((row) => row !== BLANK), Math.max(...rows.slice(0, MOST_ROWS).map((row) => row.length))];
  if (!rows.length || !now.rows.includes(BLANK)) return complain(rows.length ? "You can't change these rows." : "");
  if (rows.length > MOST_ROWS) return complain("Nothing was pasted: a paste takes up to 1,000 rows. Import takes a file of 100,000.");
  const columns = now.columns.slice(left, left + width);
  const closed = columns.find((column) => !now.isEditable({ row: BLANK, column }));
  if (closed) return complain(`Nothing was pasted: ${now.heading({ column: closed }).dataset.label ?? "id"} can't be written.`);
  if (columns.length < width) return complain(`Nothing was pasted: it is ${width} columns wide, and there is room for ${columns.length}.`);
  if (rows.length > below.length && below.length && "more" in grid().dataset) {
    return complain(`Nothing was pasted: it has ${rows.length} rows, and would reach past this page. To add them as new rows, paste into the last line.`);
  }
  const keys = rows.map((_, y) => below[y] ?? newKey());
  const edits = rows.flatMap((row, y) => row.map(({ text, copied, isLink }, x) => {
    const place = { row: keys[y], column: columns[x] };
    return { ...editAt(place, now), text: isLink && now.heading(place).dataset.look !== "relation" ? copied : text };
  }));
  complain("");
  save(edits, { pasted: clipboardData.types.includes(OWN_FORMAT) ? "" : "1" });
  [cursor.anchor, cursor.place] = [{ row: keys.at(-1), column: columns.at(-1) }, { row: keys[0], column: columns[0] }];
  paintCursor()?.focus({ preventScroll: true });
}

const failed = () => complain("The cells couldn't be copied. Try again.");

document.addEventListener("copy", (event) => hasFocus() && copy(event).catch(failed));

document.addEventListener("cut", (event) => {
  if (!hasFocus()) return;
  const edits = emptying();
  copy(event).then(() => save(edits), failed);
});

document.addEventListener("paste", (event) => {
  if (!hasFocus() || cursor.place.row === HEADINGS) return;
  event.preventDefault();
  paste(event);
});
