// What the settings' sections share.

import { patch } from "../api.js";
import { h } from "../dom.js";
import { go, inGallery } from "../session.js";
import { toast } from "../ui/states.js";

export const section = (title, about, ...content) =>
  h("section.card.setting", h("div", h("h2", title), h("p.muted", about)), h("div.stack", content));

export const toolbar = (about, action) => h("div.spread", h("p.muted", about), action);

export async function saveGallery(changes) {
  await patch(inGallery(), changes);
  toast("Saved.");
  go();
}
