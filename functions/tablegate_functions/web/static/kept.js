// What this browser keeps for the member who is signed in: for a day, or until they sign out.

const PREFIX = "tablegate ";
const KEPT_MS = 24 * 3600 * 1000;
const member = document.querySelector("main")?.dataset.member;
const ownKeys = () => Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));

// A browser may have no storage, or no room left in it.
function ifPossible(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export const keyFor = (name) => `${PREFIX}${member} ${name}`;
export const keysFrom = (start) => ifPossible(() => ownKeys().filter((key) => key.startsWith(start))) ?? [];
export const recall = (key) => ifPossible(() => JSON.parse(localStorage.getItem(key))?.value);
export const forget = (key) => ifPossible(() => localStorage.removeItem(key));
export const forgetAll = () => ifPossible(() => ownKeys().forEach(forget));

const store = (key, value) => ifPossible(() => localStorage.setItem(key, JSON.stringify({ value, at: Date.now() })));

export function keep(key, value) {
  if (member) store(key, value);
}

// For whoever signs in next, perhaps in another tab.
const WAITING = `${PREFIX}waiting`;
export const keepThroughSignIn = (value) => member || store(WAITING, value);

export function takeFromBeforeSignIn() {
  const value = recall(WAITING);
  forget(WAITING);
  return value;
}

ifPossible(() => ownKeys().filter((key) => JSON.parse(localStorage[key]).at < Date.now() - KEPT_MS).forEach(forget));
