import { patch, post, remove } from "../api.js";
import { h } from "../dom.js";
import { moment, words } from "../format.js";
import { confirmDialog, dialog, formDialog, secretDialog } from "../ui/dialogs.js";
import { button, checkbox, field } from "../ui/forms.js";
import { pagedTable, row } from "../ui/lists.js";
import { badge, empty, toast } from "../ui/states.js";
import { galleryField } from "./keys.js";
import { toolbar } from "./section.js";

const DECISIONS = ["match", "possible", "unknown"];

function add(onChanged) {
  const boxes = DECISIONS.map((name) => checkbox(words(name), name, name === "match"));
  const fields = [
    field("Address", { name: "url", type: "url", required: true, placeholder: "https://" }),
    field("Name (optional)", { name: "name" }),
    galleryField(),
    h("fieldset.actions", { "aria-label": "Decisions to send" }, boxes),
  ];
  const submit = async ({ url, name, gallery, ...ticked }, close) => {
    const decisions = DECISIONS.filter((decision) => ticked[decision]);
    if (!decisions.length) throw new Error("Tick at least one decision.");
    const made = await post("webhooks", { url, name, decisions, galleries: gallery && [gallery] });
    close();
    secretDialog("The signing secret", made.secret);
    await onChanged();
  };
  formDialog("New webhook", fields, "Add webhook", submit);
}

async function test(path) {
  const { delivered, status, error } = await post(`${path}/test`);
  if (delivered) toast(`Delivered. The receiver answered ${status}.`);
  else toast(`Not delivered: ${error ?? status}`, "bad");
}

function showDeliveries(path) {
  const list = pagedTable("Deliveries", ["Event", "State", "Tries", "Answer"], {
    path: `${path}/deliveries`,
    item: (sent) =>
      row(moment(sent.created_at), badge(sent.state), sent.attempts, sent.error ?? sent.status),
    none: () => empty("jobs", "Nothing has been sent yet"),
  });
  dialog("Deliveries", list.element);
}

function webhookRow(hook, onChanged) {
  const path = `webhooks/${hook.id}`;
  const toggle = () => patch(path, { enabled: !hook.enabled }).then(onChanged);
  const ask = () =>
    confirmDialog("Delete this webhook?", hook.url, "Delete", () => remove(path).then(onChanged));
  const scope = [hook.galleries?.join(", ") ?? "All galleries", ...(hook.sources ?? [])];
  return row(
    [hook.name && h("strong", hook.name), h("small", hook.url)],
    [(hook.decisions ?? DECISIONS).join(", "), h("small", scope.join(" · "))],
    hook.enabled ? badge("live", "On") : badge("off"),
    [
      button("Test", () => test(path), "quiet"),
      button("Deliveries", () => showDeliveries(path), "quiet"),
      button(hook.enabled ? "Turn off" : "Turn on", toggle, "quiet"),
      button("Delete", ask, "quiet"),
    ],
  );
}

export function render() {
  const list = pagedTable("Webhooks", ["Receiver", "Sends", "State", "Actions"], {
    path: "webhooks",
    item: (hook) => webhookRow(hook, list.reload),
    none: () => empty("out", "No webhooks yet"),
  });
  const about = "Each face that is seen is sent to these addresses, signed.";
  return [
    toolbar(
      about,
      button("New webhook", () => add(list.reload), "primary"),
    ),
    list.element,
  ];
}
