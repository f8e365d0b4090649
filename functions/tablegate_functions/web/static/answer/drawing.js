// One panel of a plot, drawn by Chart.js.
import "../vendor/chart.js";
import { timeLabeller, timeTicks } from "./calendar.js";
import { element } from "./elements.js";
import { addReadout } from "./readout.js";
import { shortened } from "./values.js";

// Colour is never all that tells two lines or two kinds of point apart.
const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3], [4, 4], [12, 5], [1, 5]];
const MARKERS = ["circle", "rect", "triangle", "rectRot", "crossRot", "star", "cross"];
const MOST_MARKED_POINTS = 40;
const TICK_PIXELS = 100;

// Gives the chart, to be destroyed when its element goes.
export function drawPanel(parent, plotted, series) {
  const measures = [...new Set(series.map((each) => each.column.name))].join(", ");
  const canvas = element("canvas");
  const frame = element("div", { class: "answer-chart" }, canvas);
  parent.append(frame);
  if (plotted.isAcross) {
    frame.style.height = `${plotted.slots.length * (12 + 14 * series.length) + 64 + (series.length > 1 || plotted.split ? 36 : 0) + (plotted.split ? 16 : 0)}px`;
    frame.classList.add("across");
  }
  const colours = coloursIn(frame);
  const { Chart } = globalThis;
  Chart.defaults.font.family = getComputedStyle(frame).fontFamily;
  const [along, up] = plotted.isAcross ? ["y", "x"] : ["x", "y"];
  const chart = new Chart(canvas, {
    type: plotted.kind === "area" ? "line" : plotted.kind,
    data: { labels: isContinuous(plotted) ? undefined : plotted.slots.map((slot) => slot.label), datasets: series.map((each) => datasetOf(plotted, each, colours)) },
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: along,
      locale: "en",
      events: [],
      layout: { padding: { top: 6, right: 8 } },
      scales: { [along]: labelAxis(plotted, colours), [up]: valueAxis(plotted, series, measures, colours) },
      plugins: { tooltip: { enabled: false }, legend: legendOf(plotted, series, colours) },
    },
  });
  addReadout(frame, chart, plotted, series, `${plotted.kind} chart of ${measures} by ${plotted.axisName}`);
  return chart;
}

const isContinuous = (plotted) => plotted.isScale && plotted.kind !== "bar";

// A canvas knows no CSS, so each variable is worked out on an element.
function coloursIn(frame) {
  const probe = frame.appendChild(element("span"));
  const resolve = (name, percent = 100) => {
    probe.style.color = percent < 100 ? `color-mix(in srgb, var(${name}) ${percent}%, transparent)` : `var(${name})`;
    return getComputedStyle(probe).color;
  };
  const series = MARKERS.map((_, look) => ({ solid: resolve(`--series-${look}`), faint: resolve(`--series-${look}`, 18) }));
  const colours = { text: resolve("--text"), muted: resolve("--muted"), line: resolve("--line"), edge: resolve("--edge"), series };
  probe.remove();
  return colours;
}

function datasetOf(plotted, { name, points, look }, colours) {
  const values = points.map((point) => point?.value ?? null);
  const { solid, faint } = colours.series[look];
  const data = isContinuous(plotted) ? values.map((y, place) => ({ x: plotted.slots[place].at, y })) : values;
  const common = { label: shortened(name, 32), data, borderColor: solid, backgroundColor: solid, hoverBackgroundColor: solid };
  // Zero has a sliver, to tell it from a gap.
  if (plotted.kind === "bar") return { ...common, minBarLength: 1, maxBarThickness: 56, categoryPercentage: 0.82, hoverBorderColor: colours.text, hoverBorderWidth: 1.5 };
  const marked = { ...common, pointStyle: MARKERS[look], pointHoverRadius: 5.5, pointBackgroundColor: solid, clip: false };
  if (plotted.kind === "scatter") return { ...marked, borderWidth: 2, pointRadius: points.length > 200 ? 2 : 4 };
  // A value between two gaps has no line to show it.
  const isAlone = (place) => (values[place - 1] ?? null) === null && (values[place + 1] ?? null) === null;
  return {
    ...marked,
    borderWidth: 2,
    borderDash: DASHES[look],
    pointRadius: values.map((_, place) => (values.length <= MOST_MARKED_POINTS || isAlone(place) ? 3 : 0)),
    ...(plotted.kind === "area" && { fill: "origin", backgroundColor: faint }),
  };
}

