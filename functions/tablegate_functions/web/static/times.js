// The server knows only UTC.

import { all } from "./dom.js";

const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const zone = format.resolvedOptions().timeZone;

export function showLocalTimes(root) {
  for (const time of all("time", root)) time.textContent = format.format(new Date(time.dateTime));
}
