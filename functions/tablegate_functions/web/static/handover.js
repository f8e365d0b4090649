// SQL that is too long for an address comes to /query after the #, which no server sees and so no sign-in passes on.

import { keepThroughSignIn, takeFromBeforeSignIn } from "./kept.js";

const handed = () => new URLSearchParams(location.hash.slice(1));
const { sql: box, chart, opened } = document.getElementById("ask")?.elements ?? {};

if (handed().has("sql")) keepThroughSignIn(location.hash);
if (opened && !box.defaultValue) {
  const waiting = takeFromBeforeSignIn();
  if (waiting && !handed().has("sql")) history.replaceState(null, "", waiting);
  if (handed().has("sql")) {
    [box.value, chart.value] = [handed().get("sql"), handed().get("chart") ?? ""];
    // It has a draft of its own, so the empty page's neither replaces it nor is lost.
    opened.value = [...box.value].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 2 ** 32, 0);
  }
  addEventListener("hashchange", () => handed().has("sql") && location.reload());
}
