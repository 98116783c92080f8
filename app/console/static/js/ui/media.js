// Shows the operator's own files. Limen reads more formats than any browser does.

import { firstOf, h } from "../dom.js";
import { session } from "../session.js";

const THUMBNAIL_PX = 192;
const MARGIN = 1.35;
/** Limen's times are rounded, and one that falls just short would show the frame before. */
const ROUNDING_S = 0.001;
/** Limen counts from a clip's first frame, and a browser by the recorder's own clock. */
const starts = new WeakMap();

/** An image or a video element, or null if the browser can show neither. */
export async function openMedia(file, signal = session.signal) {
  const src = URL.createObjectURL(file);
  signal.addEventListener("abort", () => URL.revokeObjectURL(src));
  const image = h("img", { src, alt: file.name });
  if ((await firstOf(image, "load", "error")) === "load") return image;
  const video = h("video", { src, playsinline: true, preload: "auto", "aria-label": file.name });
  video.muted = true;
  await firstOf(video, "loadedmetadata", "error");
  if (!video.videoWidth) return null;
  video.currentTime = 0;
  if ((await firstOf(video, "seeked", "error")) === "error") return null;
  const first = globalThis.VideoFrame && new VideoFrame(video);
  starts.set(video, (first?.timestamp ?? 0) / 1e6);
  first?.close();
  return video;
}

export const timeIn = (video) => Math.max(video.currentTime - starts.get(video), 0);

export function seekTo(video, seconds) {
  video.currentTime = starts.get(video) + seconds + ROUNDING_S;
}

export const isVideo = (element) => element instanceof HTMLVideoElement;

export const sizeOf = (element) => ({
  width: element.videoWidth ?? element.naturalWidth,
  height: element.videoHeight ?? element.naturalHeight,
});

/** A square around `box`, which is in the pixels of a picture of `size`. Await one at a time. */
export async function thumbnail(element, size, box, seconds = 0) {
  if (isVideo(element) && !element.error) {
    seekTo(element, seconds);
    await firstOf(element, "seeked", "error");
  }
  const side = box ? Math.max(box.width, box.height) * MARGIN : Math.min(size.width, size.height);
  const { x, y, width, height } = box ?? { x: 0, y: 0, ...size };
  const canvas = h("canvas", { width: THUMBNAIL_PX, height: THUMBNAIL_PX });
  const context = canvas.getContext("2d");
  context.scale(THUMBNAIL_PX / side, THUMBNAIL_PX / side);
  const [left, top] = [x + (width - side) / 2, y + (height - side) / 2];
  context.drawImage(element, -left, -top, size.width, size.height);
  return canvas;
}

/** A frame of the picture's shape, on which `place` lays boxes. */
export function stage(size, ...children) {
  const element = h("div.stage", children);
  element.style.setProperty("--shape", size.width / size.height);
  return element;
}

export function place(element, box, size = { width: 1, height: 1 }) {
  Object.assign(element.style, {
    left: `${(100 * box.x) / size.width}%`,
    top: `${(100 * box.y) / size.height}%`,
    width: `${(100 * box.width) / size.width}%`,
    height: `${(100 * box.height) / size.height}%`,
  });
  return element;
}
