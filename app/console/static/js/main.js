// Picks the page for the address, and shows it in the shell.

import { get, getAll, Problem } from "./api.js";
import { fill } from "./dom.js";
import { PAGES } from "./pages.js";
import { may, openGallery, session } from "./session.js";
import { shell } from "./shell.js";
import { signIn } from "./sign-in.js";
import { empty, failure, loading, toast } from "./ui/states.js";

const app = document.getElementById("app");
let visit = new AbortController();

function choosePage(name) {
  if (!session.gallery) return may() ? PAGES.start : null;
  const first = Object.values(PAGES).find((page) => page.allowed());
  return Object.hasOwn(PAGES, name) && PAGES[name].allowed() ? PAGES[name] : first;
}

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  session.signal = signal;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  if (!session.key) return signIn(app);

  let main = app;
  try {
    [session.me, session.galleries] = await Promise.all([
      session.me ?? get("me"),
      getAll("galleries"),
    ]);
    openGallery();
    const [, name, part] = location.hash.match(/^#\/(\w+)(?:\/([\w-]+))?$/) ?? [];
    const page = choosePage(name);
    main = shell(app, page);
    document.title = page ? `${page.title} · Limen` : "Limen";
    if (!page) return fill(main, empty("people", "No gallery yet", "Ask an admin to make one."));
    fill(main, loading());
    const id = page === PAGES[name] ? part : undefined;
    const { render } = await (id && page.loadOne ? page.loadOne() : page.load());
    const content = await render({ id, signal });
    if (signal.aborted) return;
    fill(main, content);
    scrollTo(0, 0);
    (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  } catch (error) {
    // A browser remembers a module that failed to load, until the page is loaded afresh.
    const retry = error instanceof Problem ? show : () => location.reload();
    if (!signal.aborted) fill(main, failure(error, retry));
  }
}

addEventListener("hashchange", show);
addEventListener("unhandledrejection", (event) => {
  if (event.reason.name === "AbortError") event.preventDefault();
  else toast(event.reason.message, "bad");
});
// A file that misses a drop zone would otherwise replace the console.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
show();
