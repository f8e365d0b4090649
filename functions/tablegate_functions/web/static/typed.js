// Which of a form's controls hold something that the person typed.

import { all } from "./dom.js";

// A refused form comes back with what was typed as its defaults.
export const refused = new WeakSet();

export const controlsIn = (root) => all("input:not([type=hidden]), select, textarea", root);

export function isEdited(control) {
  if (refused.has(control)) return true;
  if (control.type === "checkbox" || control.type === "radio") return control.checked !== control.defaultChecked;
  if (control.options) return control.selectedIndex !== Math.max([...control.options].findIndex((each) => each.defaultSelected), 0);
  return control.value !== control.defaultValue.replace(/\r\n?/g, "\n");
}
