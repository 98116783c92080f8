// Follows the event stream. EventSource cannot send the Authorization header.

import { request } from "./api.js";
import { sleep } from "./time.js";

const RETRY_MS = 2000;

async function* lines(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const parts = (unfinished + read.value).split("\n");
    unfinished = parts.pop();
    yield* parts;
  }
}

/** After a break it resumes where it was, until `signal` aborts. */
export async function follow(query, signal, { onEvent, onLive }) {
  let after;
  while (!signal.aborted) {
    try {
      const reply = await request("GET", "events/stream", { query: { ...query, after }, signal });
      onLive(true);
      let position;
      for await (const line of lines(reply.body)) {
        if (line.startsWith("id: ")) position = line.slice(4);
        else if (line.startsWith("data: ")) onEvent(JSON.parse(line.slice(6)));
        else if (!line) after = position;
      }
    } catch {
      // Shown as "Reconnecting".
    }
    onLive(false);
    await sleep(RETRY_MS);
  }
}
