import { request } from "./api.js";
import { fill, h } from "./dom.js";
import { go, session } from "./session.js";
import { brand } from "./shell.js";
import { field, form } from "./ui/forms.js";

async function submit({ key }) {
  // Nothing else fits in a header, and fetch would report it as a network failure.
  if (!/^[\x20-\xff]+$/.test(key)) throw new Error("That is not a key. Copy it again.");
  session.me = await (await request("GET", "me", { key })).json();
  session.key = key;
  go();
}

export function signIn(app) {
  const key = field("Key", {
    name: "key",
    type: "password",
    required: true,
    autocomplete: "current-password",
    hint: "Limen shows the admin key at first start, and keeps it in admin.key in its data folder.",
  });
  document.title = "Sign in · Limen";
  const card = h("div.card.stack", h("h1", "Sign in"), form([key], "Sign in", submit));
  fill(app, h("main.sign-in", brand(), card));
  app.querySelector("input").focus();
}
