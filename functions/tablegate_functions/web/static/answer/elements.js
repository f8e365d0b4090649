// Making elements. A string among the children is always text.
import { make } from "../dom.js";

// It takes `onclick`, and leaves out each attribute and child that is false, so that they can have conditions.
export function element(tag, { onclick, ...attributes } = {}, ...children) {
  const given = Object.entries(attributes).filter(([, value]) => value !== false);
  const made = make(tag, Object.fromEntries(given), ...children.filter(Boolean));
  if (onclick) made.addEventListener("click", onclick);
  return made;
}

export const problemNotice = ({ message, remedy }) =>
  element("p", { class: "notice bad", role: "alert" }, element("strong", {}, message), " ", remedy);
