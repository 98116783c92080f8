import { patch, post } from "../api.js";
import { h } from "../dom.js";
import { session } from "../session.js";
import { formDialog } from "../ui/dialogs.js";
import { checkbox, field } from "../ui/forms.js";

/** Adds a camera, or changes the one given. */
export function cameraDialog(camera, onChanged) {
  const input = (label, name, more) => field(label, { name, value: camera?.[name], ...more });
  const fields = [
    input("Name", "name", { required: true, placeholder: "front-door" }),
    input("Stream address", "url", {
      required: true,
      spellcheck: "false",
      hint: "rtsp://, rtsps://, or http(s):// for MJPEG, with any user and password.",
    }),
    h(
      "div.pair",
      input("Smallest face, px", "min_face_px", {
        type: "number",
        min: 10,
        placeholder: "Automatic",
      }),
      input("Cooldown, seconds", "cooldown_s", {
        type: "number",
        min: 0,
        step: "any",
        placeholder: "Default",
        hint: "Seen again within this, it is the same pass.",
      }),
    ),
    checkbox("Watch this camera", "enabled", camera?.enabled ?? true),
  ];
  formDialog(camera ? "Edit camera" : "Add a camera", fields, "Save", async (values) => {
    const settings = { ...values, cooldown_s: values.cooldown_s ?? undefined };
    if (camera) await patch(`cameras/${camera.id}`, settings);
    else await post("cameras", { ...settings, gallery: session.gallery });
    await onChanged();
  });
}
