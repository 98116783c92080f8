// Reviewing without the mouse. A verdict goes to the card that has the focus, and to no other.

export const KEY_HELP = [
  [["J", "K"], "Next, previous"],
  [["C"], "Confirm"],
  [["R"], "Reject, which is final"],
];
const VERDICTS = { c: "confirmed", r: "rejected" };
const STEPS = { j: "next", arrowright: "next", k: "previous", arrowleft: "previous" };

export function useKeyboard(cards, signal) {
  function onKey(event) {
    const isTyping = event.target.matches("input, select");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase();
    const card = event.target.closest(".sighting");
    if (STEPS[key]) {
      (card ? card[`${STEPS[key]}ElementSibling`] : cards.firstElementChild)?.focus();
      event.preventDefault();
    } else if (VERDICTS[key] && card && !event.repeat) {
      card.querySelector(`[data-verdict=${VERDICTS[key]}]`)?.click();
      card.nextElementSibling?.focus();
    }
  }
  addEventListener("keydown", onKey, { signal });
}
