// Sightings as they arrive, to confirm or reject.

import { download, get } from "../api.js";
import { fill, h } from "../dom.js";
import { follow } from "../events.js";
import { count } from "../format.js";
import { inGallery, session } from "../session.js";
import { sleep } from "../time.js";
import { button } from "../ui/forms.js";
import { pagedList } from "../ui/lists.js";
import { badge, empty, heading } from "../ui/states.js";
import { sightingCard } from "./card.js";
import { filters } from "./filters.js";
import { KEY_HELP, useKeyboard } from "./keyboard.js";

const PAGE = 24;
/** Past this many arrivals the list starts afresh, so a screen left on all week stays light. */
const MOST_ARRIVALS = 200;
const STREAM_WAIT_MS = 300;

export async function render({ id, signal }) {
  const path = inGallery("sightings");
  const cards = h("ul.sightings", { "aria-label": "Sightings" });
  const cardOf = (sightingId) => cards.querySelector(`[data-id="${sightingId}"]`);
  const newCard = (sighting) => !cardOf(sighting.id) && sightingCard(sighting);
  const state = h("span", { role: "status" }, badge("connecting"));
  const held = new Set();
  const showHeld = button("", restart, "primary.arrivals", { hidden: true });
  let arrivals = 0;
  let list;

  async function restart() {
    held.clear();
    arrivals = 0;
    showHeld.hidden = true;
    scrollTo(0, 0);
    await list.reload();
  }

  async function onEvent({ data }) {
    if (data.decision === "unknown") return cardOf(data.id)?.remove();
    const sighting = await get(`${path}/${data.id}`).catch(() => null);
    await list?.ready;
    if (!sighting || !list) return;
    const shown = cardOf(sighting.id);
    if (!shown && filter.admits(sighting)) arrive(sighting);
    // A camera has corrected itself. The new card has no focus, so a key meant for the old is lost.
    else if (shown && data.revision > 1) shown.replaceWith(sightingCard(sighting));
  }

  function arrive(sighting) {
    // Cards must not move under a pointer that is about to reject one for good.
    const inUse = cards.matches(":hover") || scrollY > 0;
    const isFull = ++arrivals > MOST_ARRIVALS;
    if (inUse || (isFull && cards.matches(":focus-within"))) {
      held.add(sighting.id);
      fill(showHeld, `Show ${count(held.size, "new sighting")}`).hidden = false;
    } else if (isFull || held.size) restart();
    else list.prepend(sightingCard(sighting));
  }

  // The stream opens before the list is read, so that nothing falls between the two.
  const streaming = new Promise((resolve) => {
    const onLive = (live) => resolve(fill(state, badge(live ? "live" : "reconnecting")));
    follow({ gallery: session.gallery }, signal, { onEvent, onLive });
  });
  const [filter] = await Promise.all([
    filters(id, restart),
    Promise.race([streaming, sleep(STREAM_WAIT_MS)]),
  ]);
  list = pagedList({
    path,
    query: filter.query,
    limit: PAGE,
    into: cards,
    item: newCard,
    none: () =>
      empty("review", "Nothing to review", "Sightings that fit appear here as they come."),
  });
  useKeyboard(cards, signal);

  const csv = () => download(`${path}.csv`, `${session.gallery}-sightings.csv`, filter.query());
  return [
    heading(
      "Review",
      "Is the face that was seen the person enrolled?",
      state,
      button("Export", csv),
    ),
    filter.element,
    h(
      "p.keys",
      KEY_HELP.map(([keys, does]) =>
        h(
          "span",
          keys.map((key) => h("kbd", key)),
          does,
        ),
      ),
      h("span", "The dot is the distance; green is near enough to match."),
    ),
    showHeld,
    list.element,
  ];
}
