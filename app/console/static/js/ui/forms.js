// Fields, forms and buttons that show their own progress and errors.

import { h, newId } from "../dom.js";
import { toast } from "./states.js";

/** With `options`, as [value, text] pairs, it is a select. */
export function field(label, { hint, options, ...properties }) {
  const id = newId();
  const shared = { id, "aria-describedby": hint && `${id}-hint`, ...properties };
  const option = ([value, text]) =>
    h("option", { value: String(value), selected: value === properties.value }, text);
  const control = options
    ? h("select", { ...shared, value: null }, options.map(option))
    : h("input", { autocomplete: "off", ...shared });
  const note = hint && h("small", { id: `${id}-hint` }, hint);
  return h("div.field", h("label", { for: id }, label), control, note);
}

export const checkbox = (label, name, checked) =>
  h("label.checkbox", h("input", { type: "checkbox", name, checked }), label);

/** Text is trimmed, and an empty field is null. */
export function valuesOf(container) {
  const read = (control) => {
    if (control.type === "checkbox") return control.checked;
    if (control.type === "file") return [...control.files];
    const text = control.value.trim();
    if (!text) return null;
    return control.type === "number" ? Number(text) : text;
  };
  const controls = [...container.querySelectorAll("[name]")];
  return Object.fromEntries(controls.map((control) => [control.name, read(control)]));
}

/** Not `disabled`, which would take the keyboard's focus away. */
async function whileBusy(control, work, report) {
  if (control.ariaDisabled) return;
  control.ariaDisabled = "true";
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") report(error.message);
  } finally {
    control.ariaDisabled = null;
  }
}

export function button(label, action, style = "plain", properties = {}) {
  const onclick = (event) => {
    // The second half of a double click may land on a button that has only just appeared.
    if (event.detail < 2) whileBusy(element, action, (message) => toast(message, "bad"));
  };
  const element = h(`button.${style}`, { type: "button", onclick, ...properties }, label);
  return element;
}

export function form(fields, label, submit, { style = "primary", beside } = {}) {
  const problem = h("p.notice.bad", { role: "alert" });
  const send = h(`button.${style}`, { type: "submit" }, label);
  const onsubmit = (event) => {
    event.preventDefault();
    problem.replaceChildren();
    whileBusy(
      send,
      () => submit(valuesOf(element)),
      (message) => problem.append(message),
    );
  };
  const element = h("form.stack", { onsubmit }, fields, problem, h("div.actions", send, beside));
  return element;
}

/** A row of fields that narrow a list. On a phone it starts folded. */
export function filterBar(properties, ...fields) {
  const open = matchMedia("(width >= 50rem)").matches;
  const row = h("div.filters", { role: "search", ...properties }, fields);
  return h("details.narrowing", { open }, h("summary", "Filters"), row);
}
