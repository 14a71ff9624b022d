// Line icons on a grid of 24.
import { svg } from "../lib/dom.js";

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  access: `${circle(8, 15, 4)}M11 12l9-8M16.5 7.5l2.5 2.5`,
  alerts: "M6 17v-6a6 6 0 0 1 12 0v6l1.5 1.5h-15zM10 21.5h4",
  alike: `M4 8V4h4M16 4h4v4M20 16v4h-4M8 20H4v-4${circle(12, 10, 2)}M8.5 16.5a3.5 3 0 0 1 7 0`,
  ban: `${circle(12, 12, 8.5)}M6 6l12 12`,
  cameras: "M5 7h9a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V9a2 2 0 0 1 2-2zM16 11l5-3v9l-5-3",
  cases: "M3 7a2 2 0 0 1 2-2h4l2 2.5h8a2 2 0 0 1 2 2V17a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  clock: `${circle(12, 12, 8.5)}M12 7.5V12l3 2`,
  close: "M6 6l12 12M18 6L6 18",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  edit: "M4 20l1-4.5L16 4.5 19.5 8l-11 11zM13.5 7l3.5 3.5",
  external: "M14 4h6v6M20 4l-9 9M18 14v5H5V6h5",
  faces: `${circle(12, 12, 8.5)}M9 10v.5M15 10v.5M9 14.5a4 4 0 0 0 6 0`,
  filters: `M4 8h9M17 8h3M4 16h3M11 16h9${circle(15, 8, 2)}${circle(9, 16, 2)}`,
  info: `${circle(12, 12, 8.5)}M12 11.5V16M12 8v.2`,
  left: "M14.5 6l-6 6 6 6",
  minus: "M5 12h14",
  movement: "M4 17c5 0 4-9 10-9h5.5M16 4.5L19.5 8 16 11.5",
  pause: "M9 6v12M15 6v12",
  people: `${circle(12, 5, 2)}M8 14V9.5h8V14M10.3 10v11M13.7 10v11`,
  pictures: `M4 5h16v14H4zM4 16.5l5-5 4 4 2.5-2.5L20 17.5${circle(15.5, 9, 0.6)}`,
  pin: `M12 21c-4.5-4.5-6.5-7.5-6.5-11a6.5 6.5 0 0 1 13 0c0 3.5-2 6.5-6.5 11z${circle(12, 10, 2)}`,
  play: "M8 5.5v13l10.5-6.5z",
  plus: "M12 5v14M5 12h14",
  recordings: "M4 5h16v14H4zM8 5v14M16 5v14M4 9.5h4M4 14.5h4M16 9.5h4M16 14.5h4",
  refresh: "M19.5 12a7.5 7.5 0 1 1-2.5-5.6L19.5 9M19.5 4v5h-5",
  right: "M9.5 6l6 6-6 6",
  search: `${circle(10.5, 10.5, 6.5)}M15.5 15.5L20 20`,
  signOut: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  tag: `M4 4h7.5l8.5 8.5-7.5 7.5L4 11.5z${circle(8.5, 8.5, 0.6)}`,
  teach: "M2.5 9.5L12 5l9.5 4.5L12 14zM6.5 12v4.5c3 2.5 8 2.5 11 0V12",
  theme: "M20 14a8.3 8.3 0 0 1-10-10 8.3 8.3 0 1 0 10 10z",
  trash: "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l1 13h9l1-13",
  upload: "M12 16V5M7.5 9L12 4.5 16.5 9M5 20h14",
  warning: "M12 4l9 16H3zM12 10.5V14M12 17v.2",
};

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
}
