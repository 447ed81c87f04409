// Who is who: the people at pages, and the kinds of agent.

import { bodyPicture } from "./bodies.js";
import { element, fill, make } from "./dom.js";
import { colourOf, world } from "./world.js";

const PICTURE_PIXELS = 20;
const MOST_KINDS = 6; // the commonest

/** @param {[number, string, boolean]} who */
function personChip([person, name, isYou]) {
  const dot = make("i", { title: name });
  dot.style.background = colourOf(person);
  return isYou ? make("span", {}, dot, `You: ${name}`) : dot;
}

/** @param {import("./types").Kind | null} kind none for food */
function kindChip(kind) {
  if (!kind) return make("span", {}, make("i", { className: "food" }), "food");
  const src = bodyPicture(kind.body, "stand", kind.colour, false, PICTURE_PIXELS * devicePixelRatio).toDataURL();
  return make("span", {}, make("img", { src, alt: "" }), make("em", {}, kind.name || "agent"));
}

export function showLegend() {
  const { people, you, kinds, crowd, food } = world;
  /** @type {[number, string, boolean][]} */
  const present = people.map(([person, name]) => [person, name, person === you]);
  fill(
    element("people"),
    present.sort((a, b) => Number(b[2]) - Number(a[2])),
    personChip,
  );
  const counts = kinds.map(() => 0);
  for (const agent of crowd) counts[agent.kind]++;
  const commonest = [...kinds.keys()].filter((kind) => counts[kind]).sort((a, b) => counts[b] - counts[a]);
  const shown = [
    ...kinds.filter((_, kind) => commonest.slice(0, MOST_KINDS).includes(kind)),
    ...(food.length ? [null] : []),
  ];
  fill(element("legend"), shown.length > 1 || shown[0]?.name ? shown : [], kindChip);
}
