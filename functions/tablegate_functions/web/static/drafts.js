// What is typed into a form stays until that form has done its work, whatever page comes between.

import { all, button, make } from "./dom.js";
import { forget, forgetAll, keep, keyFor, recall } from "./kept.js";
import { controlsIn, isEdited, refused } from "./typed.js";

const FORMS = "main form[method=post]";
const seen = new WeakSet();
const isTicked = (control) => control.type === "checkbox" || control.type === "radio";

// The hidden fields that say what the person saw when they typed. Without it, a draft could overwrite something newer.
const basesOf = (control) => control.dataset.basis?.split(" ") ?? [`was.${control.name.replace(/^cell\./, "")}`];

function keyOf(form) {
  const tellsApart = ({ name }) => !/^(csrf|once|version|was\.|digest\.|holds\.)/.test(name);
  const hidden = all("[type=hidden]", form).filter(tellsApart).map(({ value }) => value);
  return keyFor(JSON.stringify([form.getAttribute("action")?.split("#")[0], ...hidden]));
}

const named = (form, name) => all(`[name="${CSS.escape(name)}"]`, form);

function save(form) {
  const edited = controlsIn(form).filter((each) => each.name && each.type !== "file" && isEdited(each));
  const draft = [...new Map(edited.map((each) => [each.name, each])).values()].map((control) => ({
    name: control.name,
    values: named(form, control.name).filter((each) => !isTicked(each) || each.checked).map(({ value }) => value),
    basis: basesOf(control).map((name) => named(form, name)[0]?.value ?? null),
  }));
  if (draft.length) keep(keyOf(form), draft);
  else forget(keyOf(form));
}

// What was typed into a control that the form no longer has is added to `homeless`.
function restore(form, wasRefused, homeless) {
  let differs = false;
  for (const { name, values, basis } of recall(keyOf(form)) ?? []) {
    const controls = named(form, name).filter((each) => each.type !== "hidden");
    if (!wasRefused && !controls.length && values.join("") && values[0] !== "on") differs = homeless.push(values.join(", ")) > 0;
    if (wasRefused) controls.forEach((each) => refused.add(each));
    else for (const control of controls) {
      if (isTicked(control)) control.checked = values.includes(control.value);
      else if (!control.options || [...control.options].some(({ value }) => value === values[0])) control.value = values[0];
    }
    if (wasRefused || !controls.some(isEdited)) continue;
    differs = true;
    for (const [place, value] of [basis ?? []].flat().entries()) {
      if (value !== null) for (const field of named(form, basesOf(controls[0])[place])) field.value = value;
    }
  }
  if (wasRefused) save(form);
  return differs;
}

function offerDiscard(forms, homeless) {
  const discard = () => {
    forms.forEach((form) => forget(keyOf(form)));
    location.assign(document.querySelector("#live")?.dataset.page ?? location.pathname + location.search);
  };
  const toast = make("aside", { class: "toast row", "aria-label": "Typed text" }, "What you had typed is back, and not saved yet.");
  if (homeless.length) toast.append(` This has no field any more: “${homeless.join("”, “")}”.`);
  toast.append(button("Discard it", discard), button("OK", () => toast.remove()));
  document.body.append(toast);
}

export function restoreDrafts(refusedKeys = []) {
  const forms = all(FORMS).filter((form) => !seen.has(form) && seen.add(form));
  const homeless = [];
  const restored = forms.filter((form) => restore(form, refusedKeys.includes(keyOf(form)), homeless));
  if (restored.length) offerDiscard(restored, homeless);
}

// The page that follows a sending tells what came of it. Back tells nothing: the answer may never have arrived.
function settleSent() {
  const sent = JSON.parse(sessionStorage.getItem("sent")) ?? [];
  const isBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  const isUnsent = document.querySelector("main [data-unsent]");
  if (isBack || !isUnsent) sessionStorage.removeItem("sent");
  if (isBack) return [];
  if (isUnsent || document.querySelector("main :is([role=alert], [data-unsaved])")) return sent;
  sent.forEach(forget);
  return [];
}

document.addEventListener("input", ({ target }) => target.form?.matches(FORMS) && save(target.form));

document.addEventListener("submit", ({ target }) => {
  if (target.getAttribute("action") === "/logout") forgetAll();
  if (!target.matches(FORMS)) return;
  sessionStorage.setItem("sent", JSON.stringify([...(JSON.parse(sessionStorage.getItem("sent")) ?? []), keyOf(target)]));
});

document.addEventListener("click", ({ target }) => {
  const form = target.closest("[data-discards]")?.closest("form");
  if (form) forget(keyOf(form));
});

restoreDrafts(settleSent());
