// The buttons' icons, as SVG paths on a grid of 24 by 24.

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const PERSON = `${ring(9, 7, 3.4)}M2 21a7 7 0 0 1 14 0`;
const ROCK = "M3 20 4 12 10 5 17 7 21 14 20 20Z";
const LENS = `${ring(10, 10, 7)}M15.5 15.5 21 21M7 10h6`;

export const ICONS = {
  path: "M3 20h7a3.5 3.5 0 0 0 0-7H9a3.5 3.5 0 0 1 0-7h12M17 2l4 4-4 4",
  fence: "M5 4v17M12 4v17M19 4v17M2 9h20M2 16h20",
  area: `M3 8V3h5M16 3h5v5M21 16v5h-5M8 21H3v-5${ring(12, 12, 2.5)}`,
  formation: [[12, 5], [8, 12], [16, 12], [4, 19], [20, 19]].map(([x, y]) => ring(x, y, 1.6)).join(""),
  line: [5, 12, 19].map((x) => ring(x, 24 - x, 1.8)).join(""),
  shape: "M4 20 3 8l8 3 4-8 6 10-4 8Z",
  template: "M12 2l6 19L2 9h20L6 21Z",
  close: "M18.4 18.4a9 9 0 1 1 0-12.8M19 11v2",
  learn: "M4 4h16v16H4ZM12 8v8M8 12h8",
  behaviour: "M9 17v-2.5a6.5 6.5 0 1 1 6 0V17ZM10 21h4",
  cancel: "M5 5l14 14M19 5 5 19",
  add: `${ring(8, 15, 5.5)}M14.5 9.5a5.5 5.5 0 0 1 0 11M19 2v6M16 5h6`,
  spawn: `${PERSON}M19 6v8M15 10h8`,
  remove: `${PERSON}M16 10h7`,
  block: `${ROCK}M10 5l1 7 9 8M11 12H4`,
  unblock: `${ROCK}M9 11l6 6M15 11l-6 6`,
  undo: "M4 9h10.5a5.5 5.5 0 0 1 0 11H8M9 4 4 9l5 5",
  redo: "M20 9H9.5a5.5 5.5 0 0 0 0 11H16M15 4l5 5-5 5",
  stop: "M8 3h8l5 5v8l-5 5H8l-5-5V8ZM8 12h8",
  pause: "M7 5h1v14H7ZM16 5h1v14h-1Z",
  step: "M5 5l10 7-10 7ZM19 5v14",
  restart: "M19 5 9 12l10 7ZM5 5v14",
  staging: `M3 7h3M10 7h11M3 17h11M18 17h3${ring(8, 7, 2)}${ring(16, 17, 2)}`,
  groups: "M10 4 8 20M16 4l-2 16M5 9h15M4 15h15",
  view: `M2 12q10-13 20 0q-10 13-20 0${ring(12, 12, 2)}`,
  save: "M12 3v12M7 10l5 5 5-5M4 16v4h16v-4",
  together: `M3 6h18M3 18h18${ring(6, 12, 1.5)}${ring(12, 12, 1.5)}${ring(18, 12, 1.5)}`,
  spread: [5, 12, 19].map((y) => `M3 ${y}h17M18 ${y - 2}l3 2-3 2`).join(""),
  patrol: "M8 18a6 6 0 0 1 0-12h7M12 3l3 3-3 3M19 6.8A6 6 0 0 1 16 18h-4",
  store: "M6 3h12v18l-6-5-6 5Z",
  all: [ring(7, 7, 2.5), ring(17, 7, 2.5), ring(7, 17, 2.5), ring(17, 17, 2.5)].join(""),
  closer: `${LENS}M10 7v6`,
  farther: LENS,
  find: `${ring(12, 12, 7)}M12 2v6M12 16v6M2 12h6M16 12h6`,
};
