import { h, newId } from "../dom.js";
import { form } from "./forms.js";
import { icon } from "./icons.js";

export function dialog(title, ...content) {
  const id = newId();
  const close = { "aria-label": "Close", onclick: () => element.close() };
  const element = h(
    "dialog",
    { "aria-labelledby": id, onclose: () => element.remove() },
    h("div.dialog-head", h("h2", { id }, title), h("button.quiet", close, icon("close"))),
    h("div.stack", content),
  );
  document.body.append(element);
  element.showModal();
  return element;
}

/** Stays open, with the reason, if `submit(values, close)` fails. */
export function formDialog(title, fields, label, submit, style) {
  const close = () => element.close();
  const cancel = h("button", { type: "button", onclick: close }, "Cancel");
  const send = async (values) => {
    await submit(values, close);
    close();
  };
  const element = dialog(title, form(fields, label, send, { style, beside: cancel }));
  (element.querySelector("input, select") ?? cancel).focus();
  return element;
}

export const confirmDialog = (title, consequence, label, action) =>
  formDialog(title, [h("p", consequence)], label, action, "destructive");

export function secretDialog(title, secret) {
  const input = h("input.secret", { readonly: true, value: secret, "aria-label": title });
  dialog(title, h("p", "Copy it now. It is shown only this once."), input);
  input.focus();
  input.select();
}
