// The page /query: it draws the result, keeps the address true, and helps with writing.
import { AnswerView } from "./answer.js";
import { element, problemNotice } from "./elements.js";
import { pageable } from "./resorting.js";
import { downloadFromServer, runOnServer, showOnPage } from "./server.js";

const form = document.getElementById("ask");
const { sql: box, chart: chosenChart, csrf } = form.elements;
const holder = document.getElementById("answer");
const loaded = holder && JSON.parse(holder.querySelector("script").textContent);
const view = loaded && new AnswerView(loaded, { fetchRows, onChange: follow });

// After a rename, a saved query's SQL comes back in the new names, in place of rows.
async function fetchRows(fields, isResorted) {
  const { sql, saved, wording } = loaded;
  const sent = await runOnServer(csrf.value, { ...fields, sql: isResorted ? pageable(sql) : sql, saved, "was.sql": wording, own: sql });
  if (sent.answer) return sent.answer;
  Object.assign(loaded, sent);
  return fetchRows(fields, isResorted);
}

function follow({ asked, answer }) {
  const address = new URL(location);
  chosenChart.value = asked;
  if (asked && address.searchParams.has("sql")) {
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

async function download(event) {
  event.preventDefault();
  const { target, submitter } = event;
  if (target.ariaBusy) return;
  target.ariaBusy = "true";
  holder.parentElement.querySelector(":scope > [role=alert]")?.remove();
  await downloadFromServer(Object.fromEntries(new FormData(target, submitter))).then(
    (left) => view.showQuotas(left),
    (error) => holder.before(problemNotice(error)),
  );
  target.ariaBusy = null;
}

document.getElementById("download")?.addEventListener("submit", download);
if (form.dataset.address && !location.search && box.defaultValue) history.replaceState(null, "", form.dataset.address);
offerSources(document.querySelector(".sources"));
if (view) showOnPage(holder, view);
