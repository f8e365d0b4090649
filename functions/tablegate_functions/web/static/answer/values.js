// What a result's columns hold, and their values as exact text. Decimals and large integers arrive as strings.
import { SPELT_DAY, countsPeriods, namesYears, partOfYear, spellsDays, standsForAll } from "./periods.js";

const BASE_TYPE = /^(?:LowCardinality\(|Nullable\(|SimpleAggregateFunction\(\w+, *)*(\w*)/;
const PLAIN_NUMBER = /^(-?)(\d+)(?:\.(\d+))?$/;
// Whole numbers that name something: nobody adds them up, or writes 2,025 for a year.
const IDENTIFYING = /(^|[_. ])(id|zip|postcode|code)$/i;
const TIMES = ["date", "time", "spelt", "part"];

function kindOf(name, base, periods, part) {
  if (part) return "part";
  if ((base === "String" || base.includes("Int")) && spellsDays(name, periods, base === "String")) return "spelt";
  if (/^U?Int\d+$/.test(base)) return "integer";
  if (/^(Float|BFloat|Decimal)\d*$/.test(base)) return base.startsWith("Decimal") ? "decimal" : "float";
  if (base.startsWith("Date")) return base.startsWith("DateTime") ? "time" : "date";
  return ["Array", "Map", "Tuple", "JSON"].includes(base) ? "nested" : "text";
}

export function describeColumns({ columns, rows }, sql = "") {
  return columns.map(({ name, type }, place) => {
    const [, base] = BASE_TYPE.exec(type);
    const values = [...new Set(rows.map((row) => row[place]))].filter((value) => value !== null);
    const forAll = values.find((value) => standsForAll(name, value, sql));
    const periods = values.filter((value) => value !== forAll);
    const part = /^(String|U?Int\d+)$/.test(base) ? partOfYear(name, periods, sql) : undefined;
    const kind = kindOf(name, base, periods, part);
    const [isNumber, isTime] = [["integer", "decimal", "float"].includes(kind), TIMES.includes(kind)];
    const isId = isNumber && IDENTIFYING.test(name);
    const isPeriod = kind === "integer" && countsPeriods(name, periods);
    const isAmount = isNumber && !isId && !isPeriod;
    const fractions = kind === "decimal" ? rows.map((row) => PLAIN_NUMBER.exec(row[place])?.[3]?.length ?? 0) : [];
    const longest = fractions.reduce((most, each) => Math.max(most, each), 0);
    // Zeros line the points up, and 9,400.5 is no way to write money.
    const places = longest && longest <= 4 ? Math.max(longest, 2) : 0;
    const ofPeriods = { isTime, isPeriod, isYear: isPeriod && namesYears(name), part, forAll: isTime || isPeriod ? forAll : undefined };
    return { name, type, place, kind, isNumber, isId, isAmount, places, ...ofPeriods };
  });
}

export function exactText(value, column) {
  if (value === null || value === undefined) return "";
  if (typeof value === "object") return JSON.stringify(value);
  const [, sign, whole, fraction = ""] = (column.isAmount && PLAIN_NUMBER.exec(value)) || [];
  if (!whole) return String(value);
  const digits = fraction.padEnd(column.places, "0");
  return sign + whole.replace(/\B(?=(\d{3})+$)/g, ",") + (digits && `.${digits}`);
}

export function labelText(value, column) {
  return value === null ? "(empty)" : exactText(value, column) || "(blank)";
}

// Where a value lies on an axis, or null if it can't be drawn. A time is placed as it is written, whatever its zone.
export function position(value, column) {
  if (value === null || value === column.forAll) return null;
  if (column.part) {
    const [, year, number] = column.part.written.exec(value);
    return year * 100 + Number(number);
  }
  if (column.kind === "spelt") {
    const [, year, month, day = 1] = SPELT_DAY.exec(value);
    return Date.UTC(year, month - 1, day);
  }
  const number = column.isTime ? Date.parse(column.kind === "date" ? value : `${value.replace(" ", "T")}Z`) : Number(value);
  return Number.isFinite(number) ? number : null;
}

const INFINITIES = { inf: Infinity, "-inf": -Infinity };
const collator = new Intl.Collator("en");
export const isUnsortable = (value, column) => value === null || (column.isNumber && value === "nan");

export function compareValues(one, other, column) {
  if (!column.isNumber) return collator.compare(exactText(one, column), exactText(other, column));
  const [left, right] = [one, other].map((value) => INFINITIES[value] ?? Number(value));
  if (left !== right) return left < right ? -1 : 1;
  // Long numbers that differ can be the same as floats.
  const parts = [one, other].map((value) => PLAIN_NUMBER.exec(value));
  if (parts.includes(null)) return 0;
  const [first, second] = parts.map(([, sign, whole, fraction = ""]) => BigInt(sign + whole + fraction.padEnd(80, "0")));
  return Number(first > second) - Number(first < second);
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// The end stays, since long names often differ only there.
export function shortened(text, length) {
  const [letters, end] = [[...text], Math.floor(length / 4)];
  return letters.length > length ? [...letters.slice(0, length - end - 1), "…", ...letters.slice(letters.length - end)].join("") : text;
}
