// A space's saved queries. Each is run when it comes into sight, but a metered one only on a click.
import { AnswerView } from "./answer.js";
import { element, problemNotice } from "./elements.js";
import { fetchView, runOnServer, showOnPage } from "./server.js";

const section = document.getElementById("saved-queries");

// Its names may have changed since the page was opened.
async function runAsItIsNow(tile) {
  const { sql, chart } = await fetchView(tile.dataset.rows);
  return runOnServer(section.dataset.csrf, { sql, chart });
}

async function fill(tile, load) {
  const holder = tile.querySelector(".drawn");
  holder.replaceChildren(element("p", { class: "muted waiting" }, "Running…"));
  try {
    const loaded = await load();
    if (loaded.answer) return showOnPage(holder, new AnswerView(loaded, { isTile: true }));
    const run = () => fill(tile, () => runAsItIsNow(tile));
    const button = element("button", { type: "button", "aria-label": `Run ${tile.querySelector("h3").textContent}`, onclick: run }, "Run");
    holder.replaceChildren(element("div", { class: "waiting" }, element("p", { class: "muted" }, "Its rows count against your daily quota."), button));
  } catch (error) {
    holder.replaceChildren(problemNotice(error));
  }
}

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      fill(target, () => fetchView(target.dataset.rows));
    }
  },
  { rootMargin: "400px" },
);
for (const tile of section.querySelectorAll("[data-rows]")) watcher.observe(tile);
