// A job's state in words and as a bar.

import { h } from "../dom.js";
import { number } from "../format.js";

export const KINDS = {
  identify: "Search of a recording",
  import: "Import of people",
  calibrate: "Calibration",
  rebuild: "Rebuild of templates",
};

export const isActive = (job) => ["queued", "running"].includes(job.state);

export function progress(job) {
  const { done, total, unit } = job.progress;
  const amount = total ? `${number(done)} of ${number(total)} ${unit}` : `${number(done)} ${unit}`;
  // With no value, the bar shows work of unknown length.
  const value = total || job.state !== "running" ? done : null;
  const bar = h("progress", { max: total || 1, value, "aria-label": "Progress" });
  return h("div", isActive(job) && bar, h("small", amount));
}

export const tally = (job) =>
  Object.entries(job.counts)
    .map(([outcome, n]) => `${number(n)} ${outcome}`)
    .join(", ");
