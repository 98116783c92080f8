// One face's decision, and where each candidate lies against the threshold.

import { h } from "../dom.js";
import { clock, faceTitle, percent, words } from "../format.js";
import { gauge } from "../ui/gauge.js";
import { icon } from "../ui/icons.js";
import { badge } from "../ui/states.js";

const MEANINGS = {
  match: "Near enough, and clear of the runner-up.",
  possible: "Near the threshold, or too close to call. It waits in Review.",
  unknown: "Nobody in the gallery is near enough.",
};

function candidates({ candidates: nearest, thresholds, confidence }) {
  const farthest = Math.max(...nearest.map((candidate) => candidate.distance));
  const line = ({ subject, distance }) =>
    h(
      "li",
      h("span", { dir: "auto" }, subject.name),
      gauge(distance, thresholds.distance, farthest),
      h("span.figure", distance.toFixed(2)),
    );
  return [
    h("ul.candidates", { "aria-label": "Candidates" }, nearest.map(line)),
    h(
      "small",
      `A match needs a distance of at most ${thresholds.distance.toFixed(2)} (shaded) and a ` +
        `confidence of ${percent(thresholds.confidence)}. This face has ${percent(confidence)}.`,
    ),
  ];
}

export function verdict(face, media, onOpen) {
  const { start_s, end_s } = face.track;
  const span = media.kind === "video" && `${clock(start_s)} – ${clock(end_s)}`;
  const summary = h(
    "summary",
    { onclick: onOpen },
    h("span.portrait", icon("people")),
    h("span", h("strong", faceTitle(face)), h("small", span || `Quality ${percent(face.quality)}`)),
    badge(face.decision),
  );
  const meaning = MEANINGS[face.decision] ?? `${words(face.reason)}.`;
  const compared = face.candidates.length > 0 && face.thresholds;
  const body = h("div.stack", h("p", meaning), compared && candidates(face));
  return h("details.card.verdict", { name: "verdict" }, summary, body);
}
