// The picture with its boxes. For a clip, they follow the tracks as it plays.

import { h } from "../dom.js";
import { faceTitle } from "../format.js";
import { isVideo, place, seekTo, stage, timeIn } from "../ui/media.js";
import { toneOf } from "../ui/states.js";
import { timeline } from "./timeline.js";

/** A box stays this long after its face was last seen, to bridge frames that were not searched. */
const LINGER_S = 0.25;

function boxAt({ path }, seconds) {
  const next = path.findIndex((point) => point.time_s >= seconds);
  const after = path.at(next);
  const before = next > 0 ? path[next - 1] : after;
  const gap = Math.min(Math.abs(seconds - before.time_s), Math.abs(after.time_s - seconds));
  if (gap > LINGER_S) return null;
  const share = after === before ? 0 : (seconds - before.time_s) / (after.time_s - before.time_s);
  const between = ([side, value]) => [side, value + share * (after.box[side] - value)];
  return Object.fromEntries(Object.entries(before.box).map(between));
}

/** `shown` is null where the browser cannot show the file. The boxes are drawn all the same. */
export function viewer(shown, { media, faces }, onPick, signal) {
  const boxes = faces.map((face, index) => {
    const selector = `button.box.${toneOf(face.decision)}`;
    const label = h("span", faceTitle(face));
    return place(h(selector, { onclick: () => onPick(index) }, label), face.box, media);
  });
  const video = isVideo(shown) ? shown : null;
  const tracks = media.kind === "video" ? timeline(media, faces, { video, seek, onPick }) : null;

  function draw(seconds) {
    tracks.showTime(seconds);
    for (const [index, face] of faces.entries()) {
      const box = boxAt(face.track, seconds);
      boxes[index].hidden = !box;
      if (box) place(boxes[index], box, media);
    }
  }

  function seek(seconds) {
    if (video) seekTo(video, seconds);
    draw(seconds);
  }

  function followPlayback() {
    draw(timeIn(video));
    if (!video.paused && !signal.aborted) requestAnimationFrame(followPlayback);
  }

  function select(index) {
    for (const [other, box] of boxes.entries()) box.ariaPressed = String(other === index);
    if (!tracks) return;
    video?.pause();
    tracks.select(index);
    seek(faces[index].time_s);
  }

  if (tracks) video?.addEventListener("play", followPlayback);
  const blind = "This browser cannot show the file, but Limen read it. Boxes mark the faces.";
  const note = !shown && h("p.notice.plain", blind);
  const element = h("div.stack", note, h("div.mat", stage(media, shown, boxes)), tracks?.element);
  return { element, select };
}
