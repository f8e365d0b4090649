// What a result's columns hold, and their values as exact text. Decimals and large integers arrive as strings.
const BASE_TYPE = /^(?:LowCardinality\(|Nullable\(|SimpleAggregateFunction\(\w+, *)*(\w*)/;
const PLAIN_NUMBER = /^(-?)(\d+)(?:\.(\d+))?$/;
// Whole numbers that name something: nobody adds them up, or writes 2,025 for a year.
const IDENTIFYING = /(^|[_. ])(id|zip|postcode|code)$/i;
const PERIOD = /^(to|toISO)?(year|quarter|month|week|day|hour|yyyymm(dd)?)(\(.*\))?$|[_. ](year|yyyymm)$/i;
// As formatDateTime() and toYYYYMM() give them.
const SPELT_DAY = /^((?:19|2[0-2])\d\d)-?(0[1-9]|1[0-2])(?:-?(0[1-9]|[12]\d|3[01]))?$/;

function kindOf({ name, type }, values) {
  const [, base] = BASE_TYPE.exec(type);
  const maySpellDays = base === "String" ? values.every((each) => each.includes("-")) : base.includes("Int") && PERIOD.test(name);
  if (maySpellDays && values.length && values.every((each) => SPELT_DAY.test(each))) return "spelt";
  if (/^U?Int\d+$/.test(base)) return "integer";
  if (/^(Float|BFloat|Decimal)\d*$/.test(base)) return base.startsWith("Decimal") ? "decimal" : "float";
  if (base.startsWith("Date")) return base.startsWith("DateTime") ? "time" : "date";
  return ["Array", "Map", "Tuple", "JSON"].includes(base) ? "nested" : "text";
}

// By its values too, since sales_this_year is an amount.
function countsPeriods(name, values) {
  const [least, most] = /year/i.test(name) ? [1000, 2999] : [0, 366];
  return PERIOD.test(name) && values.every((value) => value >= least && value <= most);
}

export function describeColumns({ columns, rows }) {
  return columns.map(({ name, type }, place) => {
    const values = rows.map((row) => row[place]).filter((value) => value !== null);
    const kind = kindOf({ name, type }, values);
    const isNumber = ["integer", "decimal", "float"].includes(kind);
    const isId = isNumber && IDENTIFYING.test(name);
    const isAmount = isNumber && !isId && !(kind === "integer" && countsPeriods(name, values));
    const fractions = kind === "decimal" ? rows.map((row) => PLAIN_NUMBER.exec(row[place])?.[3]?.length ?? 0) : [];
    const longest = fractions.reduce((most, each) => Math.max(most, each), 0);
    // Zeros line the points up, and 9,400.5 is no way to write money.
    const places = longest && longest <= 4 ? Math.max(longest, 2) : 0;
    return { name, type, place, kind, isNumber, isId, isAmount, isTime: ["date", "time", "spelt"].includes(kind), places };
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
  if (value === null) return null;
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
