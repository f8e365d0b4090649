// The page /query: it draws the result, keeps the address true, and helps with writing.
import { AnswerView } from "./answer.js";
import { element } from "./elements.js";
import { runOnServer, showOnPage } from "./server.js";

const form = document.getElementById("ask");
const { sql: box, chart: chosenChart, csrf } = form.elements;
const holder = document.getElementById("answer");

function follow({ asked, answer }) {
  const address = new URL(location);
  chosenChart.value = asked;
  if (address.searchParams.has("sql")) {
    address.searchParams.set("chart", asked);
    history.replaceState(null, "", address);
  }
  for (const { name, remaining } of answer.quotas ?? []) {
    const left = document.querySelector(`[data-quota="${CSS.escape(name)}"]`);
    if (left) left.textContent = remaining.toLocaleString("en");
  }
}

function write(text) {
  const before = box.value.slice(0, box.selectionStart);
  box.setRangeText(/[^\s(.]$/.test(before) ? ` ${text}` : text, box.selectionStart, box.selectionEnd, "end");
  box.dispatchEvent(new Event("input", { bubbles: true }));
  box.focus();
}

function offerSources(sources) {
  const search = sources.querySelector("input");
  search.hidden = false;
  search.addEventListener("input", () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const source of sources.querySelectorAll("li")) {
      const text = [...source.querySelectorAll("summary, dt, a.clip")].map((each) => each.textContent).join(" ").toLowerCase();
      source.hidden = !words.every((word) => text.includes(word));
    }
  });
  for (const name of sources.querySelectorAll("dt")) name.replaceChildren(element("button", { type: "button", class: "plain" }, name.textContent));
  for (const button of sources.querySelectorAll("button[hidden]")) button.hidden = false;
  sources.addEventListener("click", ({ target }) => target.closest("button") && write(target.closest("[data-writes]").dataset.writes));
}

form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  const button = event.target === form.elements.name ? "[formaction]" : event.target === box && (event.ctrlKey || event.metaKey) && "button.primary";
  if (!button) return;
  event.preventDefault();
  form.requestSubmit(form.querySelector(button));
});

// The page stays after a download, and a later press is meant as another.
document.getElementById("download")?.addEventListener("submit", ({ target }) => (target.elements.once.value += "+"));

const handedOver = new URLSearchParams(location.hash.slice(1));
if (handedOver.has("sql") && !box.value) [box.value, chosenChart.value] = [handedOver.get("sql"), handedOver.get("chart") ?? ""];
if (form.dataset.address && !location.search && box.defaultValue) history.replaceState(null, "", form.dataset.address);
offerSources(document.querySelector(".sources"));
if (holder) {
  const fetchRows = async (fields) => (await runOnServer(csrf.value, fields)).answer;
  showOnPage(holder, new AnswerView(JSON.parse(holder.querySelector("script").textContent), { fetchRows, onChange: follow }));
}
