// The gallery's cameras, kept up to date.

import { getAll } from "../api.js";
import { h } from "../dom.js";
import { runsSite, session } from "../session.js";
import { poll } from "../time.js";
import { button } from "../ui/forms.js";
import { empty, heading } from "../ui/states.js";
import { cameraCard } from "./card.js";
import { cameraDialog } from "./editing.js";

const REFRESH_MS = 2000;

export async function render({ signal }) {
  const grid = h("ul.cameras");
  const cards = new Map();
  const none = empty("cameras", "No cameras yet", "Limen can watch RTSP and MJPEG streams itself.");

  async function refresh() {
    const all = await getAll("cameras");
    const cameras = all.filter((camera) => camera.gallery === session.gallery);
    for (const [id, card] of cards) {
      if (cameras.some((camera) => camera.id === id)) continue;
      card.element.remove();
      cards.delete(id);
    }
    for (const camera of cameras) {
      if (!cards.has(camera.id)) {
        cards.set(camera.id, cameraCard(camera.id, refresh));
        grid.append(cards.get(camera.id).element);
      }
      cards.get(camera.id).update(camera);
    }
    none.hidden = cameras.length > 0;
  }

  await refresh();
  poll(signal, REFRESH_MS, refresh);
  const add = runsSite() && button("Add a camera", () => cameraDialog(null, refresh), "primary");
  return [heading("Cameras", `Streams that are searched in ${session.gallery}.`, add), grid, none];
}
