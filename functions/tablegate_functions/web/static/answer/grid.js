// Rows as a table that sorts by any column. `order` holds the choice, so that it outlasts the element.
import { element } from "./elements.js";
import { compareValues, exactText, isUnsortable } from "./values.js";

const MOST_CHARACTERS_IN_SIGHT = 36;

export function gridOf(columns, rows, totals, order, onSort) {
  const [body, direction] = [element("tbody"), { 1: "ascending", "-1": "descending" }];
  const headings = columns.map((column) =>
    element("th", { scope: "col", class: column.isNumber && "number" }, element("button", { type: "button", title: `${column.name}: ${column.type}`, onclick: () => sortBy(column) }, element("span", {}, column.name))),
  );

  function fill() {
    const column = columns[order.place];
    headings.forEach((heading, place) => (heading.ariaSort = place === order.place ? direction[order.sign] : null));
    const lines = document.createDocumentFragment();
    for (const row of column ? sorted(rows, column, order.sign) : rows) lines.append(lineOf(row, columns));
    body.replaceChildren(lines);
  }

  // Up, down, and back to the query's own order.
  function sortBy({ place }) {
    const isAgain = order.place === place;
    Object.assign(order, { place: isAgain && order.sign < 0 ? undefined : place, sign: isAgain ? -1 : 1 });
    fill();
    onSort();
  }

  fill();
  const foot = totals && element("tfoot", {}, lineOf(totals, columns));
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body, foot);
  return element("div", { class: "answer-grid", role: "group", "aria-label": "Rows", tabindex: 0 }, table);
}

function sorted(rows, column, sign) {
  return rows.toSorted((one, other) => {
    const pair = [one[column.place], other[column.place]];
    const [isLeftLast, isRightLast] = pair.map((value) => isUnsortable(value, column));
    return isLeftLast || isRightLast ? isLeftLast - isRightLast : sign * compareValues(...pair, column);
  });
}

function lineOf(row, columns) {
  const cells = columns.map((column) => {
    const text = exactText(row[column.place], column);
    const isLong = !column.isNumber && text.length > MOST_CHARACTERS_IN_SIGHT;
    return element("td", { class: column.isNumber ? "number" : isLong && "long" }, text);
  });
  return element("tr", {}, ...cells);
}
