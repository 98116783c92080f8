import { download, getAll } from "../api.js";
import { h } from "../dom.js";
import { instant, moment } from "../format.js";
import { runsSite } from "../session.js";
import { dialog } from "../ui/dialogs.js";
import { button, field, filterBar, valuesOf } from "../ui/forms.js";
import { pagedTable, row } from "../ui/lists.js";
import { badge, empty } from "../ui/states.js";

export async function render() {
  const [keys, cameras] = await Promise.all([runsSite() ? getAll("keys") : [], getAll("cameras")]);
  const names = new Map([
    ["admin", "Admin key"],
    ["limen", "Limen itself"],
    ...keys.map(({ id, name }) => [id, name]),
    ...cameras.map(({ id, name }) => [id, `Camera ${name}`]),
  ]);
  const filters = filterBar(
    { onchange: () => list.reload() },
    field("By", { name: "key_id", options: [["", "Any"], ...names] }),
    field("Action", { name: "action", type: "search", placeholder: "identify, enrol…" }),
    field("From", { name: "since", type: "datetime-local" }),
    field("Until", { name: "until", type: "datetime-local" }),
    button("Export", () => download("audit.csv", "audit.csv", query())),
  );
  const query = () => {
    const { since, until, ...equal } = valuesOf(filters);
    return { ...equal, since: instant(since), until: instant(until) };
  };
  const entryRow = (entry) =>
    row(
      h("span.figure", moment(entry.at)),
      names.get(entry.key_id) ?? entry.key_id,
      h("code", entry.action),
      entry.gallery,
      badge(entry.outcome),
      button("Details", () => dialog("Entry", h("pre", JSON.stringify(entry, null, 2))), "quiet"),
    );
  const columns = ["When", "By", "Action", "Gallery", "Outcome", "Entry"];
  const list = pagedTable("Audit log", columns, {
    path: "audit",
    query,
    item: entryRow,
    none: () => empty("file", "No entry fits"),
  });
  return h("div", filters, list.element);
}
