// Waiting and repeating.

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function debounced(action, ms = 150) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, ms);
  };
}

/** Repeats while the page is open and in view. A failed round leaves the last state showing. */
export async function poll(signal, ms, step) {
  for (await sleep(ms); !signal.aborted; await sleep(ms)) {
    if (!document.hidden) await step().catch(() => {});
  }
}
