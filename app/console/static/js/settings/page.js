import { h } from "../dom.js";
import { may, runsSite, session } from "../session.js";
import { heading } from "../ui/states.js";

const SECTIONS = {
  matching: { title: "Matching", allowed: may, load: () => import("./matching.js") },
  retention: { title: "Retention", allowed: may, load: () => import("./retention.js") },
  galleries: { title: "Galleries", allowed: may, load: () => import("./galleries.js") },
  keys: { title: "Keys", allowed: runsSite, load: () => import("./keys.js") },
  webhooks: { title: "Webhooks", allowed: runsSite, load: () => import("./webhooks.js") },
  audit: { title: "Audit log", allowed: may, load: () => import("./audit.js") },
};

export async function render({ id, signal }) {
  const offered = Object.entries(SECTIONS).filter(([, section]) => section.allowed());
  const [, current] = offered.find(([name]) => name === id) ?? offered[0];
  const tab = ([name, section]) =>
    h(
      "a",
      { href: `#/settings/${name}`, "aria-current": section === current && "page" },
      section.title,
    );
  const content = await (await current.load()).render({ signal });
  return [
    heading("Settings", `For the gallery ${session.gallery}, and for the service.`),
    h("nav.tabs", { "aria-label": "Settings" }, offered.map(tab)),
    h("div.stack", content),
  ];
}
