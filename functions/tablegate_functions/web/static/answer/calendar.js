// Steps of time: which periods a series lacks, and where an axis has its ticks.
const [SECOND, MINUTE, HOUR, DAY] = [1e3, 6e4, 36e5, 864e5];
const MONDAY = 4 * DAY;
const MOST_POSITIONS = 3000;
const MOST_SLOTS_A_NUMBER = 20;

const monthOf = (time) => new Date(time).getUTCFullYear() * 12 + new Date(time).getUTCMonth();
const startOfMonth = (month) => Date.UTC(Math.floor(month / 12), month % 12);
const areMonths = (times) => times.every((time) => startOfMonth(monthOf(time)) === time);

const stepsOf = (counts) => counts.slice(1).map((count, place) => count - counts[place]);
const divisor = (one, other) => (other ? divisor(other, one % other) : one);

function filled(counts, step, most = MOST_POSITIONS) {
  const length = (counts.at(-1) - counts[0]) / step + 1;
  return counts.length < 2 || length > most ? counts : Array.from({ length }, (_, place) => counts[0] + place * step);
}

// These two take sorted, distinct positions. Periods follow one another, however few of them have a row.
export const withMissingPeriods = (counts) => filled(counts, stepsOf(counts).reduce(divisor, 0));

// Other positions get those that are missing if most are one step apart. Scattered ones stay as they are.
export function withMissing(positions, isTime) {
  // A month's last day is the day before a month's first.
  const shift = isTime ? [0, DAY].find((each) => areMonths(positions.map((time) => time + each))) : undefined;
  if (shift !== undefined) {
    const months = positions.map((time) => monthOf(time + shift));
    const common = stepsOf(months).reduce(divisor, 0);
    const step = common % 12 ? [6, 3, 1].find((each) => common % each === 0) : common;
    return filled(months, step).map((month) => startOfMonth(month) - shift);
  }
  const steps = stepsOf(positions);
  const step = steps.reduce((least, each) => Math.min(least, each), Infinity);
  const isRegular = steps.every((each) => each % step === 0) && steps.filter((each) => each === step).length * 2 >= steps.length;
  return isRegular ? filled(positions, step, isTime ? MOST_POSITIONS : Math.min(positions.length * MOST_SLOTS_A_NUMBER, MOST_POSITIONS)) : positions;
}

const SHORT_STEPS = [1, 5, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]).sort((one, other) => one - other);
const STEPS = [...SHORT_STEPS, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 14 * DAY];
const MONTH_STEPS = [1, 2, 3, 6, 12, 24, 60, 120, 300, 600, 1200, 2400];

function multiples(first, last, step, origin = 0) {
  const start = Math.ceil((first - origin) / step) * step + origin;
  return Array.from({ length: Math.max(Math.floor((last - start) / step) + 1, 0) }, (_, place) => start + place * step);
}

// At most `most` round times, none finer than the data.
export function timeTicks(times, most) {
  const [first, last] = [times[0], times.at(-1)];
  const finest = areMonths(times) ? Infinity : times.every((time) => time % DAY === 0) ? DAY : 0;
  const step = STEPS.find((each) => each >= finest && (last - first) / each < most);
  const months = MONTH_STEPS.find((each) => (monthOf(last) - monthOf(first)) / each < most) ?? MONTH_STEPS.at(-1);
  const ticks = step
    ? multiples(first, last, step, step >= 7 * DAY ? MONDAY : 0)
    : multiples(monthOf(first), monthOf(last), months).map(startOfMonth).filter((time) => time >= first);
  return ticks.length > 1 ? ticks : [...new Set([first, last])];
}

// Words a time with as much as tells these apart.
export function timeLabeller(times) {
  const day = { day: "numeric", month: "short" };
  const clock = { hour: "2-digit", minute: "2-digit", ...(times.some((time) => time % MINUTE) && { second: "2-digit" }) };
  let parts = times.every((time) => time % DAY === 0) ? { ...day, year: "numeric" } : { ...day, ...clock };
  if (areMonths(times)) parts = { year: "numeric", ...(times.some((time) => monthOf(time) % 12) && { month: "short" }) };
  return new Intl.DateTimeFormat("en-GB", { ...parts, timeZone: "UTC" }).format;
}
