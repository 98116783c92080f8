// One sighting beside the enrolled face.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { moment } from "../format.js";
import { inGallery, session } from "../session.js";
import { button } from "../ui/forms.js";
import { gauge } from "../ui/gauge.js";
import { portrait, samplePortrait } from "../ui/portrait.js";
import { badge } from "../ui/states.js";

export function sightingCard(first) {
  const { id, candidate, decision } = first;
  const path = inGallery("sightings", id);
  const seen = h("figure");
  const actions = h("div.actions");
  const state = h("span", { "aria-live": "polite" });
  const act = (label, style, action, json) => {
    const send = async () => show(await post(`${path}/${action}`, json));
    return button(label, send, style, { "data-verdict": json?.verdict });
  };

  function choices(sighting) {
    if (sighting.review === "rejected") return h("small", "Not this person");
    if (sighting.sample_id) return h("small", "Added to their samples");
    const reject = (style) => act("Reject", style, "review", { verdict: "rejected" });
    if (sighting.review === "confirmed") {
      const learn = sighting.has_image && act("Add as sample", "quiet", "enrol");
      return [learn, reject("quiet")];
    }
    if (sighting.reviews.some((review) => review.key_id === session.me.id)) {
      return [h("small", "Needs a second reviewer"), reject("quiet")];
    }
    return [act("Confirm", "wide", "review", { verdict: "confirmed" }), reject("wide")];
  }

  function show(sighting) {
    if (actions.matches(":focus-within")) card.focus();
    if (!sighting.has_image) fill(seen, portrait(null), h("figcaption", "Image deleted"));
    card.dataset.review = sighting.review;
    fill(state, badge(sighting.review === "pending" ? decision : sighting.review));
    fill(actions, choices(sighting));
  }

  if (first.has_image) fill(seen, portrait(`${path}/image`), h("figcaption", "Seen"));
  const enrolled = samplePortrait(candidate.id, candidate.thumbnail_sample_id);
  const name = decision === "match" ? candidate.name : `${candidate.name}?`;
  const card = h(
    "li.card.sighting",
    { tabindex: -1, "data-id": id },
    h("div.pair", seen, h("figure", enrolled, h("figcaption", "Enrolled"))),
    h(
      "div",
      h("div.spread", h("a", { href: `#/people/${candidate.id}` }, name), state),
      h("small", [first.source, moment(first.seen_at)].filter(Boolean).join(" · ")),
    ),
    gauge(first.distance, first.thresholds.distance),
    actions,
  );
  show(first);
  return card;
}
