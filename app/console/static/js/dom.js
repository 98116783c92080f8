// Builds elements. Strings only ever become text nodes or attribute values.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("a.card.wide", { href }, "text", child)`; the properties may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== null && value !== undefined) {
      element.setAttribute(name, value);
    }
  }
  return fill(element, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

let ids = 0;
export const newId = () => `id-${++ids}`;

/** Resolves with the name of whichever event comes first. */
export const firstOf = (target, ...names) =>
  new Promise((resolve) => {
    for (const name of names) target.addEventListener(name, () => resolve(name), { once: true });
  });
