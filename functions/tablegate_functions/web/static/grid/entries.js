// What has been typed into cells and isn't on the server's page yet: on its way, or refused with a `fault`.

import { forget, keep, keyFor, keysFrom, recall } from "../kept.js";
import { idOf, nonce } from "./places.js";

// Each open page keeps its own, and holds a lock of that name for as long as it lives.
const OF_TABLE = keyFor(`cells of ${location.pathname} `);
const KEY = OF_TABLE + nonce();
const HANDOVER_MS = 1500;
const UNSURE = "The page was left before this was confirmed.";
const byPlace = new Map();
const nameOf = ({ row, column }) => `${row} ${column}`;
let beingTyped = null;

export const entries = () => [...byPlace.values()];
export const entryAt = (place) => byPlace.get(nameOf(place));
export const isCurrent = (entry) => entryAt(entry) === entry;
export const put = (entry) => byPlace.set(nameOf(entry), entry);
export const drop = (entry) => isCurrent(entry) && byPlace.delete(nameOf(entry));
export const asText = (text) => (Array.isArray(text) ? text.join(", ") : text);

// What the server's page has in a cell: its text, or the digest of a long one.
export function shownIn(cell) {
  const { words, text = "", digest = "" } = cell?.dataset ?? {};
  return { was: words ? JSON.parse(words) : text, digest };
}

// What an edit that starts now would replace, as the person sees it.
export function basisAt(place, cell) {
  const entry = entryAt(place);
  if (!entry || entry.isConflict) return shownIn(cell);
  return { was: entry.was, digest: entry.digest, follows: entry.fault ? null : entry };
}

// For a reload, a sign-in or a crash.
export function keepUnsaved(typed = beingTyped) {
  beingTyped = typed;
  const unsaved = [...entries().filter((each) => !each.landedAt), ...(typed ? [{ ...typed, fault: "This was never saved." }] : [])];
  const plain = unsaved.map(({ row, column, slot, label, text, was, digest, fault, isConflict }) =>
    ({ row: String(idOf(row) ?? row), column, slot, label, text, was, digest, fault: fault || UNSURE, isConflict }));
  if (plain.length) keep(KEY, plain);
  else forget(KEY);
}

function takeOver(key) {
  (recall(key) ?? []).forEach(put);
  forget(key);
  keepUnsaved();
  document.dispatchEvent(new CustomEvent("grid:recalled"));
}

navigator.locks?.request(KEY, () => new Promise(() => {}));
for (const key of keysFrom(OF_TABLE)) {
  navigator.locks?.request(key, { signal: AbortSignal.timeout(HANDOVER_MS) }, () => takeOver(key)).catch(() => {});
}
