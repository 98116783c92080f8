// Line icons on a 24 px grid.

const SVG = "http://www.w3.org/2000/svg";
const PATHS = {
  people: "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4.5 20c1-3.5 3.8-5 7.5-5s6.5 1.5 7.5 5",
  try: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5M9 12a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
  review: "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M8 12.5l3 3 5-6",
  cameras: "M3 7h12v10H3zM15 11l6-3v8l-6-3",
  jobs: "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0M12 7v5l3 2",
  settings:
    "M4 7h9M17 7h3M4 17h3M11 17h9M13 7a2 2 0 1 0 4 0a2 2 0 1 0-4 0M7 17a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
  out: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  upload: "M12 15V4M8 8l4-4 4 4M4 15v5h16v-5",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
  close: "M6 6l12 12M18 6L6 18",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  key: "M3 12a4 4 0 1 0 8 0a4 4 0 1 0-8 0M11 12h10v4M17 12v3",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS(SVG, tag));
  svg.classList.add("icon");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", PATHS[name]);
  svg.append(path);
  return svg;
}
