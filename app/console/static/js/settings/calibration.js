import { h } from "../dom.js";
import { count, number, people, percent } from "../format.js";

function measured(title, rate) {
  const counted = rate && `${number(rate.count)} of ${number(rate.out_of)}`;
  const interval = rate && `95% interval: ${percent(rate.low)} to ${percent(rate.high)}`;
  const value = rate ? [counted, h("small", interval)] : "Nothing to count";
  return h("div", h("dt", title), h("dd", value));
}

export const calibrationReport = (report) =>
  h(
    "dl.facts",
    measured("Strangers named", report.fpir),
    measured("Enrolled people missed", report.miss_rate),
    h(
      "div",
      h("dt", "Footage"),
      h("dd", `${count(report.faces, "face")}, ${people(report.people)}`),
    ),
  );
