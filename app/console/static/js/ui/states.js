// Headings, badges, and the empty, loading and error states.

import { h } from "../dom.js";
import { words } from "../format.js";
import { icon } from "./icons.js";

const TOAST_MS = 5000;
const TONES = {
  good: ["match", "confirmed", "live", "succeeded", "enrolled", "delivered"],
  doubt: ["possible", "connecting", "reconnecting"],
  bad: ["rejected", "failed", "refused", "revoked"],
  busy: ["running"],
};

export const toneOf = (state) =>
  Object.keys(TONES).find((tone) => TONES[tone].includes(state)) ?? "plain";

export const badge = (state, text = words(state)) => h(`span.badge.${toneOf(state)}`, text);

export const heading = (title, about, ...actions) =>
  h(
    "div.heading",
    h("div", h("h1", title), about && h("p.muted", about)),
    h("div.actions", actions),
  );

export const back = (path, title) => h("a.back", { href: `#/${path}` }, `← ${title}`);

export const loading = (text = "Loading…") => h("p.loading", { role: "status" }, text);

export const empty = (picture, title, text, action) =>
  h("div.empty", icon(picture), h("h2", title), text && h("p", text), action);

export function failure(error, retry) {
  const again = retry && h("button", { onclick: retry }, "Try again");
  return h("div", { role: "alert" }, empty("warning", "That did not work", error.message, again));
}

export function toast(text, tone = "plain") {
  const element = h(`p.toast.${tone}`, text);
  document.getElementById("toasts").replaceChildren(element);
  setTimeout(() => element.remove(), tone === "bad" ? 2 * TOAST_MS : TOAST_MS);
}
