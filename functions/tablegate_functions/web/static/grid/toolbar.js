// The controls round the grid: the filter's menu, and the ticked rows.

import { all, make } from "../dom.js";
import { zone } from "../times.js";

const ticks = () => all("#grid [name=ids]");

export function showTicked() {
  const [count, label, every] = [ticks().filter((each) => each.checked).length, ...["[data-chosen]", "[data-all]"].map((each) => document.querySelector(each))];
  if (label) label.textContent = count === 1 ? "1 row is ticked" : `${count} rows are ticked`;
  if (every) Object.assign(every, { checked: count === ticks().length, indeterminate: count > 0 && count < ticks().length });
}

function suggestValues() {
  const option = document.getElementById("filter-column")?.selectedOptions[0];
  const input = document.getElementById("filter-value");
  if (document.getElementById(option?.dataset.list)) input.setAttribute("list", option.dataset.list);
  else input?.removeAttribute("list");
}

document.addEventListener("change", ({ target }) => {
  if ("all" in target.dataset) for (const each of ticks()) each.checked = target.checked;
  showTicked();
  suggestValues();
});

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-filters]");
  if (!opener) return;
  opener.closest("[popover]").hidePopover();
  document.getElementById("filter").open = true;
  document.getElementById("filter-column").value = opener.dataset.filters;
  suggestValues();
  document.getElementById("filter-value").focus();
});

// The address holds the zone, so that it shows the same rows to whoever it is sent to.
document.addEventListener("submit", ({ target: form }) => {
  const isZoned = form.querySelector("#filter-column [data-zoned]:checked");
  if (isZoned && !form.elements.zone) form.append(make("input", { type: "hidden", name: "zone", value: zone }));
});

document.addEventListener("keydown", (event) => {
  const [menu, step] = [event.target.closest(".actions"), { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  if (!menu || !step) return;
  event.preventDefault();
  const items = all("a, button", menu);
  items.at((items.indexOf(event.target) + step) % items.length).focus();
});

suggestValues();
