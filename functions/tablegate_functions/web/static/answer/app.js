// The MCP App of show_query. router/resources.py makes one document of it and all that it imports.
import { AnswerView } from "./answer.js";
import { element, problemNotice } from "./elements.js";
import { askHost, connectToHost, notifyHost } from "./host.js";

const FROM_HOST = {
  "--surface": "--color-background-primary",
  "--page": "--color-background-secondary",
  "--sunken": "--color-background-secondary",
  "--text": "--color-text-primary",
  "--muted": "--color-text-secondary",
  "--line": "--color-border-tertiary",
  "--edge": "--color-border-primary",
  "--font": "--font-sans",
  "--mono": "--font-mono",
};
const [PAGE_ROWS, METERED_PAGE_ROWS] = [500, 100];
const [root, main] = [document.documentElement, document.querySelector("main")];
const app = { capabilities: {}, context: {}, input: {}, view: null };

function followHost(changes) {
  const { theme, styles, containerDimensions: room = {} } = Object.assign(app.context, changes);
  root.style.colorScheme = theme ?? "";
  for (const [own, hosts] of Object.entries(FROM_HOST)) root.style.setProperty(own, styles?.variables?.[hosts] ?? "");
  main.style.height = room.height ? "100vh" : "";
  main.style.maxHeight = room.maxHeight ? `${room.maxHeight}px` : "";
  main.classList.toggle("fixed", Boolean(room.height));
  if (changes.theme || changes.styles) app.view?.draw();
}

// Some hosts pass on only a result's text.
function answerIn({ structuredContent, content, isError }) {
  if (structuredContent && !isError) return structuredContent;
  const text = content?.find((part) => part.type === "text")?.text ?? "";
  let parsed;
  try {
    parsed = JSON.parse(text);
  } catch {
    throw new Error(isError && text ? text : "The result didn't arrive.");
  }
  if (isError || !parsed?.rows) throw parsed?.error ?? new Error("The result didn't arrive.");
  return parsed;
}

async function fetchFromServer({ shown, ...given }) {
  const left = (app.view.answer.quotas ?? []).map((quota) => quota.remaining);
  // In one call with those that are shown, so that a refusal costs nothing.
  const limit = left.length ? Math.max(Math.min(shown + METERED_PAGE_ROWS, PAGE_ROWS, ...left), 1) : PAGE_ROWS;
  return answerIn(await askHost("tools/call", { name: "run_query", arguments: { ...given, limit } }));
}

function openInTablegate(address) {
  const url = new URL(address);
  const { sql } = app.input;
  // What is too long for the server to be sent goes after the #, where only the page's script sees it.
  if (!url.searchParams.has("sql")) url.hash = new URLSearchParams({ sql, chart: app.view.kind });
  else url.searchParams.set("chart", app.view.kind);
  const refused = () => main.append(element("p", { class: "notice address" }, `The host didn't open it. Its address is ${url.href}`));
  main.querySelector(".address")?.remove();
  askHost("ui/open-link", { url: url.href }).then(({ isError }) => isError && refused(), refused);
}

function showOnly(...parts) {
  app.view?.clear();
  app.view = null;
  main.replaceChildren(element("h1", { class: !app.input.title && "unseen" }, app.input.title || "Query"), ...parts.filter(Boolean));
}

function showResult(result) {
  const { sql } = app.input;
  const source = element("pre", { id: "sql", tabindex: 0, role: "group", "aria-label": "SQL" }, sql);
  let answer;
  try {
    answer = answerIn(result);
  } catch (error) {
    showOnly(problemNotice(error), sql && source);
    return;
  }
  source.hidden = true;
  const toggle = element("button", { type: "button", "aria-expanded": "false", "aria-controls": "sql" }, "SQL");
  toggle.addEventListener("click", () => (toggle.ariaExpanded = String(!(source.hidden = !source.hidden))));
  const open = element("button", { type: "button", onclick: () => openInTablegate(answer.url) }, "Open in Tablegate");
  const actions = [sql && toggle, app.capabilities.openLinks && open];
  const view = new AnswerView({ answer, sql, chart: answer.chart }, { actions, fetchRows: sql && app.capabilities.serverTools && fetchFromServer });
  app.input.title = answer.title;
  view.element.append(source);
  showOnly(view.element);
  app.view = view;
  view.draw();
}

const showWords = (words) => showOnly(element("p", { class: "muted", role: "status" }, words));

function takeInput({ arguments: given = {} }) {
  app.input = { sql: String(given.sql ?? ""), title: String(given.title ?? "") };
  if (!app.view) showWords("Running the query…");
}

function reportSize() {
  notifyHost("ui/notifications/size-changed", { height: Math.ceil(main.getBoundingClientRect().height) });
}

showWords("Running the query…");
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => app.view?.draw());
connectToHost(
  new Map([
    ["ui/notifications/tool-input", takeInput],
    ["ui/notifications/tool-result", showResult],
    ["ui/notifications/tool-cancelled", () => showWords("The query was cancelled.")],
    ["ui/notifications/host-context-changed", followHost],
  ]),
  ({ hostCapabilities = {}, hostContext = {} }) => {
    app.capabilities = hostCapabilities;
    followHost(hostContext);
    new ResizeObserver(reportSize).observe(main);
  },
);
