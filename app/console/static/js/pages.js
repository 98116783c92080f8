// Each page's module exports `render({ id, signal })`, and is loaded when first needed.

import { may } from "./session.js";

export const PAGES = {
  people: {
    title: "People",
    allowed: () => may("enrol", "review"),
    load: () => import("./people/grid.js"),
    loadOne: () => import("./people/person.js"),
  },
  try: { title: "Try", allowed: () => may("identify"), load: () => import("./try/page.js") },
  review: { title: "Review", allowed: () => may("review"), load: () => import("./review/page.js") },
  cameras: {
    title: "Cameras",
    allowed: () => may("review"),
    load: () => import("./cameras/page.js"),
  },
  jobs: {
    title: "Jobs",
    allowed: () => may("identify", "enrol"),
    load: () => import("./jobs/list.js"),
    loadOne: () => import("./jobs/job.js"),
  },
  settings: { title: "Settings", allowed: may, load: () => import("./settings/page.js") },
  start: { title: "Get started", unlisted: true, allowed: may, load: () => import("./start.js") },
};
