// Which part each column plays in a chart, which charts a result can have, and which suits it best.
const MOST_FIGURES = 6;
export const MOST_SERIES = 7;
const MOST_COLUMNS_OF_A_SUMMARY = 6;
const MOST_BARS_UNASKED = 60;

const distinct = (rows, ...columns) => new Set(rows.map((row) => JSON.stringify(columns.map(({ place }) => row[place])))).size;

// `x` runs along the axis and `measures` are drawn. A second label splits one measure into series, or else joins `x`.
export function rolesOf(columns, rows, kind) {
  const amounts = columns.filter((each) => each.isAmount);
  const labels = columns.filter((each) => !each.isAmount && each.kind !== "nested");
  const time = labels.find((each) => each.isTime);
  if (kind === "scatter") {
    const x = amounts.length > 1 ? amounts[0] : ((time?.part ? undefined : time) ?? labels.find((each) => each.isNumber));
    const [measures, names] = [amounts.filter((each) => each !== x), labels.filter((each) => each !== x)];
    const groups = (column) => distinct(rows, column);
    const split = measures.length === 1 ? names.find((each) => groups(each) <= MOST_SERIES && groups(each) < rows.length) : undefined;
    return { x, measures, split, names: names.filter((each) => each !== split) };
  }
  // Months beside their years make a series for each year.
  const withinYear = labels.length === 2 && labels.some((each) => each.isYear) && labels.find((each) => each.isPeriod && !each.isYear);
  const x = (labels.length === 2 && time) || withinYear || labels.find((each) => !each.isId) || labels[0] || (amounts.length > 1 ? amounts[0] : undefined);
  const [measures, others] = [amounts.filter((each) => each !== x), labels.filter((each) => each !== x)];
  const repeats = x && distinct(rows, x) < rows.length;
  const splits = (repeats || withinYear) && measures.length === 1 && others.length === 1 && distinct(rows, x, others[0]) === rows.length;
  const split = splits && (x.isTime || distinct(rows, others[0]) <= MOST_SERIES) ? others[0] : undefined;
  return { x, measures, split, names: repeats && !split ? others.slice(0, 2) : [], repeats: repeats && !split };
}

// Why this result can't be shown so, or "".
export function obstacle(kind, columns, rows) {
  if (kind === "grid") return "";
  if (!rows.length) return "it has no rows";
  if (kind === "figure") return rows.length === 1 && columns.length <= MOST_FIGURES ? "" : `that takes one row of up to ${MOST_FIGURES} values`;
  const { x, measures, repeats } = rolesOf(columns, rows, kind);
  if (rows.length === 1 && (kind !== "bar" || x?.isAmount)) return "it has only one row";
  if (!x || !measures.length) return kind === "scatter" ? "that takes two numbers, or a date and a number" : "that takes a label or a date, and a number";
  return repeats && kind !== "bar" ? `several rows have the same ${x.name}` : "";
}

export function bestKind(columns, rows, hasMore) {
  const fits = (kind) => !obstacle(kind, columns, rows);
  const labels = columns.filter((each) => !each.isAmount);
  if (!hasMore && fits("figure") && (columns.length === 1 || (labels.length <= 1 && !labels[0]?.isId))) return "figure";
  const isListing = columns.length > MOST_COLUMNS_OF_A_SUMMARY || labels.length > 2 || labels.some((each) => each.isId || each.kind === "nested");
  if (isListing || rows.length < 2 || !fits("bar")) return "grid";
  const { x, repeats, names, split } = rolesOf(columns, rows, "bar");
  if ((x.isTime || x.isPeriod) && labels.length > 1 && !split) return "grid";
  if (x.isAmount) {
    const counts = x.kind === "integer" && !repeats && rows.every((row, place) => !place || row[x.place] > rows[place - 1][x.place]);
    return counts ? (rows.length > MOST_BARS_UNASKED ? "line" : "bar") : "scatter";
  }
  if (x.isTime || x.isNumber) return repeats ? (fits("scatter") ? "scatter" : "grid") : distinct(rows, x) > 3 ? "line" : "bar";
  return (repeats && !names.length) || distinct(rows, x, ...names) > MOST_BARS_UNASKED ? "grid" : "bar";
}
