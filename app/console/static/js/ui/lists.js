// The API's paged lists, as grids or tables.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { button } from "./forms.js";
import { failure, loading } from "./states.js";

export const row = (...cells) =>
  h(
    "tr",
    cells.map((cell) => h("td", cell)),
  );

export function table(label, columns, body) {
  const head = h(
    "thead",
    h(
      "tr",
      columns.map((title) => h("th", { scope: "col" }, title)),
    ),
  );
  const region = { tabindex: 0, role: "region", "aria-label": label };
  return h("div.table", region, h("table", head, body));
}

/** `item` draws one entry into `into`, which is `frame` or lies within it. */
export function pagedList({
  path,
  query = () => ({}),
  limit = 48,
  into,
  frame = into,
  item,
  none,
}) {
  const foot = h("div.list-foot");
  let round = 0;

  async function load(cursor) {
    const mine = ++round;
    try {
      const page = await get(path, { ...query(), limit, cursor });
      if (mine !== round) return;
      if (!cursor) into.replaceChildren();
      const added = page.items.map(item).filter(Boolean);
      into.append(...added);
      if (cursor) added[0]?.querySelector("a")?.focus();
      frame.hidden = !into.children.length;
      fill(foot, page.next ? button("Show more", () => load(page.next)) : frame.hidden && none());
    } catch (error) {
      if (mine !== round) return;
      if (!cursor) frame.hidden = true;
      fill(
        foot,
        failure(error, () => load(cursor)),
      );
    }
  }

  function prepend(element) {
    if (frame.hidden) fill(foot);
    frame.hidden = false;
    into.prepend(element);
  }

  frame.hidden = true;
  fill(foot, loading());
  return { element: h("div", frame, foot), ready: load(), reload: () => load(), prepend };
}

export function pagedTable(label, columns, options) {
  const into = h("tbody");
  return pagedList({ into, frame: table(label, columns, into), ...options });
}
