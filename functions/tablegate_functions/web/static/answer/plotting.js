// From rows to what a chart draws: its places along the axis, its series, and notices of whatever it leaves out.
import { withMissing, withMissingPeriods } from "./calendar.js";
import { MOST_SERIES, rolesOf } from "./choosing.js";
import { acrossTheTurn, partsBetween } from "./periods.js";
import { counted, exactText, labelText, position, shortened } from "./values.js";

// Each has a row's height, so more would be a list.
const MOST_BARS_ACROSS = 60;
// Beside a series that is this many times larger, another lies flat.
const MOST_RATIO_ON_ONE_AXIS = 8;
const MOST_NAMED = 12;

const weight = ({ points }) => points.reduce((sum, point) => sum + Math.abs(point?.value ?? 0), 0);

function listOf(named) {
  const names = named.slice(0, MOST_NAMED).map(({ name }) => shortened(name, 40));
  return new Intl.ListFormat("en-GB").format(named.length > MOST_NAMED ? [...names, `${named.length - MOST_NAMED} more`] : names);
}

// A slot is a place on the axis, with a `label` and perhaps an `at`. A series has, for each slot, a value or null.
export function plot(kind, columns, rows, mostBars = MOST_BARS_ACROSS) {
  const { x, measures, split, names, repeats } = rolesOf(columns, rows, kind);
  const notices = [];
  const isOrdered = (x.isTime || x.isNumber) && (kind === "scatter" || !(repeats || x.isId));
  const placed = isOrdered ? rows.filter((row) => position(row[x.place], x) !== null) : rows;
  const mayTurn = isOrdered && x.isPeriod && !x.isYear && kind !== "scatter";
  const turn = mayTurn ? acrossTheTurn(x.name, [...new Set(placed.map((row) => row[x.place]))]) : undefined;
  // Weeks and quarters are in order, but their numbers leap at each new year.
  const isScale = isOrdered && !x.part && !turn;
  const unused = columns.filter((each) => ![x, split, ...measures, ...names].includes(each));
  if (unused.length) notices.push(`Not drawn: the column${unused.length > 1 ? "s" : ""} ${listOf(unused)}.`);
  if (placed.length < rows.length) notices.push(`Not drawn: ${counted(rows.length - placed.length, "row")} with no ${x.name}.`);
  let slots = slotsOf(placed, { x, names, turn, isOrdered, isRowEach: kind === "scatter" || repeats });
  const isAcross = kind === "bar" && !isOrdered;
  if (isAcross && slots.length > mostBars) {
    slots = slots.slice(0, mostBars);
    notices.push(`Only ${slots.flatMap((slot) => slot.rows).length} of ${counted(rows.length, "row")} are drawn. The grid has them all.`);
  }
  const every = split ? splitSeries(slots, split, measures[0]) : measures.map((each) => seriesOf(each.name, each, slots, () => true));
  const left = (split ? every.toSorted((one, other) => weight(other) - weight(one)) : every).slice(MOST_SERIES);
  const series = every.filter((each) => !left.includes(each)).map((each, look) => ({ ...each, look }));
  if (left.length) notices.push(`Only ${series.length} of ${every.length} series are drawn. The grid also has ${listOf(left)}.`);
  // Among scattered points, a missing one leaves no gap to see.
  for (const { name, place } of kind === "scatter" ? measures : []) {
    const missing = placed.filter((row) => row[place] === null).length;
    if (missing) notices.push(`Not drawn: ${counted(missing, "row")} with no ${name}.`);
  }
  const undrawable = series.flatMap((each) => each.points).filter((point) => point && point.value === null).length;
  if (undrawable) notices.push(`Not drawn: ${counted(undrawable, "value")} of inf or nan.`);
  if (slots.length && series.every((each) => each.points.every((point) => !point))) notices.push("Every value is missing.");
  const axisName = [x, ...(kind === "scatter" ? [] : names)].map((each) => each.name).join(" · ");
  return { kind, x, axisName, isScale, isAcross, slots, panels: split ? [series] : byMagnitude(series), split, notices };
}

function slotsOf(rows, { x, names, turn, isOrdered, isRowEach }) {
  const { placeOf = (at) => at, numberAt = (at) => at } = turn ?? {};
  const slots = new Map();
  for (const [place, row] of rows.entries()) {
    const key = isRowEach ? place : JSON.stringify(row[x.place]);
    const label = [x, ...names].map((column) => labelText(row[column.place], column)).join(" · ");
    if (!slots.has(key)) slots.set(key, { label, at: isOrdered ? placeOf(position(row[x.place], x)) : undefined, rows: [] });
    slots.get(key).rows.push(row);
  }
  if (!isOrdered) return [...slots.values()];
  const sorted = [...slots.values()].sort((one, other) => one.at - other.at);
  const byPosition = new Map(sorted.map((slot) => [slot.at, slot]));
  if (isRowEach || byPosition.size < sorted.length || !(x.isTime || x.kind === "integer")) return sorted;
  return everyPosition([...byPosition.keys()], x).map((at) => byPosition.get(at) ?? { label: missingLabel(numberAt(at), x), at, rows: [] });
}

function everyPosition(positions, { part, isPeriod, isTime }) {
  if (!part) return isPeriod ? withMissingPeriods(positions) : withMissing(positions, isTime);
  const every = partsBetween(positions, part.perYear);
  return withMissingPeriods(positions.map((at) => every.indexOf(at))).map((place) => every[place]);
}

function missingLabel(at, { part, isTime, kind }) {
  if (part) return `${Math.floor(at / 100)}-${part.perYear === 4 ? "Q" : "W"}${at % 100}`;
  return isTime ? new Date(at).toISOString().slice(0, kind === "time" ? 19 : 10).replace("T", " ") : String(at);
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
