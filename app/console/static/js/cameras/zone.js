// Sets a camera's zone: by dragging on its picture, or by typing the edges.

import { patch } from "../api.js";
import { h } from "../dom.js";
import { formDialog } from "../ui/dialogs.js";
import { button, field, valuesOf } from "../ui/forms.js";
import { place, sizeOf, stage } from "../ui/media.js";
import { fetchImage } from "../ui/portrait.js";

const WHOLE = { x: 0, y: 0, width: 1, height: 1 };
const EDGES = { left: "Left, %", top: "Top, %", right: "Right, %", bottom: "Bottom, %" };

const zoneOf = ({ left, top, right, bottom }) => ({
  x: left / 100,
  y: top / 100,
  width: (right - left) / 100,
  height: (bottom - top) / 100,
});

function onDrag(element, show) {
  const clamp = (share) => Math.min(Math.max(share, 0), 1);
  const pointOf = ({ clientX, clientY }) => {
    const { left, top, width, height } = element.getBoundingClientRect();
    return { x: clamp((clientX - left) / width), y: clamp((clientY - top) / height) };
  };
  let from;
  element.addEventListener("pointerdown", (event) => {
    from = pointOf(event);
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (!element.hasPointerCapture(event.pointerId)) return;
    const to = pointOf(event);
    const [width, height] = [Math.abs(to.x - from.x), Math.abs(to.y - from.y)];
    show({ x: Math.min(from.x, to.x), y: Math.min(from.y, to.y), width, height });
  });
}

export async function zoneDialog(camera, onChanged) {
  const image = await fetchImage(`cameras/${camera.id}/picture`, `What ${camera.name} sees`);
  const outline = h("div.zone");
  const picture = stage(sizeOf(image), image, outline);
  picture.classList.add("drawable");
  const draw = () => place(outline, zoneOf(valuesOf(edges)));
  const edge = ([name, label]) =>
    field(label, { name, type: "number", min: 0, max: 100, step: "any", required: true });
  const edges = h("div.four", { oninput: draw }, Object.entries(EDGES).map(edge));

  function show({ x, y, width, height }) {
    const shares = { left: x, top: y, right: x + width, bottom: y + height };
    for (const input of edges.querySelectorAll("input")) {
      input.value = Math.round(1000 * shares[input.name]) / 10;
    }
    draw();
  }

  show(camera.zone ?? WHOLE);
  onDrag(picture, show);
  const help = h(
    "div.spread",
    h("p.muted", "Drag a rectangle. Only faces inside it count."),
    button("Whole picture", () => show(WHOLE), "quiet"),
  );
  formDialog(`Zone of ${camera.name}`, [help, picture, edges], "Save", async (values) => {
    const zone = zoneOf(values);
    if (zone.width <= 0 || zone.height <= 0) throw new Error("The zone has no area. Drag again.");
    await patch(`cameras/${camera.id}`, { zone: zone.width * zone.height < 1 ? zone : null });
    await onChanged();
  });
}
