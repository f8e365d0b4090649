// From rows to what a chart draws: its places along the axis, its series, and notices of whatever it leaves out.
import { withMissing } from "./calendar.js";
import { MOST_SERIES, rolesOf } from "./choosing.js";
import { counted, exactText, labelText, position } from "./values.js";

// Each has a row's height, so more would be a list.
const MOST_BARS_ACROSS = 60;
// Beside a series that is this many times larger, another lies flat.
const MOST_RATIO_ON_ONE_AXIS = 8;

// A slot is a place on the axis, with a `label` and perhaps an `at`. A series has, for each slot, a value or null.
export function plot(kind, columns, rows, mostBars = MOST_BARS_ACROSS) {
  const { x, measures, split, names, repeats } = rolesOf(columns, rows, kind);
  const notices = [];
  const isScale = (x.isTime || x.isNumber) && (kind === "scatter" || !(repeats || x.isId));
  const placed = isScale ? rows.filter((row) => position(row[x.place], x) !== null) : rows;
  if (placed.length < rows.length) notices.push(`Not drawn: ${counted(rows.length - placed.length, "row")} with no ${x.name}.`);
  let slots = slotsOf(placed, { x, names, isScale, isRowEach: kind === "scatter" || repeats });
  const isAcross = kind === "bar" && !isScale;
  if (isAcross && slots.length > mostBars) {
    slots = slots.slice(0, mostBars);
    notices.push(`Only ${slots.flatMap((slot) => slot.rows).length} of ${counted(rows.length, "row")} are drawn. The grid has them all.`);
  }
  const every = split ? splitSeries(slots, split, measures[0]) : measures.map((each) => seriesOf(each.name, each, slots, () => true));
  const series = every.slice(0, MOST_SERIES).map((each, look) => ({ ...each, look }));
  if (series.length < every.length) notices.push(`Only ${series.length} of ${every.length} series are drawn. The grid has them all.`);
  const undrawable = series.flatMap((each) => each.points).filter((point) => point && point.value === null).length;
  if (undrawable) notices.push(`Not drawn: ${counted(undrawable, "value")} of inf or nan.`);
  if (slots.length && series.every((each) => each.points.every((point) => !point))) notices.push("Every value is missing.");
  const axisName = [x, ...(kind === "scatter" ? [] : names)].map((each) => each.name).join(" · ");
  return { kind, x, axisName, isScale, isAcross, slots, panels: split ? [series] : byMagnitude(series), split, notices };
}

function slotsOf(rows, { x, names, isScale, isRowEach }) {
  const slots = new Map();
  for (const [place, row] of rows.entries()) {
    const key = isRowEach ? place : JSON.stringify(row[x.place]);
    const label = [x, ...names].map((column) => labelText(row[column.place], column)).join(" · ");
    if (!slots.has(key)) slots.set(key, { label, at: isScale ? position(row[x.place], x) : undefined, rows: [] });
    slots.get(key).rows.push(row);
  }
  if (!isScale) return [...slots.values()];
  const sorted = [...slots.values()].sort((one, other) => one.at - other.at);
  const byPosition = new Map(sorted.map((slot) => [slot.at, slot]));
  if (isRowEach || byPosition.size < sorted.length || !(x.isTime || x.kind === "integer")) return sorted;
  const missing = (at) => (x.isTime ? new Date(at).toISOString().slice(0, x.kind === "time" ? 19 : 10).replace("T", " ") : String(at));
  return withMissing([...byPosition.keys()], x.isTime).map((at) => byPosition.get(at) ?? { label: missing(at), at, rows: [] });
}

function seriesOf(name, column, slots, isOwn) {
  const points = slots.map((slot) => {
    const value = slot.rows.find(isOwn)?.[column.place] ?? null;
    return value === null ? null : { value: position(value, column), text: exactText(value, column) };
  });
  return { name, column, points };
}

function splitSeries(slots, split, measure) {
  const values = new Set(slots.flatMap((slot) => slot.rows.map((row) => row[split.place])));
  return [...values].map((value) => seriesOf(labelText(value, split), measure, slots, (row) => row[split.place] === value));
}

// Series of unlike size get a chart each. A second axis on one chart would suggest crossings that mean nothing.
function byMagnitude(series) {
  const panels = [];
  const size = ({ points }) => points.reduce((most, point) => Math.max(most, Math.abs(point?.value ?? 0)), 0);
  const areAlike = (one, other) => Math.max(size(one), size(other)) <= MOST_RATIO_ON_ONE_AXIS * Math.min(size(one), size(other));
  for (const each of series) {
    const panel = panels.find((members) => members.every((member) => areAlike(member, each)));
    if (panel) panel.push(each);
    else panels.push([each]);
  }
  return panels;
}
