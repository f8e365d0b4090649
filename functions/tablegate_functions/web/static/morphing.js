// Brings the page's [data-live] parts up to date in place, and leaves the focus and typed text as they are.

import { all } from "./dom.js";
import { controlsIn, isEdited } from "./typed.js";
import { Idiomorph } from "./vendor/idiomorph.js";

// Set by a script or by the person, never by the server.
const OWN_ATTRIBUTE = /^(open|tabindex|role|list|aria-(selected|expanded|controls|autocomplete|haspopup|activedescendant))$/;

function beforeNodeMorphed(old, fresh) {
  if (!(old instanceof Element)) return true;
  if (old.matches("[data-field]") && controlsIn(old).some(isEdited)) {
    showNewerValue(old, fresh);
    return false;
  }
  if (old.matches("input, textarea") && old.name === fresh.name) return old.name !== "once" && !isEdited(old);
  return true;
}

function showNewerValue(field, fresh) {
  const [was, now] = [field, fresh].map((each) => each.querySelector("[name^='was.']")?.value);
  const note = fresh.querySelector(".now");
  if (!note || was === now) return;
  note.hidden = false;
  field.querySelector(".now").replaceWith(note.cloneNode(true));
}

function beforeNodeRemoved(node) {
  const note = node.matches?.("[data-field]") && controlsIn(node).some(isEdited) && node.querySelector(".now");
  if (note) Object.assign(note, { hidden: false, textContent: "This column has just been dropped or retyped, so this can't be saved here." });
  return !note && !node.matches?.("[data-own]");
}

const callbacks = {
  beforeNodeMorphed,
  beforeNodeRemoved,
  beforeAttributeUpdated: (name, _, change) => change !== "remove" || !OWN_ATTRIBUTE.test(name),
};

export function morphLiveParts(fresh) {
  for (const part of all("[data-live]")) {
    const next = fresh.getElementById(part.id);
    if (!next) continue;
    const chosen = all("select", part).filter(isEdited).map((select) => [select, select.value]);
    const before = new Map(all("[data-key]", part).map((each) => [each.dataset.key, each.textContent]));
    const own = all(".typed", part).map((each) => each.closest("tr"));
    Idiomorph.morph(part, next, { callbacks });
    for (const [select, value] of chosen) select.value = value;
    for (const each of all("li[data-key], tr[id^=row-]", part)) {
      if (before.get(each.dataset.key) !== each.textContent && !own.includes(each)) each.classList.add("fresh");
    }
  }
}
