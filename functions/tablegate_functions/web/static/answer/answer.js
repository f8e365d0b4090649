// A query's result, as the app and the pages both show it: a grid, a chart or a figure, and a way to more rows.
import { bestKind, obstacle } from "./choosing.js";
import { drawPanel } from "./drawing.js";
import { element, problemNotice } from "./elements.js";
import { gridOf } from "./grid.js";
import { plot } from "./plotting.js";
import { affordsMoreThan, pageable } from "./resorting.js";
import { counted, describeColumns, labelText } from "./values.js";

const KINDS = { grid: "Grid", bar: "Bar", line: "Line", area: "Area", scatter: "Scatter", figure: "Figure" };
const NOUNS = { bar: "a bar chart", line: "a line chart", area: "an area chart", scatter: "a scatter chart", figure: "a figure" };
const MOST_ROWS_HELD = 5000;
const MOST_BARS_IN_A_TILE = 10;

export class AnswerView {
  #charts = [];
  #order = {};
  #isResorted = false;
  // What has been paid for stays, also when a later part is refused.
  #resorted = { rows: [], next_offset: 0 };
  #problem = null;

  // `fetchRows({sql, offset, shown}, isResorted)` gives run_query's answer, or throws its error. The first `shown` of those
  // rows are nothing new. `wraps`: whether the SQL may be a subquery.
  // A tile has no controls. `actions` are more buttons, and `onChange(view)` hears of a new kind or new rows.
  constructor({ answer, sql, chart, offset = 0, wraps = true }, { fetchRows, isTile = false, actions = [], onChange = () => {} }) {
    Object.assign(this, { answer, sql, offset, wraps, fetchRows, isTile, onChange, asked: chart });
    this.switcher = element("div", { class: "answer-kinds", role: "group", "aria-label": "Show as" });
    this.stage = element("div", { class: "answer-stage" });
    this.status = element("div", { class: "answer-status", role: "status" });
    this.more = element("button", { type: "button", onclick: () => this.#fetchMore() }, "More rows");
    const foot = element("div", { class: "answer-foot" }, this.status, element("div", { class: "answer-actions" }, this.more, ...actions));
    this.element = element("div", { class: "answer" }, !isTile && this.switcher, this.stage, foot);
  }

  // Once the element is in the document, and again when the theme changes.
  draw() {
    const { rows, has_more: hasMore, totals } = this.answer;
    const columns = describeColumns(this.answer, this.sql);
    const why = Object.hasOwn(KINDS, this.asked ?? "") ? obstacle(this.asked, columns, rows) : null;
    this.kind = why === "" ? this.asked : bestKind(columns, rows, hasMore);
    this.notices = why && rows.length ? [`This can't be ${NOUNS[this.asked]}: ${why}.`] : [];
    this.clear();
    this.#showKinds(Object.keys(KINDS).filter((kind) => !obstacle(kind, columns, rows)));
    if (this.kind === "grid") {
      this.stage.append(gridOf(columns, rows, totals, this.#order, () => this.#showStatus()));
    } else if (this.kind === "figure") {
      this.stage.append(figuresOf(columns, rows[0]));
    } else {
      const plotted = plot(this.kind, columns, rows, this.isTile ? MOST_BARS_IN_A_TILE : undefined);
      this.#charts = plotted.panels.map((series) => drawPanel(this.stage, plotted, series));
      this.notices.push(...plotted.notices);
    }
    this.#showStatus();
  }

  clear() {
    for (const chart of this.#charts.splice(0)) chart.destroy();
    this.stage.replaceChildren();
  }

  showQuotas(quotas) {
    this.answer.quotas = quotas;
    this.#showStatus();
    this.onChange(this);
  }

  #showKinds(kinds) {
    const hadFocus = this.switcher.contains(document.activeElement);
    const choose = (kind) => {
      this.asked = kind;
      this.draw();
      this.onChange(this);
    };
    const buttonFor = (kind) => element("button", { type: "button", "aria-pressed": String(kind === this.kind), onclick: () => choose(kind) }, KINDS[kind]);
    this.switcher.replaceChildren(...kinds.map(buttonFor));
    this.switcher.hidden = kinds.length < 2;
    if (hadFocus) this.switcher.querySelector("[aria-pressed=true]").focus();
  }

  #showStatus() {
    const { rows, has_more: hasMore, next_offset: next, totals, hint, quotas = [] } = this.answer;
    const isFull = rows.length >= MOST_ROWS_HELD;
    const mayResort = hasMore && next === undefined && this.wraps && !this.#isResorted;
    const isTooDear = mayResort && !affordsMoreThan(rows.slice(this.#resorted.rows.length), quotas);
    const canFetch = Boolean(this.fetchRows) && !isFull && (next !== undefined || (mayResort && !isTooDear));
    const range = this.offset ? `rows ${this.offset + 1} to ${this.offset + rows.length}` : `the first ${counted(rows.length, "row")}`;
    const remedy = isTooDear ? "The query has no order, and too little quota is left to fetch these again, sorted, and go on." : "Add ORDER BY to fetch them.";
    const partial = [
      `This has only ${range}.`,
      hasMore && "More rows match.",
      this.kind === "grid" && this.#order.place !== undefined && "Only these are sorted.",
      hasMore && !canFetch && !this.isTile && (isFull || !this.fetchRows ? "Download them in Tablegate, or narrow the query." : remedy),
    ];
    const isPartial = hasMore || this.offset > 0;
    const warnings = [isPartial && partial.filter(Boolean).join(" "), ...this.notices, !hasMore && hint].filter(Boolean);
    const facts = [
      !rows.length ? "No rows match." : !isPartial && !this.isTile && `${counted(rows.length, "row")}.`,
      this.#isResorted && "The query has no order, so its rows were fetched again, sorted by every column.",
      totals && this.kind === "grid" && "The last row has the totals.",
      ...quotas.map(({ name, remaining }) => `${counted(remaining, "row")} left today in ${name}.`),
    ].filter(Boolean);
    const parts = [
      warnings.length > 0 && element("p", { class: "notice warn" }, warnings.join(" ")),
      facts.length > 0 && element("p", { class: "muted" }, facts.join(" ")),
      this.#problem && problemNotice(this.#problem),
    ];
    this.status.replaceChildren(...parts.filter(Boolean));
    if (!(hasMore && canFetch) && this.more.matches(":focus")) this.stage.querySelector("[tabindex]")?.focus({ preventScroll: true });
    this.more.hidden = !(hasMore && canFetch);
  }

  async #fetchMore() {
    if (this.more.ariaDisabled) return;
    this.more.ariaDisabled = "true";
    const scrolled = this.stage.querySelector(".answer-grid")?.scrollTop ?? 0;
    try {
      const { totals, columns, next_offset: next } = this.answer;
      const fetched = next === undefined ? await this.#fetchResorted() : await this.#extended(this.sql, this.answer, this.#isResorted);
      this.answer = { totals, ...fetched, columns };
      [this.asked, this.#problem] = [this.kind, null];
      this.draw();
      this.stage.querySelector(".answer-grid")?.scrollTo(0, scrolled);
    } catch (error) {
      this.#problem = error;
      for (const quota of this.answer.quotas ?? []) if (quota.name === error.quota) quota.remaining = error.remaining;
      this.#showStatus();
    }
    this.onChange(this);
    this.more.ariaDisabled = null;
  }

  async #fetchResorted() {
    const [sql, shown] = [pageable(this.sql), this.answer.rows.length];
    while (this.#resorted.rows.length <= shown && this.#resorted.next_offset !== undefined) {
      this.#resorted = await this.#extended(sql, this.#resorted, true, shown - this.#resorted.rows.length);
    }
    [this.sql, this.#isResorted] = [sql, true];
    return this.#resorted;
  }

  async #extended(sql, { rows, next_offset: offset }, isResorted, shown = 0) {
    const answer = await this.fetchRows({ sql, offset, shown }, isResorted);
    const types = ({ columns }) => JSON.stringify(columns.map((each) => each.type));
    this.answer.quotas = answer.quotas;
    if (types(answer) !== types(this.answer)) throw new Error("The query's columns have changed. Run it again.");
    if (answer.meaning && answer.meaning !== this.answer.meaning) throw new Error("A table, column or option in this query has changed since it was run. Run it again.");
    if (answer.next_offset <= offset) throw new Error("The next row is too large to fetch.");
    return { ...answer, rows: [...rows, ...answer.rows] };
  }
}

function figuresOf(columns, row) {
  const figureOf = (column) => {
    const text = row[column.place] === null ? "No value" : labelText(row[column.place], column);
    return element("div", {}, element("dt", {}, column.name), element("dd", { class: text.length > 16 && "long" }, text));
  };
  return element("dl", { class: "answer-figures" }, ...columns.map(figureOf));
}
