// Dialogs that start jobs.

import { upload } from "../api.js";
import { h } from "../dom.js";
import { instant } from "../format.js";
import { go, session } from "../session.js";
import { formDialog } from "../ui/dialogs.js";
import { checkbox, field } from "../ui/forms.js";

const zipField = (label, name, more) =>
  field(label, { name, type: "file", accept: ".zip", ...more });
const codePage = () =>
  h(
    "details",
    h("summary", "For a ZIP from an older Windows"),
    field("Name encoding", { name: "name_encoding", placeholder: "cp850, cp866, cp949…" }),
  );

function jobDialog(kind, title, fields, label) {
  const { gallery } = session;
  return formDialog(title, fields, label, async ({ captured_at, ...values }) => {
    const job = await upload("jobs", {
      kind,
      gallery,
      captured_at: instant(captured_at),
      ...values,
    });
    go(`jobs/${job.id}`);
  });
}

export function importDialog(dropped) {
  const hint = "One folder for each person, named after them: Ada/1.jpg";
  const zip = zipField("ZIP", "files", { required: true, hint });
  if (dropped) {
    const transfer = new DataTransfer();
    transfer.items.add(dropped);
    zip.querySelector("input").files = transfer.files;
  }
  const replace = checkbox("Replace each person's earlier samples", "replace");
  jobDialog("import", "Import people", [zip, replace, codePage()], "Import");
}

export function recordingDialog() {
  const fields = [
    field("Recording", { name: "files", type: "file", required: true }),
    h(
      "div.pair",
      field("Camera (optional)", { name: "source" }),
      field("Starts at (optional)", { name: "captured_at", type: "datetime-local", step: 1 }),
    ),
  ];
  jobDialog("identify", "Search a recording", fields, "Search");
}

export function calibrationDialog() {
  const fields = [
    h("p", "Use footage from your cameras that was not enrolled. It is not kept."),
    zipField("Enrolled people (ZIP)", "files", { hint: "A folder for each, named by their ID." }),
    zipField("Strangers (ZIP)", "strangers", { hint: "Footage in which nobody is enrolled." }),
    checkbox("Also use confirmed sightings", "use_sightings", true),
    codePage(),
  ];
  jobDialog("calibrate", "Calibrate", fields, "Calibrate");
}
