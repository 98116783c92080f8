import { post, remove } from "../api.js";
import { h } from "../dom.js";
import { day } from "../format.js";
import { session } from "../session.js";
import { confirmDialog, formDialog, secretDialog } from "../ui/dialogs.js";
import { button, field } from "../ui/forms.js";
import { pagedTable, row } from "../ui/lists.js";
import { badge, empty } from "../ui/states.js";
import { toolbar } from "./section.js";

const ROLES = [
  ["identify", "identify: search pictures"],
  ["enrol", "enrol: add, change and erase people"],
  ["review", "review: see and judge sightings"],
  ["admin", "admin: everything"],
];

export function galleryField() {
  const options = [["", "All galleries"], ...session.galleries.map(({ name }) => [name, name])];
  return field("Gallery", { name: "gallery", options, value: session.gallery });
}

export function render() {
  function issue() {
    const fields = [
      field("Name", { name: "name", required: true, placeholder: "front-door recorder" }),
      field("Role", { name: "role", options: ROLES }),
      galleryField(),
    ];
    formDialog("New key", fields, "Make key", async ({ name, role, gallery }, close) => {
      const issued = await post("keys", { name, role, galleries: gallery && [gallery] });
      close();
      secretDialog("The new key", issued.key);
      await list.reload();
    });
  }

  const revoke = (key) =>
    confirmDialog(`Revoke ${key.name}?`, "Whatever uses it stops working.", "Revoke", async () => {
      await remove(`keys/${key.id}`);
      await list.reload();
    });
  const keyRow = (key) =>
    row(
      h("strong", key.name),
      key.role,
      key.galleries?.join(", ") ?? "All galleries",
      day(key.created_at),
      key.revoked_at ? badge("revoked") : button("Revoke", () => revoke(key), "quiet"),
    );
  const list = pagedTable("Keys", ["Name", "Role", "Galleries", "Made", "Actions"], {
    path: "keys",
    item: keyRow,
    none: () => empty("key", "Only the admin key so far"),
  });
  const about = "Give each person and system a key, so that the audit log tells them apart.";
  return [toolbar(about, button("New key", issue, "primary")), list.element];
}
