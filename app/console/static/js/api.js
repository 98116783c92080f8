// The public API. Paths are relative, so the console also works behind a proxy's prefix.

import { h } from "./dom.js";
import { go, session } from "./session.js";
import { toast } from "./ui/states.js";

export class Problem extends Error {
  constructor(problem) {
    super(problem.detail.replaceAll("`", ""));
    Object.assign(this, problem);
  }
}

function encoded(into, fields) {
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) {
      if (value !== undefined && value !== null && value !== "") into.append(name, value);
    }
  }
  return into;
}

/** Leaving a page cancels its reads, and never its writes. */
export async function request(method, path, { query = {}, json, form, key, signal } = {}) {
  const headers = { Authorization: `Bearer ${key ?? session.key}` };
  if (json) headers["Content-Type"] = "application/json";
  const reply = await fetch(`v1/${path}?${encoded(new URLSearchParams(), query)}`, {
    method,
    headers,
    body: form ? encoded(new FormData(), form) : JSON.stringify(json),
    signal: signal ?? (method === "GET" ? session.signal : null),
  }).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Problem({ code: "unreachable", detail: "Limen cannot be reached." });
  });
  if (reply.ok) return reply;
  if (reply.status === 401 && !key && session.key) {
    toast("This key is no longer valid.", "bad");
    signOut();
  }
  const fromProxy = { status: reply.status, detail: `The server answered ${reply.status}.` };
  const problem = await reply.json().catch(() => fromProxy);
  throw new Problem(problem.detail ? problem : fromProxy);
}

async function call(method, path, options) {
  const reply = await request(method, path, options);
  return reply.status === 204 ? null : reply.json();
}

export const get = (path, query) => call("GET", path, { query });
export const post = (path, json) => call("POST", path, { json });
export const patch = (path, json) => call("PATCH", path, { json });
export const remove = (path) => call("DELETE", path);
export const upload = (path, form, signal) => call("POST", path, { form, signal });
export const blob = async (path, query) => (await request("GET", path, { query })).blob();

export async function getAll(path, query) {
  const items = [];
  let cursor;
  do {
    const page = await get(path, { ...query, limit: 1000, cursor });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

export async function download(path, filename, query) {
  const href = URL.createObjectURL(await blob(path, query));
  h("a", { href, download: filename }).click();
  URL.revokeObjectURL(href);
}

export function signOut() {
  Object.assign(session, { key: null, me: null, galleries: [], gallery: null });
  go();
}
