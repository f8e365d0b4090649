// Finding and making elements.

export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// A live update leaves alone what has this mark and an id that the server's page lacks.
export const makeOwn = (tag, id, attributes, ...children) => make(tag, { id, "data-own": "", ...attributes }, ...children);

export function button(label, action, style = "") {
  const element = make("button", { type: "button", class: style }, label);
  element.addEventListener("click", action);
  return element;
}
