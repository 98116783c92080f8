// One camera: its state, and its current picture with the zone.

import { remove } from "../api.js";
import { fill, h } from "../dom.js";
import { moment, number } from "../format.js";
import { runsSite } from "../session.js";
import { confirmDialog } from "../ui/dialogs.js";
import { button } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { place, sizeOf, stage } from "../ui/media.js";
import { fetchImage } from "../ui/portrait.js";
import { badge } from "../ui/states.js";
import { cameraDialog } from "./editing.js";
import { zoneDialog } from "./zone.js";

function describe({ state, width, height, fps, searched_fps, last_error }) {
  if (state === "live") {
    const rates = fps ? ` · ${number(fps)} frames a second, ${number(searched_fps)} searched` : "";
    return `${width} × ${height}${rates}`;
  }
  if (state === "disabled") return "Not being watched.";
  return last_error ? `${last_error.detail} (${moment(last_error.at)})` : "No picture yet.";
}

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom >= 0 && top <= innerHeight;
}

export function cameraCard(id, onChanged) {
  const path = `cameras/${id}`;
  const [view, facts] = [h("div.view", icon("cameras")), h("div")];
  let camera;
  let fetching = false;

  async function showPicture() {
    fetching = true;
    const image = await fetchImage(`${path}/picture`, `What ${camera.name} sees`).catch(() => null);
    const zone = camera.zone && place(h("div.zone"), camera.zone);
    fill(view, image ? stage(sizeOf(image), image, zone) : icon("cameras"));
    fetching = false;
  }

  function update(latest) {
    camera = latest;
    fill(
      facts,
      h("div.spread", h("h2", camera.name), badge(camera.status.state)),
      h("small", camera.url),
      h("small", describe(camera.status)),
    );
    if (camera.status.state !== "live") fill(view, icon("cameras"));
    else if (runsSite() && !fetching && isInView(view)) showPicture();
  }

  const ask = () =>
    confirmDialog(`Remove ${camera.name}?`, "Its sightings stay.", "Remove", async () => {
      await remove(path);
      await onChanged();
    });
  const actions = h(
    "div.actions",
    button("Set zone", () => zoneDialog(camera, onChanged)),
    button("Edit", () => cameraDialog(camera, onChanged)),
    button("Remove", ask, "quiet"),
  );
  return { element: h("li.card.camera", runsSite() ? [view, facts, actions] : facts), update };
}
