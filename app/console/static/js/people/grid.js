// The searchable grid of faces.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { count, people } from "../format.js";
import { importDialog } from "../jobs/starting.js";
import { inGallery, may, session } from "../session.js";
import { debounced } from "../time.js";
import { takeDrops } from "../ui/dropzone.js";
import { button } from "../ui/forms.js";
import { pagedList } from "../ui/lists.js";
import { samplePortrait } from "../ui/portrait.js";
import { empty, heading, toast } from "../ui/states.js";
import { enrolmentDialog, isZip } from "./enrolment.js";

function tile(subject) {
  const samples = count(subject.sample_count, "sample");
  const key = subject.external_id === subject.name ? samples : subject.external_id;
  return h(
    "li",
    h(
      subject.enabled ? "a.tile" : "a.tile.off",
      { href: `#/people/${subject.id}` },
      samplePortrait(subject.id, subject.thumbnail_sample_id),
      h("strong", { dir: "auto" }, subject.name),
      h("small", subject.enabled ? key : "Disabled"),
    ),
  );
}

export function render() {
  const total = h("span");
  const showTotal = (gallery) => fill(total, `${people(gallery.subject_count)} in ${gallery.name}`);
  showTotal(session.galleries.find(({ name }) => name === session.gallery));
  const search = h("input.search", {
    type: "search",
    maxlength: 256,
    placeholder: "Search by name or ID",
    "aria-label": "Search by name or ID",
    oninput: debounced(() => list.reload()),
  });
  const advice = may("enrol") && "Drop someone's photos or a clip here, or a ZIP of many people.";
  const list = pagedList({
    path: inGallery("subjects"),
    query: () => ({ search: search.value.trim() }),
    into: h("ul.tiles"),
    item: tile,
    none: () =>
      search.value.trim()
        ? empty("people", "Nobody found", "No name or ID contains that.")
        : empty("people", "Nobody is enrolled yet", advice),
  });

  async function onChanged(subject) {
    toast(`Enrolled ${subject.name}.`);
    await Promise.all([list.reload(), get(inGallery()).then(showTotal)]);
  }
  const enrol = (files) => enrolmentDialog({ files, onChanged });
  const actions = may("enrol") && [
    button("Import a ZIP", () => importDialog()),
    button("Enrol someone", () => enrol([]), "primary"),
  ];
  const page = h("div.fills", heading("People", total, actions), search, list.element);
  const onFiles = (files) =>
    files.length === 1 && isZip(files[0]) ? importDialog(files[0]) : enrol(files);
  return may("enrol") ? takeDrops(page, onFiles) : page;
}
