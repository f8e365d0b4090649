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
export function edit(place, key = "") {
  const now = layout();
  if (open || !now.isEditable(place)) return;
  const [heading, cell, begun, entry] = [now.heading(place), now.cell(place), editAt(place, now), entryAt(place)];
  if (heading.dataset.look === "checkbox") return key ? undefined : toggle(place);
  const text = key && heading.dataset.look !== "multi_select" ? "" : (entry?.text ?? shownIn(cell).was);
  const control = controlFor(heading, text, Boolean(key), () => commit());
  const note = make("p", { class: "notice warn small", role: "status", hidden: "" });
  const box = makeOwn("div", "editor", { class: "editor" }, control.element, note);
  open = { edit: begun, control, box, note, shown: JSON.stringify(shownIn(cell)), isTouched: Boolean(entry) };
  if (!key && !entry && begun.digest) open.loading = loadWhole(open, now);
  show(open, key);
}

// What is typed while a long text is on its way goes at its end. Gives whether it came.
async function loadWhole(editor, now) {
  const { element } = editor.control;
  element.placeholder = "Fetching the whole text…";
  try {
    const [whole] = (await fetchTexts([editor.edit], now))(editor.edit);
    Object.assign(editor.edit, { was: whole, digest: "" });
    Object.assign(element, { value: whole + element.value, placeholder: "" });
    editor.loading = null;
    return true;
  } catch {
    if (open === editor) close();
    complain(`That cell's whole text couldn't be fetched, so it is unchanged.${element.value && ` You had typed “${element.value}”.`}`);
    return false;
  }
}

function show(editor, key) {
  const { box, control, edit: begun } = editor;
  const row = begun.row === BLANK ? newKey() : begun.row;
  box.addEventListener("keydown", onKey);
  box.addEventListener("input", ({ target }) => {
    editor.isTouched = true;
    if (!target.validity.badInput && !editor.loading) keepUnsaved({ ...begun, row, text: control.read() });
  });
  // Another window taking the focus is no reason to save.
  box.addEventListener("focusout", () => setTimeout(() => open === editor && !box.contains(document.activeElement) && commit(false)));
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
  const [{ edit: begun, control, isTouched, loading, note }, text, focused] = [open, open.control.read(), document.activeElement];
  if (text === null) return false;
  close();
  // Even the old value is an edit, once someone else has changed it.
  if (isTouched && !loading) finish({ ...begun, isOvertaken: !note.hidden }, text);
  else paintCursor()?.focus({ preventScroll: true });
  if (isTouched) loading?.then((hasCome) => hasCome && save([{ ...begun, text: control.read() }]));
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
