// What every signed-in page gains with JavaScript. Every form and link works without it.

import "./choosing.js";
import "./live.js";
import "./uploading.js";
import { all } from "./dom.js";
import { showLocalTimes } from "./times.js";

document.addEventListener("click", async ({ target }) => {
  for (const menu of all(".menu[open]")) if (!menu.contains(target) && !target.closest("[data-filters]")) menu.open = false;
  const copier = target.closest("[data-copies]");
  if (!copier) return;
  await navigator.clipboard.writeText(copier.previousElementSibling.textContent);
  copier.textContent = "Copied";
});

document.addEventListener("keydown", ({ key }) => {
  const menu = key === "Escape" && document.querySelector(".menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

showLocalTimes(document);
document.querySelector("[data-goes-on]")?.requestSubmit();
