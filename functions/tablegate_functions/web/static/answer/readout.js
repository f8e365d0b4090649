// A chart's exact values, for the pointer and the keyboard alike. They are text, which a screen reader can say.
import { element } from "./elements.js";

export function addReadout(frame, chart, { slots, kind, isAcross, x, split }, series, description) {
  const readout = element("div", { class: "answer-readout" });
  const spoken = element("div", { "aria-live": "polite" }, readout);
  const { canvas } = chart;
  frame.append(spoken);
  Object.assign(canvas, { tabIndex: 0, role: "application", ariaRoleDescription: "chart" });
  canvas.ariaLabel = `${description[0].toUpperCase()}${description.slice(1)}. The arrow keys read its values.`;
  let current = null;

  const marksAt = (place) =>
    series.flatMap(({ points }, datasetIndex) => ((points[place]?.value ?? null) === null ? [] : [{ datasetIndex, index: place }]));
  const pointOf = ({ datasetIndex, index }) => chart.getDatasetMeta(datasetIndex).data[index];

  function show(place) {
    if (place === current || !chart.canvas) return;
    current = place;
    readout.hidden = place === null;
    chart.setActiveElements(place === null ? [] : marksAt(place));
    chart.draw();
    if (place === null) return;
    const lines = series
      .filter(({ points }) => kind !== "scatter" || points[place] || series.length === 1)
      .map(({ name, column, points, look }) => {
        const label = element("span", {}, split && kind === "scatter" ? `${name} · ${column.name}` : name);
        return element("p", {}, element("span", { class: `answer-key look-${look}` }), label, " ", element("b", {}, points[place]?.text ?? "no value"));
      });
    const heading = x.isNumber ? `${x.name} ${slots[place].label}` : slots[place].label;
    readout.replaceChildren(element("strong", {}, heading), " ", ...lines.flatMap((line) => [line, " "]));
    moveTo(place);
  }

  function moveTo(place) {
    const [mark] = marksAt(place);
    const { left, right, top } = chart.chartArea;
    const own = pointOf(mark ?? { datasetIndex: 0, index: place });
    const [atX, atY] = mark ? [own.x, own.y] : isAcross ? [left, own.y] : [own.x, top];
    const within = (start, size, room) => `${Math.max(Math.min(start, room - size), 0)}px`;
    const [width, height] = [readout.offsetWidth, readout.offsetHeight];
    readout.style.left = within(atX + 12 + width > right ? atX - 12 - width : atX + 12, width, frame.clientWidth);
    readout.style.top = within(atY - height / 2, height, frame.clientHeight);
  }

  function nearest({ offsetX, offsetY }) {
    const distance = (place) => {
      if (kind === "scatter") return Math.min(...marksAt(place).map(pointOf).map((each) => Math.hypot(each.x - offsetX, each.y - offsetY)));
      const along = chart.scales[isAcross ? "y" : "x"];
      return Math.abs(along.getPixelForValue(along.type === "linear" ? slots[place].at : place) - (isAcross ? offsetY : offsetX));
    };
    const distances = slots.map((_, place) => distance(place));
    return slots.length ? distances.reduce((best, each, place) => (each < distances[best] ? place : best), 0) : null;
  }

  readout.hidden = true;
  for (const name of ["pointermove", "pointerdown"]) canvas.addEventListener(name, (event) => show(nearest(event)));
  canvas.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && show(null));
  canvas.addEventListener("focus", () => show(current ?? (slots.length ? 0 : null)));
  canvas.addEventListener("blur", () => show(null));
  canvas.addEventListener("keydown", (event) => {
    const [back, on] = [(current ?? 1) - 1, (current ?? -1) + 1];
    const next = { ArrowLeft: back, ArrowUp: back, ArrowRight: on, ArrowDown: on, Home: 0, End: slots.length - 1 }[event.key];
    if (event.key === "Escape") show(null);
    if (next === undefined || !slots.length) return;
    event.preventDefault();
    show(Math.min(Math.max(next, 0), slots.length - 1));
    readout.scrollIntoView({ block: "nearest" });
  });
}
