import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { moment } from "../format.js";
import { may, session } from "../session.js";
import { poll } from "../time.js";
import { button } from "../ui/forms.js";
import { pagedTable, row } from "../ui/lists.js";
import { badge, empty, heading } from "../ui/states.js";
import { KINDS, progress, tally } from "./progress.js";
import { importDialog, recordingDialog } from "./starting.js";

const REFRESH_MS = 1000;
const PAGE = 50;

export function render({ signal }) {
  const query = { gallery: session.gallery };
  const updaters = new Map();

  function jobRow(job) {
    const [state, amount, outcome] = [h("div"), h("div"), h("div")];
    const update = (latest) => {
      fill(state, badge(latest.state));
      fill(amount, progress(latest));
      fill(outcome, latest.error?.detail ?? tally(latest));
    };
    update(job);
    updaters.set(job.id, update);
    const link = h("a", { href: `#/jobs/${job.id}` }, KINDS[job.kind]);
    return row([link, h("small", moment(job.created_at))], state, amount, outcome);
  }

  const list = pagedTable("Jobs", ["Job", "State", "Progress", "Outcome"], {
    path: "jobs",
    query: () => query,
    limit: PAGE,
    item: jobRow,
    none: () => empty("jobs", "No jobs yet", "Long recordings and imports run here."),
  });
  poll(signal, REFRESH_MS, async () => {
    await list.ready;
    const { items } = await get("jobs", { ...query, limit: Math.min(updaters.size + PAGE, 1000) });
    const firstKnown = items.findIndex((job) => updaters.has(job.id));
    for (const job of items) updaters.get(job.id)?.(job);
    const fresh = firstKnown < 0 ? items : items.slice(0, firstKnown);
    for (const job of fresh.toReversed()) list.prepend(jobRow(job));
  });
  return [
    heading(
      "Jobs",
      "Work that goes on after you close this page.",
      may("enrol") && button("Import a ZIP", () => importDialog()),
      may("identify") && button("Search a recording", recordingDialog, "primary"),
    ),
    list.element,
  ];
}
