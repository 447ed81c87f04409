// The gesture card.

import { element, make, picture } from "./dom.js";
import { world } from "./world.js";

const SKETCH_UNITS = /** @type {const} */ ([84, 56]);

export function makeCard() {
  const { card, controls, signs } = world.tools;
  /** @param {string} title @param {(Node | string)[]} words */
  const text = (title, ...words) => make("p", {}, make("b", {}, title), ...words);
  const legend = signs.map(([meaning, sign]) => make("span", {}, picture({ sign }), meaning));
  element("card").append(
    make("h1", {}, "What a stroke means", make("small", {}, "Tap to close")),
    ...card.map(({ title, words, stroke, under, agents }) =>
      make("div", {}, picture({ under, agents, stroke }, ...SKETCH_UNITS), text(title, words)),
    ),
    make("div", {}, text("Signs in Teach", ...legend)),
    ...controls.map(([title, words]) => make("div", {}, text(title, words))),
  );
}
