// The false-match rate with its cost, the descriptor, and calibration.

import { get, remove } from "../api.js";
import { h } from "../dom.js";
import { oneIn, people, percent } from "../format.js";
import { calibrationDialog } from "../jobs/starting.js";
import { go, inGallery } from "../session.js";
import { confirmDialog } from "../ui/dialogs.js";
import { button, checkbox, field, form } from "../ui/forms.js";
import { calibrationReport } from "./calibration.js";
import { saveGallery, section } from "./section.js";

const RATES = [0.0001, 0.001, 0.003, 0.01];
const DESCRIPTORS = {
  neural: "neural: the most accurate",
  mrh: "mrh: built in, needs no models",
  dct: "dct: built in, the simplest",
};

async function rateChoice(gallery, rate) {
  const max_false_match_rate = rate;
  const { expected_miss_rate: missed } = await get(inGallery("thresholds"), {
    max_false_match_rate,
  });
  const inForce = rate === gallery.max_false_match_rate;
  const cost =
    missed === null
      ? "The cost in misses is not known for this model."
      : `About ${percent(missed)} of enrolled people are missed, on good photos.`;
  return h(
    "label.option",
    h("input", { type: "radio", name: "rate", value: rate, checked: inForce }),
    h("span", h("strong", `At most ${oneIn(rate)} strangers gets a name`), h("small", cost)),
    inForce && h("span.badge.busy", "In force"),
  );
}

async function rateSection(gallery) {
  const title = "False matches";
  const about = "The stricter Limen is with strangers, the more often it misses someone enrolled.";
  const { thresholds } = gallery;
  if (!thresholds) {
    return section(title, about, h("p.notice.doubt", "This gallery cannot be searched just now."));
  }
  const rates = [...new Set([...RATES, gallery.max_false_match_rate])].sort((a, b) => a - b);
  const choices = await Promise.all(rates.map((rate) => rateChoice(gallery, rate)));
  const options = h("fieldset.options", { "aria-label": "False-match rate" }, choices);
  const basis = `For the ${people(thresholds.subjects)} searched now. ${thresholds.note}`;
  const save = () =>
    saveGallery({ max_false_match_rate: Number(options.querySelector(":checked").value) });
  const note = h(thresholds.calibrated ? "small" : "p.notice.doubt", basis);
  return section(title, about, form([options, note], "Save rate", save));
}

function calibrationSection({ calibration }) {
  const forget = () =>
    confirmDialog(
      "Drop the calibration?",
      "The shipped thresholds apply again.",
      "Drop",
      async () => {
        await remove(inGallery("calibration"));
        go();
      },
    );
  return section(
    "Calibration",
    "Measures both rates on your own cameras, and fits the thresholds to them.",
    calibration ? calibrationReport(calibration) : h("p", "Not calibrated on this site's footage."),
    h("div.actions", button("Calibrate", calibrationDialog), calibration && button("Drop", forget)),
  );
}

function descriptorSection(gallery, info) {
  const names = new Set([...info.gallery_descriptors, gallery.descriptor]);
  const options = [...names].map((name) => [name, DESCRIPTORS[name] ?? name]);
  const value = gallery.rebuilding_to ?? gallery.descriptor;
  const fields = [
    field("Descriptor", { name: "descriptor", options, value }),
    checkbox("Also enrol slightly rotated and rescaled copies", "augment", gallery.augment),
  ];
  const rebuilding = `Rebuilding for ${gallery.rebuilding_to}. Its progress is under Jobs.`;
  return section(
    "How faces are described",
    "A change rebuilds the templates from the stored faces, and drops any calibration.",
    gallery.rebuilding_to && h("p.notice.busy", rebuilding),
    form(fields, "Save descriptor", saveGallery, { style: "plain" }),
  );
}

function reviewSection({ reviews_required: value }) {
  const options = [
    [1, "One reviewer"],
    [2, "Two reviewers, with different keys"],
  ];
  const choice = field("Confirming takes", { name: "reviews", options, value });
  const save = ({ reviews }) => saveGallery({ reviews_required: Number(reviews) });
  const content = form([choice], "Save reviews", save, { style: "plain" });
  return section("Reviews", "One rejection is always enough.", content);
}

export async function render() {
  const [gallery, info] = await Promise.all([get(inGallery()), get("info")]);
  return [
    await rateSection(gallery),
    calibrationSection(gallery),
    descriptorSection(gallery, info),
    reviewSection(gallery),
  ];
}
