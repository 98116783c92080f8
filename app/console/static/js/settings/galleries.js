import { remove } from "../api.js";
import { h } from "../dom.js";
import { oneIn, people } from "../format.js";
import { go, runsSite, session } from "../session.js";
import { formDialog } from "../ui/dialogs.js";
import { button, field } from "../ui/forms.js";
import { row, table } from "../ui/lists.js";
import { toolbar } from "./section.js";

function askToDelete({ name, subject_count }) {
  const fields = [
    h("p", `This erases ${people(subject_count)}, with all samples and sightings, for good.`),
    field(`Type ${name} to go on`, { name: "typed", required: true }),
  ];
  const submit = async ({ typed }) => {
    if (typed !== name) throw new Error("That is not this gallery's name.");
    await remove(`galleries/${name}`);
    go();
  };
  formDialog(`Delete ${name}?`, fields, "Delete gallery", submit, "destructive");
}

const galleryRow = (gallery) =>
  row(
    h("strong", gallery.name),
    people(gallery.subject_count),
    gallery.descriptor,
    oneIn(gallery.max_false_match_rate),
    button("Delete", () => askToDelete(gallery), "quiet"),
  );

export function render() {
  const add = runsSite() && h("a.button.primary", { href: "#/start/gallery" }, "New gallery");
  const columns = ["Gallery", "Size", "Descriptor", "False matches", "Actions"];
  return [
    toolbar("A search looks in one gallery.", add),
    table("Galleries", columns, h("tbody", session.galleries.map(galleryRow))),
  ];
}
