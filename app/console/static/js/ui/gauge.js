import { h } from "../dom.js";

/** Where a distance lies against the threshold. The stretch that passes is shaded. */
export function gauge(distance, threshold, farthest = distance) {
  const end = Math.max(farthest * 1.08, threshold * 1.5, 0.01);
  const at = (value) => `${(100 * Math.max(value, 0)) / end}%`;
  const label = `Distance ${distance.toFixed(3)}, threshold ${threshold.toFixed(3)}`;
  return h(
    "span.gauge",
    { role: "img", "aria-label": label, title: label },
    h("span.passing", { style: { width: at(threshold) } }),
    h(distance <= threshold ? "span.dot.within" : "span.dot", { style: { left: at(distance) } }),
  );
}
