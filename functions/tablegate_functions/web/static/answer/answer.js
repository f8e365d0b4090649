// A query's result, as the app and the pages both show it: a grid, a chart or a figure, and a way to more rows.
import { bestKind, obstacle } from "./choosing.js";
import { drawPanel } from "./drawing.js";
import { element, problemNotice } from "./elements.js";
import { gridOf } from "./grid.js";
import { plot } from "./plotting.js";
import { counted, describeColumns, labelText } from "./values.js";

const KINDS = { grid: "Grid", bar: "Bar", line: "Line", area: "Area", scatter: "Scatter", figure: "Figure" };
const NOUNS = { bar: "a bar chart", line: "a line chart", area: "an area chart", scatter: "a scatter chart", figure: "a figure" };
const MOST_ROWS_HELD = 5000;
const MOST_BARS_IN_A_TILE = 10;

// Only sorted rows can be fetched in parts. The last semicolon may have comments after it.
const pageable = (sql) => `SELECT * FROM (\n${sql.replace(/;(?:[\s;]|--[^\n']*|\/\*[^*']*\*\/)*$/, "")}\n) ORDER BY ALL`;

export class AnswerView {
  #charts = [];
  #order = {};
  #isResorted = false;
  #problem = null;

  // `fetchRows({sql, offset})` gives run_query's answer, or throws its error. `wraps`: whether the SQL may be a subquery.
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
    const columns = describeColumns(this.answer);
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
    const canFetch = Boolean(this.fetchRows) && !isFull && (next !== undefined || (this.wraps && !this.#isResorted));
    const range = this.offset ? `rows ${this.offset + 1} to ${this.offset + rows.length}` : `the first ${counted(rows.length, "row")}`;
    const partial = [
      `This has only ${range}.`,
      hasMore && "More rows match.",
      this.kind === "grid" && this.#order.place !== undefined && "Only these are sorted.",
      hasMore && !canFetch && !this.isTile && (isFull || !this.fetchRows ? "Download them in Tablegate, or narrow the query." : "Add ORDER BY to fetch them."),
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
    const { rows, columns, next_offset: next } = this.answer;
    const scrolled = this.stage.querySelector(".answer-grid")?.scrollTop ?? 0;
    try {
      const sql = next === undefined ? pageable(this.sql) : this.sql;
      let answer = await this.fetchRows({ sql, offset: next ?? 0 });
      if (JSON.stringify(answer.columns.map((each) => each.type)) !== JSON.stringify(columns.map((each) => each.type))) {
        throw new Error("The query's columns have changed. Run it again.");
      }
      if (next === undefined && answer.next_offset <= rows.length) {
        // That was no more than is shown already.
        const first = answer;
        answer = await this.fetchRows({ sql, offset: first.next_offset });
        answer.rows = [...first.rows, ...answer.rows];
      }
      this.#isResorted ||= next === undefined;
      this.asked = this.kind;
      this.answer = { totals: this.answer.totals, ...answer, columns, rows: next === undefined ? answer.rows : [...rows, ...answer.rows] };
      [this.sql, this.#problem] = [sql, null];
      this.draw();
      this.stage.querySelector(".answer-grid")?.scrollTo(0, scrolled);
      this.onChange(this);
    } catch (error) {
      this.#problem = error;
      this.#showStatus();
    }
    this.more.ariaDisabled = null;
  }
}

function figuresOf(columns, row) {
  const figureOf = (column) => {
    const text = row[column.place] === null ? "No value" : labelText(row[column.place], column);
    return element("div", {}, element("dt", {}, column.name), element("dd", { class: text.length > 16 && "long" }, text));
  };
  return element("dl", { class: "answer-figures" }, ...columns.map(figureOf));
}