function axis(name, colours, { ticks, ...rest }) {
  return {
    title: { display: true, text: shortened(name, 34), color: colours.text, font: { weight: 500 } },
    border: { color: colours.edge },
    grid: { color: colours.line },
    ticks: { color: colours.muted, maxRotation: 0, ...ticks },
    ...rest,
  };
}

function valueAxis({ kind, isAcross }, series, name, colours) {
  const precision = series.every((each) => each.column.kind === "integer") ? 0 : undefined;
  return axis(name, colours, {
    type: "linear",
    beginAtZero: kind === "bar" || kind === "area",
    // A long list of bars scrolls, and its scale should be in sight at first.
    position: isAcross ? "top" : "left",
    grid: { color: ({ tick }) => (tick?.value === 0 ? colours.edge : colours.line) },
    ticks: { precision, maxTicksLimit: 7, autoSkipPadding: 14, callback: numberTick },
  });
}

function numberTick(value, place, ticks) {
  const isRound = ticks.every((tick) => Number(tick.value.toPrecision(3)) === tick.value);
  const largest = Math.max(...ticks.map((tick) => Math.abs(tick.value)));
  const notation = largest >= 1e15 || largest < 1e-4 ? "scientific" : isRound && largest >= 1e4 ? "compact" : "standard";
  return value === 0 ? "0" : value.toLocaleString("en", { notation, maximumSignificantDigits: 15 });
}

function labelAxis(plotted, colours) {
  const { x, slots, axisName, isAcross, isScale, kind } = plotted;
  const [grid, times] = [{ display: kind === "scatter", color: colours.line }, slots.map((slot) => slot.at)];
  if (!isContinuous(plotted)) {
    const inWords = isScale && x.isTime && timeLabeller(times);
    function callback(place) {
      return inWords ? inWords(times[place]) : shortened(slots[place].label, isAcross ? Math.floor(this.chart.width / 20) : 18);
    }
    return axis(isAcross ? shortened(axisName, 6 + 4 * slots.length) : axisName, colours, { type: "category", grid, ticks: { callback, autoSkip: !isAcross, autoSkipPadding: 14 } });
  }
  const bounds = kind === "scatter" && !x.isTime ? "ticks" : "data";
  if (!x.isTime) {
    const ticks = { precision: x.kind === "integer" ? 0 : undefined, autoSkipPadding: 14, callback: x.isAmount ? numberTick : String };
    return axis(axisName, colours, { type: "linear", bounds, grid, ticks });
  }
  return axis(axisName, colours, {
    type: "linear",
    bounds,
    grid,
    afterBuildTicks(scale) {
      scale.ticks = times.length ? timeTicks(times, Math.max(scale.chart.width / TICK_PIXELS, 2)).map((value) => ({ value })) : [];
    },
    ticks: { callback: (value, place, ticks) => timeLabeller(ticks.map((tick) => tick.value))(value) },
  });
}

function legendOf({ kind, split, isAcross }, series, colours) {
  return {
    display: series.length > 1 || Boolean(split),
    position: isAcross ? "top" : "bottom",
    title: { display: Boolean(split), text: shortened(split?.name ?? "", 32), color: colours.muted },
    labels: { color: colours.text, usePointStyle: kind !== "bar", boxWidth: kind === "bar" ? 10 : 8, boxHeight: kind === "bar" ? 10 : 8 },
  };
}
