// Enrols one person, a file at a time, with each outcome beside its picture.

import { get, upload } from "../api.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { importDialog } from "../jobs/starting.js";
import { inGallery } from "../session.js";
import { dialog } from "../ui/dialogs.js";
import { dropzone } from "../ui/dropzone.js";
import { button, field, form, valuesOf } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { openMedia, sizeOf, thumbnail } from "../ui/media.js";
import { badge, loading } from "../ui/states.js";
import { refusal } from "./refusal.js";

export const isZip = (file) => /\.zip$/i.test(file.name);

/** `send(fields)` gives the file's result. */
function fileRow(file, send, onRemove) {
  const picture = h("span.portrait", icon("file"));
  const outcome = h("div.outcome", { "aria-live": "polite" });
  const drop = button(icon("close"), onRemove, "quiet", { "aria-label": `Leave out ${file.name}` });
  const element = h("li.file", picture, h("div", h("strong", file.name), outcome), drop);
  const shown = openMedia(file).then(async (media) => {
    if (media) fill(picture, await thumbnail(media, sizeOf(media)));
    return media;
  });

  async function attempt(fields = {}) {
    drop.hidden = true;
    fill(outcome, loading("Looking for the face…"));
    const { error, sample_ids } = await send({ ...fields, files: file }).catch(
      (problem) => problem.files?.[0] ?? { error: problem },
    );
    const retry = (more) => attempt({ ...fields, ...more });
    if (error) fill(outcome, await refusal(error, file, await shown, retry));
    else fill(outcome, badge("enrolled"), h("small", count(sample_ids.length, "sample")));
  }
  return { element, attempt };
}

/** Enrolling under an ID that is taken would add to that person, and rename them. */
async function requireFree(path, externalId) {
  const [other] = (await get(path, { external_id: externalId })).items;
  if (!other) return;
  throw new Error(
    `${other.name} already has the ID “${other.external_id}”. ` +
      "Add photos on their page, or give this person another ID.",
  );
}

/** Without `subject`, it asks for a name and makes a new one. */
export function enrolmentForm({ subject, files = [], onEnrolled, onDone, doneLabel = "Done" }) {
  const [enrolPath, subjectsPath] = [inGallery("enrol"), inGallery("subjects")];
  const rows = h("ul.files");
  const unsent = new Set();
  let person = subject && { subject: subject.external_id };
  const done = h("button", { type: "button", hidden: true, onclick: onDone }, doneLabel);
  const identity = h(
    "fieldset.pair",
    field("Name", { name: "name", required: true, maxlength: 256, autofocus: true }),
    field("ID (optional)", { name: "id", maxlength: 256, placeholder: "Staff number" }),
  );

  /** The name can be corrected until the first file is accepted. */
  async function who() {
    if (person) return person;
    const { name, id } = valuesOf(identity);
    if (!name) throw new Error("Give the person a name.");
    await requireFree(subjectsPath, id ?? name);
    return { subject: id ?? name, name };
  }

  async function send(fields) {
    const reply = await upload(enrolPath, { ...(await who()), ...fields });
    person = { subject: reply.subject.external_id };
    identity.disabled = true;
    done.hidden = false;
    showNextStep();
    onEnrolled?.(reply.subject);
    return reply.files[0];
  }

  function add(more) {
    if (more.length === 1 && isZip(more[0])) return importDialog(more[0]);
    for (const file of more) {
      const row = fileRow(file, send, () => {
        unsent.delete(row);
        row.element.remove();
        showNextStep();
      });
      unsent.add(row);
      rows.append(row.element);
    }
    showNextStep();
  }

  function showNextStep() {
    const finished = !done.hidden && !unsent.size;
    const enrol = element.querySelector("[type=submit]");
    const hadFocus = document.activeElement === enrol;
    enrol.hidden = finished;
    done.classList.toggle("primary", finished);
    if (finished && hadFocus) done.focus({ preventScroll: true });
  }

  async function submit() {
    if (!unsent.size) throw new Error("Add a photo or a clip first.");
    await who();
    for (const row of unsent) {
      await row.attempt();
      unsent.delete(row);
    }
    showNextStep();
  }

  const zone = dropzone("Drop photos or a clip", "Of this one person. Or click to choose.", add);
  const element = form([!subject && identity, zone, rows], "Enrol", submit, { beside: done });
  add(files);
  return element;
}

/** Calls `onChanged` once the dialog is closed, if anything was enrolled. */
export function enrolmentDialog({ subject, files, onChanged }) {
  let latest;
  const report = () => latest && !element.open && onChanged(latest);
  const onEnrolled = (enrolled) => {
    latest = enrolled;
    report();
  };
  const content = enrolmentForm({ subject, files, onEnrolled, onDone: () => element.close() });
  const element = dialog(subject ? `Add photos of ${subject.name}` : "Enrol someone", content);
  element.addEventListener("close", report);
}
