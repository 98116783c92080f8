// A clip's tracks against time.

import { fill, h } from "../dom.js";
import { clock, faceTitle } from "../format.js";
import { toneOf } from "../ui/states.js";

/** The least width of a bar, as a share of the clip, so that it can be clicked. */
const NARROWEST = 0.03;

export function timeline(media, faces, { video, seek, onPick }) {
  const length = Math.max(media.duration_s ?? 0, ...faces.map((face) => face.track.end_s), 0.1);
  const lanes = [];
  const bars = new Map();
  for (const face of faces.toSorted((a, b) => a.track.start_s - b.track.start_s)) {
    const { start_s, end_s } = face.track;
    const width = Math.max((end_s - start_s) / length, NARROWEST);
    const left = Math.min(start_s / length, 1 - width);
    const label = `${faceTitle(face)}, ${clock(start_s)} to ${clock(end_s)}`;
    const index = faces.indexOf(face);
    const properties = {
      "aria-label": label,
      title: label,
      style: { left: `${100 * left}%`, width: `${100 * width}%` },
      onclick: () => onPick(index),
    };
    bars.set(index, h(`button.track.${toneOf(face.decision)}`, properties, faceTitle(face)));
    if (!lanes.some((lane) => lane.end < left)) lanes.push({ end: -1, element: h("div.lane") });
    const lane = lanes.find(({ end }) => end < left);
    lane.end = left + width;
    lane.element.append(bars.get(index));
  }

  const [now, playhead] = [h("small", `${clock(0)} / ${clock(length)}`), h("div.playhead")];
  const slider = h("input", {
    type: "range",
    max: length,
    step: "any",
    value: 0,
    "aria-label": "Position in the clip",
    oninput: () => seek(slider.valueAsNumber),
  });
  const play = h(
    "button",
    { onclick: () => (video.paused ? video.play() : video.pause()) },
    "Play",
  );
  video?.addEventListener("play", () => fill(play, "Pause"));
  video?.addEventListener("pause", () => fill(play, "Play"));

  return {
    element: h(
      "div.card.timeline",
      { role: "group", "aria-label": "Tracks" },
      h("div.spread", video && play, now),
      slider,
      h(
        "div.lanes",
        lanes.map((lane) => lane.element),
        playhead,
      ),
    ),
    showTime(seconds) {
      slider.value = seconds;
      slider.ariaValueText = clock(seconds);
      playhead.style.left = `${Math.min((100 * seconds) / length, 100)}%`;
      fill(now, `${clock(seconds)} / ${clock(length)}`);
    },
    select(index) {
      for (const [other, bar] of bars) bar.ariaPressed = String(other === index);
    },
  };
}
