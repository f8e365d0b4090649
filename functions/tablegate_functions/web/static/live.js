// Asks for a mark that changes with every write, and fetches the page again only when it has changed.

import { restoreDrafts } from "./drafts.js";
import { holdStill } from "./feed.js";
import { morphLiveParts } from "./morphing.js";
import { nextTurn, noteActivity } from "./pace.js";
import { showLocalTimes } from "./times.js";

// The feed's mark covers only the last few minutes.
const MARK_LASTS_MS = 60000;
const main = document.querySelector("main");
const light = document.getElementById("live");
let mark = light?.dataset.mark;
let refreshing = Promise.resolve();
let isQueued = false;
let ticks = 0;
// What the reader may no longer see leaves the document. It is kept for a restore, with whatever they had typed.
let takenAway = null;

// For telling which of two things came first. The browser's clock is too coarse.
export const tick = () => (ticks += 1);

// "live:asking" lets a script add to the page's address, and "live:fresh" follows each update.
export function pageAddress() {
  const address = new URL(light.dataset.page, location.href);
  document.dispatchEvent(new CustomEvent("live:asking", { detail: address.searchParams }));
  return address;
}

// One at a time, so that an older copy never replaces a newer.
export function refresh() {
  if (isQueued) return refreshing;
  isQueued = true;
  refreshing = refreshing.catch(() => {}).then(() => {
    isQueued = false;
    return fetchPage();
  });
  // So that the next poll tries again.
  refreshing.catch(() => (mark = null));
  return refreshing;
}

async function fetchPage() {
  const askedAt = tick();
  const fresh = new DOMParser().parseFromString(await fetchText(pageAddress(), 499), "text/html");
  const freshLight = fresh.getElementById("live");
  if (!freshLight) return takeAway(fresh);
  document.dispatchEvent(new CustomEvent("live:changing"));
  if (takenAway) main.replaceChildren(...takenAway);
  [takenAway, mark, document.title] = [null, freshLight.dataset.mark, fresh.title];
  // Another tab may have signed in anew.
  for (const field of document.querySelectorAll("[name=csrf]")) field.value = fresh.querySelector("[name=csrf]").value;
  if (freshLight.dataset.address !== light.dataset.address) history.replaceState(null, "", freshLight.dataset.address);
  showLocalTimes(fresh);
  if ("swaps" in light.dataset) morphLiveParts(fresh);
  holdStill(fresh);
  restoreDrafts();
  document.dispatchEvent(new CustomEvent("live:fresh", { detail: askedAt }));
}

function takeAway(refusal) {
  takenAway ??= [...main.childNodes];
  const notice = refusal.querySelector("main .card");
  notice.querySelector("h1").textContent = "No longer available";
  notice.querySelector(".muted").textContent = "It comes back here if it is restored or shared with you again, with whatever you had typed.";
  main.replaceChildren(notice);
  document.title = refusal.title;
}

async function fetchText(address, worstStatus) {
  const response = await fetch(address, { redirect: "manual", signal: AbortSignal.timeout(30000) });
  if (response.type === "opaqueredirect") throw new Error("Signed out", { cause: "Signed out" });
  // A busy moment is no reason to take the page away.
  if (response.status > worstStatus || response.status === 429) throw new Error(`${address} answered ${response.status}`);
  return response.text();
}

async function watch() {
  let askedAt = Date.now();
  let trouble;
  for (let failures = 0; ; ) {
    await nextTurn(failures);
    try {
      // "Not found" is a mark too: the reader has lost their access.
      const latest = await fetchText(light.dataset.poll, 404);
      if (latest !== mark) noteActivity();
      if (latest !== mark || failures || Date.now() - askedAt > MARK_LASTS_MS) await refresh();
      if (takenAway) mark = latest;
      [failures, trouble, askedAt] = [0, "", Date.now()];
    } catch (error) {
      [failures, trouble] = [failures + 1, error.cause ?? "Not updating"];
    }
    light.textContent = trouble || "Live";
    light.classList.toggle("lost", failures > 0);
  }
}

if (light) watch();
