// Which columns name a period without being dates, going by their names, their values and the SQL.
const PERIOD = /^(to|toISO)?(year|quarter|month|week|day|hour|yyyymm(dd)?)(\(.*\))?$|[_. ](year|yyyymm)$/i;
const AMOUNT_OF_A_YEAR = /(^|[_. ])(last|this|next|prev|previous|prior|current|per|a)[_ ]year$/i;
// As formatDateTime() and toYYYYMM() give them.
export const SPELT_DAY = /^((?:19|2[0-2])\d\d)-?(0[1-9]|1[0-2])(?:-?(0[1-9]|[12]\d|3[01]))?$/;
const MONTHS_IN_SQL = /toYYYYMM|toMonth|%m/;
const PARTS_OF_A_YEAR = [
  { perYear: 52, named: /week|(^|_)(wk|yw)$/i, made: /to(Year|ISO)?Week\(|%V/i, written: /^((?:19|2[0-2])\d\d)(?:-?W|-|(?=\d\d))([0-4]?\d|5[0-3])$/ },
  { perYear: 4, named: /quarter|(^|_)(qtr|yq)$/i, made: /toQuarter\(|%Q/i, written: /^((?:19|2[0-2])\d\d)[- ]?Q?0?([1-4])$/ },
];

// For weeks or quarters with their year, such as 202507 or 2025-Q3. Some are written just as months are.
export function partOfYear(name, values, sql) {
  const isOpen = !/month|yyyymm/i.test(name) && !MONTHS_IN_SQL.test(sql) && (values.length > 1 || typeof values[0] === "string");
  const fitting = PARTS_OF_A_YEAR.filter(({ written }) => values.length && values.every((each) => written.test(each)));
  return fitting.find(({ named }) => named.test(name)) ?? fitting.find(({ made }) => made.test(name) || (isOpen && made.test(sql)));
}

export function spellsDays(name, values, isText) {
  const isOtherPart = PARTS_OF_A_YEAR.some(({ named }) => named.test(name));
  const isDay = (parts) => parts && (parts[3] || !isOtherPart);
  return values.length > 0 && (isText ? values.every((each) => each.includes("-")) : PERIOD.test(name)) && values.every((each) => isDay(SPELT_DAY.exec(each)));
}

export const namesYears = (name) => PERIOD.test(name) && /^(to|toISO)?year\b|[_. ]year$/i.test(name) && !AMOUNT_OF_A_YEAR.test(name);

// By its values too, since sales_year is an amount.
export function countsPeriods(name, values) {
  const [least, most] = !namesYears(name) ? [0, 366] : /[_ ]year$/i.test(name) ? [1800, 2199] : [1000, 2999];
  return PERIOD.test(name) && !AMOUNT_OF_A_YEAR.test(name) && values.every((value) => value >= least && value <= most);
}

// ROLLUP and CUBE give a row of totals its type's default. That is a true hour, and may be a true week.
export function standsForAll(name, value, sql) {
  if (!/\b(ROLLUP|CUBE|GROUPING\s+SETS)\b/i.test(sql)) return value === 0 && namesYears(name);
  return ["", "1970-01-01", "1970-01-01 00:00:00"].includes(value) || (value === 0 && !/^(to)?(hour|week)\(|^hour$/i.test(name));
}

const CYCLES = [[/dayofweek/i, 1, 7], [/week/i, 1, 52], [/quarter/i, 1, 4], [/day/i, 1, 31], [/month/i, 1, 12], [/hour/i, 0, 23]];

// For distinct numbers that start again on their way, as the weeks 51, 52, 1, 2 do: each one's place, and the reverse.
export function acrossTheTurn(name, numbers) {
  const [, first, last] = CYCLES.find(([named]) => named.test(name)) ?? [];
  const [least, most] = [Math.min(...numbers), Math.max(...numbers)];
  const end = Math.max(last, most);
  const length = end - Math.min(first, least) + 1;
  for (const run of last ? [numbers, numbers.toReversed()] : []) {
    const placeOf = (number) => (number < run[0] ? number + length : number);
    const places = run.map(placeOf);
    const isOneRun = run[0] > least && places.every((place, at) => !at || place > places[at - 1]);
    // Otherwise March and January, in that order, would span a year.
    const isShorter = places.at(-1) - places[0] <= (run.length > 2 ? most - least : 1);
    if (isOneRun && isShorter) return { placeOf, numberAt: (place) => (place > end ? place - length : place) };
  }
}

// Every week or quarter from one to another, each as year * 100 + number. Only some years have a week 0 or 53.
export function partsBetween(positions, perYear) {
  const every = new Set(positions);
  for (let at = positions[0]; at < positions.at(-1); at++) if (at % 100 >= 1 && at % 100 <= perYear) every.add(at);
  return [...every].sort((one, other) => one - other);
}
