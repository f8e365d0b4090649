// How the pages fetch a query's rows. A refusal is thrown as its error.
import { element } from "./elements.js";

const FILE_KEPT_MS = 60000;
const PATIENCE_MS = 60000;
const once = () => crypto.getRandomValues(new Uint32Array(4)).join();

async function fileIn(response) {
  const address = URL.createObjectURL(await response.blob());
  setTimeout(() => URL.revokeObjectURL(address), FILE_KEPT_MS);
  return { address, name: decodeURIComponent(response.headers.get("content-disposition").split("''")[1]) };
}

// A space's page asks for all of its charts at once, and a member's slow queries run one at a time.
export async function fetchView(address, fields, giveUpAt = Date.now() + PATIENCE_MS) {
  let answer, wait;
  try {
    const sending = fields && { method: "POST", body: new URLSearchParams(fields) };
    const response = await fetch(address, { redirect: "error", ...sending });
    // One that is turned away before its route gets a page, with this header.
    wait = response.headers.get("retry-after");
    if (wait) answer = { error: { message: "Too much of your work is under way. Try again shortly." } };
    answer ??= await (response.headers.has("content-disposition") ? fileIn(response) : response.json());
    answer.left = JSON.parse(response.headers.get("quotas-left"));
  } catch {
    throw new Error("Tablegate didn't answer, or you are signed out. Reload the page.");
  }
  wait ??= answer.error?.retry_after;
  if (wait && Date.now() < giveUpAt) {
    await new Promise((resume) => setTimeout(resume, wait * 1000));
    return fetchView(address, fields, giveUpAt);
  }
  if (answer.error) throw answer.error;
  return answer;
}

export const runOnServer = (csrf, fields) => fetchView("/query/rows", { csrf, once: once(), ...fields });

// Gives what is then left of each quota.
export async function downloadFromServer(fields) {
  const { address, name = false, left } = await fetchView("/query/download", { ...fields, once: once(), for: "script" });
  element("a", { href: address, download: name }).click();
  return left;
}

// A canvas keeps the colours that it was drawn in.
export function showOnPage(holder, view) {
  holder.replaceChildren(view.element);
  view.draw();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => view.draw());
}
