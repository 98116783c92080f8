// Narrows sightings by state, person, camera and time.

import { get, getAll } from "../api.js";
import { fill, h, newId } from "../dom.js";
import { instant } from "../format.js";
import { inGallery, session } from "../session.js";
import { debounced } from "../time.js";
import { field, filterBar, valuesOf } from "../ui/forms.js";

const SHOWN = {
  pending: ["Not reviewed", { review: "pending" }],
  possible: ["Doubtful only", { review: "pending", decision: "possible" }],
  confirmed: ["Confirmed", { review: "confirmed" }],
  rejected: ["Rejected", { review: "rejected" }],
  all: ["All", {}],
};

const labelOf = ({ name, external_id }) =>
  name === external_id ? name : `${name} (${external_id})`;

/** Suggests people as one types, since a gallery is too large for a select. */
function personField(initial, onChange) {
  const suggestions = h("datalist", { id: newId() });
  let offered = initial ? [initial] : [];
  let chosen = initial;
  const element = field("Person", {
    type: "search",
    list: suggestions.id,
    maxlength: 256,
    placeholder: "Anyone",
    value: initial && labelOf(initial),
    oninput: debounced(update),
  });
  const input = element.querySelector("input");

  async function update() {
    const text = input.value.trim();
    const exact = () => offered.find((subject) => labelOf(subject) === text);
    if (!exact()) {
      const found = text ? await get(inGallery("subjects"), { search: text, limit: 10 }) : null;
      if (text !== input.value.trim()) return;
      offered = found?.items ?? [];
      fill(
        suggestions,
        offered.map((subject) => h("option", { value: labelOf(subject) })),
      );
    }
    const before = chosen;
    chosen = exact() ?? (offered.length === 1 ? offered[0] : undefined);
    input.ariaInvalid = String(Boolean(text) && !chosen);
    if (chosen?.id !== before?.id) onChange();
  }

  element.append(suggestions);
  return { element, id: () => chosen?.id };
}

export async function filters(subjectId, onchange) {
  const [cameras, subject] = await Promise.all([
    getAll("cameras"),
    subjectId && get(inGallery("subjects", subjectId)),
  ]);
  const ours = cameras.filter((camera) => camera.gallery === session.gallery);
  const sources = h(
    "datalist",
    { id: newId() },
    ours.map(({ name }) => h("option", { value: name })),
  );
  const person = personField(subject, onchange);
  const options = Object.entries(SHOWN).map(([value, [text]]) => [value, text]);
  const time = { type: "datetime-local", max: "8999-12-31T23:59", onchange };
  const oninput = debounced(onchange);
  const element = filterBar(
    {},
    field("Show", { name: "shown", options, value: subject ? "all" : "pending", onchange }),
    person.element,
    field("Camera", {
      name: "source",
      type: "search",
      list: sources.id,
      placeholder: "Any",
      oninput,
    }),
    field("From", { name: "since", ...time }),
    field("Until", { name: "until", ...time }),
    sources,
  );

  function query() {
    const { shown, source, since, until } = valuesOf(element);
    const times = { since: instant(since), until: instant(until) };
    return { ...SHOWN[shown][1], subject_id: person.id(), source, ...times };
  }

  /** Whether the list would hold a sighting that has just arrived. */
  function admits(sighting) {
    const { since, until, ...equal } = query();
    const facts = { ...sighting, subject_id: sighting.candidate.id };
    const seen = new Date(sighting.seen_at).toISOString();
    return (
      Object.entries(equal).every(([name, value]) => !value || facts[name] === value) &&
      (!since || seen >= since) &&
      (!until || seen < until)
    );
  }
  return { element, query, admits };
}
