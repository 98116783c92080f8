// What surrounds every page: the gallery, the navigation and who is signed in.

import { signOut } from "./api.js";
import { fill, h } from "./dom.js";
import { PAGES } from "./pages.js";
import { go, openGallery, session } from "./session.js";
import { icon } from "./ui/icons.js";

export const brand = () =>
  h("span.brand", h("img", { src: "console/icon.svg", alt: "", width: 28, height: 28 }), "Limen");

function galleryChoice() {
  const onchange = (event) => {
    openGallery(event.target.value);
    go(location.hash.split("/")[1]);
  };
  const options = session.galleries.map(({ name }) =>
    h("option", { selected: name === session.gallery }, name),
  );
  return h("label.gallery-choice", h("span", "Gallery"), h("select", { onchange }, options));
}

function navigation(current) {
  const link = ([name, page]) =>
    h(
      "a",
      { href: `#/${name}`, "aria-current": page === current && "page" },
      icon(name),
      page.title,
    );
  const listed = Object.entries(PAGES).filter(([, page]) => !page.unlisted && page.allowed());
  return h("nav", { "aria-label": "Pages" }, listed.map(link));
}

/** Returns the element for the page's content. */
export function shell(app, page) {
  const main = h("main", { tabindex: -1 });
  const account = h(
    "div.account",
    h("span", h("strong", session.me.name), h("small", `Role: ${session.me.role}`)),
    h(
      "button.quiet",
      { "aria-label": "Sign out", title: "Sign out", onclick: signOut },
      icon("out"),
    ),
  );
  const bar = h(
    "header.bar",
    brand(),
    session.gallery && [galleryChoice(), navigation(page)],
    account,
  );
  fill(app, h("div.shell", bar, main));
  return main;
}
