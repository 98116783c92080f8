// Identifies a dropped still or clip, and draws the answer on it.

import { upload } from "../api.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { inGallery } from "../session.js";
import { dropzone, takeDrops } from "../ui/dropzone.js";
import { openMedia, thumbnail } from "../ui/media.js";
import { empty, failure, heading, loading } from "../ui/states.js";
import { verdict } from "./verdict.js";
import { viewer } from "./viewer.js";

/** From a copy of its own, since cropping a clip seeks in it. */
async function drawCrops(file, { media, faces }, cards, signal) {
  const source = await openMedia(file, signal);
  for (const [index, { box, time_s }] of faces.entries()) {
    if (!source || signal.aborted) return;
    fill(cards[index].querySelector(".portrait"), await thumbnail(source, media, box, time_s));
  }
}

function answer(file, shown, reply, signal) {
  const { media, faces } = reply;
  function select(index) {
    view.select(index);
    for (const [other, card] of cards.entries()) card.open = other === index;
    list.scrollTop = cards[index].offsetTop;
  }
  const view = viewer(shown, reply, select, signal);
  const cards = faces.map((face, index) => verdict(face, media, () => view.select(index)));
  const list = h("div.verdicts", cards);
  if (faces.length)
    select(
      Math.max(
        faces.findIndex((face) => face.subject),
        0,
      ),
    );
  else fill(list, empty("try", "No face was found", "Try a larger or sharper picture."));
  drawCrops(file, reply, cards, signal);

  const named = faces.filter((face) => face.subject).length;
  const summary = `${file.name} · ${count(faces.length, "face")}, ${named} named`;
  return [
    !media.complete && h("p.notice.doubt", "Part of this recording could not be read."),
    h("div.answer", h("div.stack", view.element, h("small", { role: "status" }, summary)), list),
  ];
}

export function tryOut(pageSignal, invitation, onAnswer) {
  const result = h("div.stack");
  let attempt = new AbortController();
  pageSignal.addEventListener("abort", () => attempt.abort());

  async function identify([file, ...others]) {
    attempt.abort();
    attempt = new AbortController();
    const { signal } = attempt;
    zone.classList.remove("large");
    if (others.length) return fill(result, failure(new Error("Drop one file at a time.")));
    fill(result, loading(`Searching ${file.name}…`));
    const fields = { files: file, paths: true, source: "console", announce: false };
    try {
      const [shown, reply] = await Promise.all([
        openMedia(file, signal),
        upload(inGallery("identify"), fields, signal),
      ]);
      signal.throwIfAborted();
      fill(result, answer(file, shown, reply, signal));
      onAnswer?.();
    } catch (error) {
      if (!signal.aborted) fill(result, failure(error));
    }
  }

  const hint = "Or click to choose. The search is recorded, but not sent to webhooks or MQTT.";
  const zone = dropzone(invitation, hint, identify, { multiple: false });
  zone.classList.add("large");
  return takeDrops(h("div.stack", zone, result), identify);
}

export const render = ({ signal }) => [
  heading("Try", "See whom Limen names in a picture, and how near it was."),
  tryOut(signal, "Drop a still or a clip"),
];
