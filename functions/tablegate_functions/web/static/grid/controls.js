// The control for each column type. Each has an `element`, and `read` gives its text, or null while that is unfinished.

import { among, fromServer, offerChoices } from "../choosing.js";
import { all, make } from "../dom.js";

const KEYBOARDS = { email: "email", url: "url", phone: "tel", rating: "decimal", progress: "decimal" };
const HINTS = { date: "2025-01-31", relation: "Type a name", colour: "#1a73e8", rating: "0 to 5", progress: "0 to 100" };
const ASKED_OF_SERVER = ["relation", "person", "file", "agent"];

function field(tag, heading, text, attributes) {
  const { look: type, label } = heading.dataset;
  const element = make(tag, { "aria-label": label, autocomplete: "off", placeholder: HINTS[type] ?? "", ...attributes });
  element.value = text;
  const start = () => {
    element.focus({ preventScroll: true });
    if (element.type !== "date") element.setSelectionRange(type === "text" ? text.length : 0, text.length);
  };
  return { element, start, read: () => (element.validity.badInput && !element.reportValidity() ? null : element.value) };
}

function choice(heading, text, picked) {
  const { slot, options } = heading.dataset;
  const control = field("input", heading, text);
  const find = options ? among(JSON.parse(options)) : fromServer(`${location.pathname}/choices/${slot}`);
  const made = { ...control, start: () => {
    control.start();
    made.end = offerChoices(control.element, find, picked);
  } };
  return made;
}

function ticks(heading, words) {
  const tick = (word) => Object.assign(make("input", { type: "checkbox", value: word }), { checked: words.includes(word) });
  const labels = JSON.parse(heading.dataset.options).map((word) => make("label", { class: "tick" }, tick(word), word));
  const element = make("div", { class: "ticks", role: "group", "aria-label": heading.dataset.label, tabindex: "-1" }, ...labels);
  const boxes = all("input", element);
  const seek = (letter, from = -1) =>
    [...boxes.slice(from + 1), ...boxes].find(({ value }) => value.toLowerCase().startsWith(letter.toLowerCase()))?.focus();
  element.addEventListener("keydown", (event) => {
    const [at, step] = [boxes.indexOf(event.target), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    if (step) event.preventDefault();
    if (step) boxes.at((at + step) % boxes.length).focus();
    else if (/^\S$/u.test(event.key)) seek(event.key, at);
  });
  const ticked = () => boxes.filter((each) => each.checked).map(({ value }) => value);
  const start = (key) => {
    boxes[0].focus({ preventScroll: true });
    if (key) seek(key);
  };
  // In the order that the cell had, so that ticking nothing is no change.
  return { element, start, read: () => [...new Set([...words.filter((word) => ticked().includes(word)), ...ticked()])] };
}

function colour(heading, text) {
  const control = field("input", heading, text);
  const picker = make("input", { type: "color", "aria-label": "Pick a colour", tabindex: "-1" });
  if (/^#[0-9a-f]{6}$/i.test(text)) picker.value = text;
  picker.addEventListener("input", () => (control.element.value = picker.value));
  return { ...control, element: make("div", { class: "beside" }, control.element, picker) };
}

// `picked` follows a click on a choice. A date that `isTyped` stays text, since a date field would bend 31/01 to its own order.
export function controlFor(heading, text, isTyped, picked) {
  const { look: type, options } = heading.dataset;
  if (type === "multi_select") return ticks(heading, Array.isArray(text) ? text : text.split(", "));
  if (options || ASKED_OF_SERVER.includes(type)) return choice(heading, text, picked);
  if (type === "colour") return colour(heading, text);
  if (type === "text") return field("textarea", heading, text, { rows: 1 });
  if (type === "date" && !isTyped && /^(\d{4}-\d\d-\d\d)?$/.test(text)) return field("input", heading, text, { type: "date", min: "1900-01-01", max: "2299-12-31" });
  return field("input", heading, text, { inputmode: KEYBOARDS[type] ?? "text" });
}
