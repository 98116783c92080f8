// One job, with its results as they come.

import { get, post, remove } from "../api.js";
import { fill, h } from "../dom.js";
import { clock, count, faceTitle, moment } from "../format.js";
import { go } from "../session.js";
import { calibrationReport } from "../settings/calibration.js";
import { poll } from "../time.js";
import { confirmDialog } from "../ui/dialogs.js";
import { button } from "../ui/forms.js";
import { gauge } from "../ui/gauge.js";
import { row, table } from "../ui/lists.js";
import { back, badge, heading } from "../ui/states.js";
import { isActive, KINDS, progress, tally } from "./progress.js";

const REFRESH_MS = 1000;
const PAGE = 200;

const faceRow = ({ face }) =>
  row(
    `${clock(face.track.start_s)} – ${clock(face.track.end_s)}`,
    faceTitle(face),
    badge(face.decision),
    face.thresholds && face.distance !== null && gauge(face.distance, face.thresholds.distance),
  );

const fileRow = ({ file, subject }) =>
  row(
    file.filename,
    subject?.name,
    badge(file.error ? "refused" : "enrolled"),
    file.error?.detail.replaceAll("`", "") ?? count(file.sample_ids.length, "sample"),
  );

export async function render({ id, signal }) {
  const path = `jobs/${id}`;
  let job = await get(path);
  const [columns, resultRow] =
    job.kind === "identify"
      ? [["Time", "Who", "Decision", "Distance"], faceRow]
      : [["File", "Person", "Outcome", "Detail"], fileRow];
  const [summary, rows] = [h("div.card.stack"), h("tbody")];
  const results = table("Results", columns, rows);
  let wanted = PAGE;
  let last = 0;

  async function show() {
    if (last < job.result_count && rows.children.length < wanted) {
      const { items } = await get(`${path}/results`, { limit: PAGE, cursor: last || null });
      const unseen = items.filter((result) => result.number > last);
      rows.append(...unseen.map(resultRow));
      last = unseen.at(-1)?.number ?? last;
    }
    results.hidden = !last;
    more.hidden = rows.children.length < wanted || last >= job.result_count;
    cancel.hidden = !isActive(job);
    fill(
      summary,
      h("div.spread", h("div.wide", h("strong", tally(job)), progress(job)), badge(job.state)),
      job.error && h("p.notice.bad", job.error.detail),
      job.calibration && calibrationReport(job.calibration),
    );
  }

  const more = button("Show more", () => {
    wanted = rows.children.length + PAGE;
    return show();
  });
  const cancel = button("Cancel job", async () => {
    job = await post(`${path}/cancel`);
    await show();
  });
  const consequence = "Its results are deleted. Its sightings and enrolments stay.";
  const ask = () =>
    confirmDialog("Delete this job?", consequence, "Delete", async () => {
      await remove(path);
      go("jobs");
    });
  await show();
  poll(signal, REFRESH_MS, async () => {
    if (!isActive(job)) return;
    job = await get(path);
    await show();
  });
  return [
    back("jobs", "Jobs"),
    heading(KINDS[job.kind], moment(job.created_at), cancel, button("Delete", ask, "danger")),
    h("div.stack", summary, results, h("div.list-foot", more)),
  ];
}
