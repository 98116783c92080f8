// Stored faces. They need the key, so each is fetched, once it comes near the screen.

import { blob } from "../api.js";
import { h } from "../dom.js";
import { inGallery } from "../session.js";
import { icon } from "./icons.js";

/** Browsers open six connections to a host: leave some for the page's other requests. */
const AT_ONCE = 4;
const paths = new WeakMap();
const waiting = [];
let running = 0;

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (!isIntersecting) continue;
      watcher.unobserve(target);
      waiting.push(target);
    }
    while (running < AT_ONCE && waiting.length) drain();
  },
  { rootMargin: "200px" },
);

async function drain() {
  running++;
  while (waiting.length) {
    const frame = waiting.shift();
    if (!frame.isConnected) continue;
    const image = await fetchImage(paths.get(frame), "").catch(() => icon("people"));
    frame.replaceChildren(image);
  }
  running--;
}

export async function fetchImage(path, alt) {
  const image = h("img", { alt, src: URL.createObjectURL(await blob(path)) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  return image;
}

export function portrait(path) {
  const frame = h("span.portrait", !path && icon("people"));
  if (path) {
    paths.set(frame, path);
    watcher.observe(frame);
  }
  return frame;
}

export const samplePortrait = (subjectId, sampleId) =>
  portrait(sampleId && inGallery("subjects", subjectId, "samples", sampleId, "image"));
