// Who is signed in, and which gallery is open. The key lasts as long as the tab.

export const session = {
  me: null,
  galleries: [],
  gallery: null,
  /** Aborts when the page is left. */
  signal: null,

  get key() {
    return sessionStorage.getItem("limen.key");
  },
  set key(secret) {
    if (secret) sessionStorage.setItem("limen.key", secret);
    else sessionStorage.removeItem("limen.key");
  },
};

/** Only hides what would be refused: the API enforces the roles. */
export const may = (...roles) => ["admin", ...roles].includes(session.me.role);
export const runsSite = () => may() && session.me.galleries === null;

export function openGallery(name = session.gallery ?? localStorage.getItem("limen.gallery")) {
  const names = session.galleries.map((gallery) => gallery.name);
  session.gallery = names.includes(name) ? name : (names[0] ?? null);
  if (session.gallery) localStorage.setItem("limen.gallery", session.gallery);
}

export const inGallery = (...parts) => ["galleries", session.gallery, ...parts].join("/");

/** Shows a page, afresh if it is the present one. */
export function go(path = location.hash.slice(2)) {
  if (location.hash.slice(2) !== path) history.pushState(null, "", `#/${path}`);
  dispatchEvent(new Event("hashchange"));
}
