import { get } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { inGallery } from "../session.js";
import { button, field, form } from "../ui/forms.js";
import { saveGallery, section } from "./section.js";

const KEPT = {
  sighting_retention_days: ["Sightings, by default", "day"],
  possible_crop_hours: ["Images of doubtful, unconfirmed faces", "hour"],
  event_retention_hours: ["Events", "hour"],
  job_retention_days: ["Jobs' results", "day"],
  audit_retention_days: ["The audit log", "day"],
  purge_after_minutes: ["The last bytes of erased data", "minute"],
};

export async function render() {
  const [gallery, { retention }] = await Promise.all([get(inGallery()), get("info")]);
  const days = field("Days to keep sightings", {
    name: "sighting_retention_days",
    type: "number",
    required: true,
    min: 1,
    value: gallery.sighting_retention_days,
    hint: "Older ones are deleted for good, soon after you save.",
  });
  const beside = button("Use the default", () => saveGallery({ sighting_retention_days: null }));
  const line = ([name, [title, unit]]) =>
    h(
      "li.spread",
      h("span", title, h("small", h("code", `LIMEN_${name.toUpperCase()}`))),
      h("strong.figure", count(retention[name], unit)),
    );
  return [
    section(
      "This gallery",
      "Faces of strangers are not kept. People stay until they are erased.",
      form([days], "Save", saveGallery, { beside }),
    ),
    section(
      "The service",
      "To change one, set its environment variable and restart Limen.",
      h("ul.lines", Object.entries(KEPT).map(line)),
    ),
  ];
}
