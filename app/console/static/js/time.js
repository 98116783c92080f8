// Waiting and repeating.

import { toast } from "./ui/states.js";

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function debounced(action, ms = 150) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, ms);
  };
}

/** Repeats while the page is open and in view. */
export async function poll(signal, ms, step) {
  const warn = (error) =>
    signal.aborted || toast(`${error.message} This page may be out of date.`, "bad");
  for (await sleep(ms); !signal.aborted; await sleep(ms)) {
    if (!document.hidden) await step().catch(warn);
  }
}
