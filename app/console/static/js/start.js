// From an empty service to a first identification, in three steps.

import { post } from "./api.js";
import { fill, h } from "./dom.js";
import { enrolmentForm } from "./people/enrolment.js";
import { go, openGallery, session } from "./session.js";
import { tryOut } from "./try/page.js";
import { field, form } from "./ui/forms.js";
import { heading } from "./ui/states.js";

const STEPS = ["Make a gallery", "Enrol someone", "Try a picture"];

function galleryForm() {
  const name = field("Gallery name", {
    name: "name",
    required: true,
    autofocus: true,
    placeholder: "staff",
    pattern: "[A-Za-z0-9_\\-]{1,64}",
    title: "Letters, digits, - and _",
    hint: "A gallery holds the people whom Limen may name. Use letters, digits, - and _.",
  });
  return form([name], "Make gallery", async (values) => {
    session.galleries.push(await post("galleries", values));
    openGallery(values.name);
    go("start");
  });
}

export function render({ id, signal }) {
  const [steps, body, finish] = [h("ol.steps"), h("div"), h("div.actions")];
  const showStep = (now, content) => {
    const step = (title, index) =>
      h(index < now ? "li.done" : "li", { "aria-current": index === now && "step" }, title);
    fill(steps, STEPS.map(step));
    fill(body, content);
  };
  const done = () => fill(finish, h("a.button.primary", { href: "#/people" }, "Finish"));
  const tryIt = () => showStep(2, tryOut(signal, "Drop another picture of them", done));

  const gallery = session.galleries.find(({ name }) => name === session.gallery);
  if (!gallery || id === "gallery") showStep(0, h("div.card.narrow", galleryForm()));
  else if (gallery.subject_count) tryIt();
  else showStep(1, h("div.card.narrow", enrolmentForm({ onDone: tryIt, doneLabel: "Continue" })));
  return [heading("Get started", "Three steps to a first identification.", finish), steps, body];
}
