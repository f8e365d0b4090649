// Editing one cell. The editor lies over the grid and not in it, so that a live update never touches it.

import { make, makeOwn } from "../dom.js";
import { controlFor } from "./controls.js";
import { cursor, moveBy, moveTo, paintCursor } from "./cursor.js";
import { asText, basisAt, entryAt, keepUnsaved, shownIn } from "./entries.js";
import { complain } from "./painting.js";
import { BLANK, cornerOf, isSame, layout, newKey } from "./places.js";
import { fetchTexts } from "./texts.js";
import { save } from "./writing.js";

let open = null;

export const editedPlace = () => open?.edit;

// All of an edit but its text.
export function editAt(place, now) {
  const { slot, label } = now.heading(place).dataset;
  return { row: place.row, column: place.column, slot: Number(slot), label, ...basisAt(place, now.cell(place)) };
}

export function toggle(place) {
  const begun = editAt(place, layout());
  finish(begun, (entryAt(place)?.text ?? begun.was) === "true" ? "" : "true");
}

function finish(begun, text) {
  const row = begun.row === BLANK && asText(text) ? newKey() : begun.row;
  save([{ ...begun, row, text }]);
  if (isSame(cursor.place, begun)) cursor.place = cursor.anchor = { row, column: begun.column };
  paintCursor()?.focus({ preventScroll: true });
}

// With a `key`, it starts empty and the key goes into it.
export async function edit(place, key = "") {
  const now = layout();
  if (open || !now.isEditable(place)) return;
  const [heading, cell, begun] = [now.heading(place), now.cell(place), editAt(place, now)];
  if (heading.dataset.look === "checkbox") return key ? undefined : toggle(place);
  let text = key && heading.dataset.look !== "multi_select" ? "" : (entryAt(place)?.text ?? shownIn(cell).was);
  if (!key && !entryAt(place) && begun.digest) {
    try {
      [text] = (await fetchTexts([place], now))(place);
    } catch {
      return complain("That cell's whole text couldn't be fetched. Try again, or open its record.");
    }
    if (open || !isSame(cursor.place, place)) return;
    Object.assign(begun, { was: text, digest: "" });
  }
  show(begun, controlFor(heading, text, () => commit()), JSON.stringify(shownIn(cell)), key);
}

function show(begun, control, shown, key) {
  const note = make("p", { class: "notice warn small", role: "status", hidden: "" });
  const box = makeOwn("div", "editor", { class: "editor" }, control.element, note);
  // A text box changes line breaks by itself, which is no edit.
  const untouched = key || entryAt(begun) ? null : asText(control.read());
  open = { edit: begun, control, box, note, shown, untouched };
  box.addEventListener("keydown", onKey);
  box.addEventListener("input", ({ target }) => target.validity.badInput || keepUnsaved({ ...begun, row: begun.row === BLANK ? `${BLANK}-typed` : begun.row, text: control.read() }));
  // Another window taking the focus is no reason to save.
  box.addEventListener("focusout", ({ relatedTarget }) => setTimeout(() => open?.box === box && !box.contains(relatedTarget) && !box.contains(document.activeElement) && commit(false)));
  document.getElementById("rows").append(box);
  followCell();
  new ResizeObserver(followCell).observe(box);
  control.start(key);
  box.scrollIntoView({ block: "nearest", inline: "nearest" });
}

export function followCell() {
  const cell = open && layout().cell(open.edit);
  if (!cell) return;
  const { left, top, width, visibleRight } = cornerOf(cell);
  Object.assign(open.box.style, { top: `${top}px`, minWidth: `${width}px` });
  open.box.style.left = `${Math.min(left, Math.max(visibleRight - open.box.offsetWidth, 0))}px`;
  open.note.hidden = Boolean(open.edit.follows) || JSON.stringify(shownIn(cell)) === open.shown;
  open.note.textContent = open.note.hidden ? "" : `Someone has just changed this to “${cell.dataset.text ?? cell.firstChild?.textContent ?? ""}”.`;
}

function close() {
  const { control, box } = open;
  open = null;
  control.end?.();
  box.remove();
  keepUnsaved(null);
}

// False if the text is unfinished, and the editor stays.
export function commit(keepsFocus = true) {
  if (!open) return true;
  const [{ edit: begun, untouched }, text, focused] = [open, open.control.read(), document.activeElement];
  if (text === null || text === false) return false;
  close();
  if (asText(text) === untouched) paintCursor()?.focus({ preventScroll: true });
  else finish(begun, text);
  if (!keepsFocus) focused.focus({ preventScroll: true });
  return true;
}

function onKey(event) {
  const { key, shiftKey, altKey, isComposing, target } = event;
  const isLineBreak = key === "Enter" && (shiftKey || altKey) && target.tagName === "TEXTAREA";
  if (isComposing || isLineBreak || !["Enter", "Tab", "Escape"].includes(key)) return;
  event.preventDefault();
  event.stopPropagation();
  if (key === "Escape") close();
  if (key === "Escape") moveTo(cursor.place);
  else if (commit()) moveBy(key === "Enter" ? 1 : 0, key === "Enter" ? 0 : shiftKey ? -1 : 1);
}
