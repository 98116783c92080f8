// One person: their samples, and renaming, exporting and erasing.

import { download, get, getAll, patch, remove } from "../api.js";
import { h } from "../dom.js";
import { count, day, percent } from "../format.js";
import { go, inGallery, may } from "../session.js";
import { confirmDialog, formDialog } from "../ui/dialogs.js";
import { takeDrops } from "../ui/dropzone.js";
import { button, checkbox, field } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { samplePortrait } from "../ui/portrait.js";
import { back, empty, heading, toast } from "../ui/states.js";
import { enrolmentDialog } from "./enrolment.js";

function edit(subject, path) {
  const text = (label, name, more) => field(label, { name, value: subject[name], ...more });
  const fields = [
    text("Name", "name", { required: true, maxlength: 256 }),
    text("ID", "external_id", { required: true, hint: "Your other systems know them by this." }),
    text("Legal basis (optional)", "legal_basis", { maxlength: 2000 }),
    checkbox("Limen may name this person", "enabled", subject.enabled),
  ];
  formDialog("Edit person", fields, "Save", async (changes) => {
    await patch(path, changes);
    go();
  });
}

function erase(subject, path) {
  const consequence = "Their name, samples and sightings are deleted. This cannot be undone.";
  confirmDialog(`Erase ${subject.name}?`, consequence, "Erase", async () => {
    await remove(path);
    toast("The person was erased.");
    go("people");
  });
}

function sampleTile(subject, path, sample, index) {
  const ask = () =>
    confirmDialog("Remove this sample?", "Its picture is deleted.", "Remove", async () => {
      await remove(`${path}/samples/${sample.id}`);
      go();
    });
  const label = `Remove sample ${index + 1}`;
  return h(
    "li.tile",
    samplePortrait(subject.id, sample.id),
    h("strong", `Quality ${percent(sample.quality)}`),
    h("small", day(sample.created_at)),
    may("enrol") && button(icon("close"), ask, "corner", { "aria-label": label, title: label }),
  );
}

function facts(subject) {
  const known = [
    ["ID", subject.external_id],
    ["Enrolled", day(subject.created_at)],
    ["State", subject.enabled ? "Can be named" : "Disabled: never named"],
    ["Legal basis", subject.legal_basis],
    ["Will be erased", subject.expires_at && day(subject.expires_at)],
    ...Object.entries(subject.metadata).map(([name, value]) => [
      name,
      typeof value === "string" ? value : JSON.stringify(value),
    ]),
  ];
  const fact = ([name, value]) => value && h("div", h("dt", name), h("dd", value));
  return h("dl.card.facts", known.map(fact));
}

export async function render({ id }) {
  const path = inGallery("subjects", id);
  const [subject, samples] = await Promise.all([get(path), getAll(`${path}/samples`)]);
  const addPhotos = (files) => enrolmentDialog({ subject, files, onChanged: () => go() });
  const tiles = samples.map((sample, index) => sampleTile(subject, path, sample, index));
  const page = h(
    "div.fills",
    back("people", "People"),
    heading(
      subject.name,
      count(samples.length, "sample"),
      may("review") && h("a.button", { href: `#/review/${id}` }, "Sightings"),
      may() && button("Export", () => download(`${path}/export`, `${id}.zip`)),
      may("enrol") && [
        button("Edit", () => edit(subject, path)),
        button("Erase", () => erase(subject, path), "danger"),
        button("Add photos", () => addPhotos([]), "primary"),
      ],
    ),
    facts(subject),
    tiles.length
      ? h("ul.tiles", { "aria-label": "Samples" }, tiles)
      : empty("people", "No samples", "Limen cannot name this person until a photo is added."),
  );
  return may("enrol") ? takeDrops(page, addPhotos) : page;
}
