// How the pages fetch a query's rows. A refusal is thrown as its error.
export async function fetchView(address, fields) {
  let answer;
  try {
    const sending = fields && { method: "POST", body: new URLSearchParams(fields) };
    answer = await (await fetch(address, { redirect: "error", ...sending })).json();
  } catch {
    throw new Error("Tablegate didn't answer, or you are signed out. Reload the page.");
  }
  if (answer.error) throw answer.error;
  return answer;
}

export const runOnServer = (csrf, fields) => fetchView("/query/rows", { csrf, once: crypto.getRandomValues(new Uint32Array(4)).join(), ...fields });

// A canvas keeps the colours that it was drawn in.
export function showOnPage(holder, view) {
  holder.replaceChildren(view.element);
  view.draw();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => view.draw());
}
