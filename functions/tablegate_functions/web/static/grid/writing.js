// Sends edits one write at a time, in the order in which they were made.

import { refresh, tick } from "../live.js";
import { asText, drop, entries, entryAt, isCurrent, keepUnsaved, put, shownIn } from "./entries.js";
import { giveId, idOf, isNew, layout, nonce } from "./places.js";

const PATH = location.pathname;
const MOST_PAUSE_MS = 8000;
const SIGNED_OUT = "You aren't signed in any more. Sign in in another tab, and then try again.";

// What Undo takes back, each with its cells and any write that came of them, the one that the page tells of, and the rows that were added.
export const history = { writes: [], told: new URLSearchParams(location.search).get("wrote"), added: [] };
export const progress = { waiting: 0, isOffline: false };
let queue = Promise.resolve();

function changed() {
  keepUnsaved();
  document.dispatchEvent(new CustomEvent("grid:changed"));
}

function enqueue(job) {
  progress.waiting += 1;
  queue = queue.then(job).catch(reportError).then(() => {
    progress.waiting -= 1;
    changed();
  });
  changed();
}

// Each edit has its place, `slot`, `label`, `text` and basis. Together they are one write.
export function save(edits, options = {}) {
  const batch = [];
  for (const edit of edits) {
    const isNoChange = !edit.follows && !edit.digest && !edit.isOvertaken && asText(edit.text) === asText(edit.was);
    if (isNoChange && entryAt(edit)) drop(entryAt(edit));
    if (!isNoChange) put(batch[batch.push({ ...edit, fault: "", isConflict: false, question: null }) - 1]);
  }
  if (batch.length) enqueue(() => send(batch, options));
  else changed();
}

// The server takes all or nothing, so the cells that it names are left in the grid and the rest are sent again.
async function send(batch, options) {
  for (const entry of batch.filter((each) => each.follows)) {
    const { landedAt, text, was, digest } = entry.follows;
    Object.assign(entry, landedAt ? { was: text, digest: "" } : { was, digest }, { follows: null });
  }
  const step = { batch, write: null };
  history.writes.push(step);
  for (let left = batch; left.length; left = left.filter((each) => !each.fault)) {
    const rows = [...Map.groupBy(left, (each) => each.row)];
    const sent = rows.map(([row, cells]) => ({ id: idOf(row), cells: cells.map(({ slot, text, was, digest }) => ({ slot, text, was, digest })) }));
    const response = await post(`${PATH}/cells`, { rows: JSON.stringify(sent), ...options });
    if (response.ok) return land(left, step, resultOf(response));
    const { message, faults = [], question } = await refusalIn(response);
    for (const { row, slot, message: fault, is_conflict: isConflict } of faults) {
      for (const entry of rows[row][1].filter((each) => each.slot === slot)) Object.assign(entry, { fault, isConflict });
    }
    for (const entry of faults.length ? [] : left) Object.assign(entry, { fault: message, question, options });
  }
  refresh();
}

function land(batch, step, result) {
  const added = [...new Set(batch.map((each) => each.row))].filter(isNew);
  added.forEach((row, place) => giveId(row, Number(result.get("with")) + place));
  history.added.push(...added.map(idOf));
  step.write = history.told = result.get("wrote");
  for (const entry of batch) entry.landedAt = tick();
  refresh();
}

export function undo() {
  enqueue(async () => {
    history.writes = history.writes.filter((step) => step.write || step.batch.some(isCurrent));
    const { batch = [], write = document.querySelector("#wrote form")?.action.split("/").at(-2) } = history.writes.pop() ?? {};
    batch.filter((each) => each.fault).forEach(drop);
    if (!write) return;
    const response = await post(`/activity/${write}/undo`, { back: `${PATH}/mark` });
    // The write's own page says why not.
    if (!response.redirected) return location.assign(`/activity/${write}`);
    history.told = resultOf(response).get("wrote");
    await refresh();
  });
}

// Until there is an answer. However often it arrives, the server does it once.
async function post(address, fields) {
  const body = new URLSearchParams({ ...fields, csrf: document.querySelector("[name=csrf]").value, once: nonce() });
  for (let pause = 500; ; pause = Math.min(pause * 2, MOST_PAUSE_MS)) {
    const response = await fetch(address, { method: "POST", body }).catch(() => null);
    // A gateway's own failure has no page of ours in it, and the write may have landed behind it.
    progress.isOffline = !response || (response.status >= 500 && !response.headers.has("referrer-policy"));
    if (!progress.isOffline) return response;
    changed();
    await new Promise((resume) => setTimeout(resume, pause));
  }
}

const resultOf = (response) => new URL(response.headers.get("content-location") ?? response.url, location.href).searchParams;

async function refusalIn(response) {
  if (response.status === 401) return { message: SIGNED_OUT };
  if (response.status === 404 && !document.getElementById("grid")) return { message: "The table was not available just then." };
  const text = await response.text();
  if (response.headers.get("content-type")?.includes("json")) return JSON.parse(text);
  const alert = new DOMParser().parseFromString(text, "text/html").querySelector("[role=alert]");
  return { message: alert?.textContent ?? "The server refused it." };
}

export function retry(faulty, answers = {}) {
  save(faulty.filter(isCurrent), { ...faulty[0].options, ...answers });
}

export function discard(faulty) {
  faulty.forEach(drop);
  changed();
}

document.addEventListener("live:fresh", ({ detail: askedAt }) => {
  const now = layout();
  const isThere = (entry) => entry.fault && !isNew(entry.row) && now.cell(entry) && !now.cell(entry).dataset.digest && asText(shownIn(now.cell(entry)).was) === asText(entry.text);
  for (const entry of entries()) if (entry.landedAt < askedAt || isThere(entry)) drop(entry);
  keepUnsaved();
}, { capture: true });

addEventListener("beforeunload", (event) => progress.waiting && event.preventDefault());
