// Numbers, times and the API's codes, in words.

const dateAndTime = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "medium",
});
const dateOnly = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

export const moment = (iso) => dateAndTime.format(new Date(iso));
export const day = (iso) => dateOnly.format(new Date(iso));
export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 1 });
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const people = (n) => count(n, "person", "people");
export const oneIn = (rate) => `1 in ${number(Math.round(1 / rate))}`;
export const words = (code) => code[0].toUpperCase() + code.slice(1).replaceAll("_", " ");
export const percent = (share) =>
  share.toLocaleString("en", { style: "percent", maximumSignificantDigits: 2 });

/** A position in a clip, as 1:02.5. */
export function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

/** Only a match has a name: a candidate's is never the headline. */
export const faceTitle = (face) =>
  face.subject?.name ??
  { possible: "Not sure", unknown: "Unknown", unusable: "Unusable" }[face.decision];

/** From a `datetime-local` field, which is in the browser's time zone. */
export const instant = (local) => local && new Date(local).toISOString();
