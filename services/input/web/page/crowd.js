// Drawing the agents: a disc behind those who are chosen, a body each, and what some are doing.

/** @import { Painter } from "./painter.js" */
import { bodyPicture, PICTURE_SHARE, spanOf } from "./bodies.js";
import { colour } from "./painter.js";
import { line } from "./paths.js";
import { colourOf, placeOf, selection, world } from "./world.js";

const TURNING_CELLS = 0.15; // it faces the other way once it has gone this far back
const DOT_CELLS = 0.01; // some browsers draw nothing for a line of no length
const ROLES = 3; // none, and the two in a formation

let seen = { crowd: /** @type {typeof world.crowd} */ ([]), farthest: new Float32Array(), left: new Uint8Array() };

/** For each slot, whether the agent last went to the left. */
function facings() {
  const { crowd, positions } = world;
  if (seen.crowd !== crowd) {
    const had = new Map(seen.crowd.map((agent, slot) => [agent.id, seen.left[slot]]));
    const left = Uint8Array.from(crowd, (agent) => had.get(agent.id) ?? 0);
    seen = { crowd, left, farthest: Float32Array.from(crowd, (_, slot) => positions[2 * slot]) };
  }
  const { farthest, left } = seen;
  for (let slot = 0; slot < crowd.length; slot++) {
    const ahead = (positions[2 * slot] - farthest[slot]) * (left[slot] ? -1 : 1);
    if (ahead < -TURNING_CELLS) left[slot] ^= 1;
    if (ahead > 0 || ahead < -TURNING_CELLS) farthest[slot] = positions[2 * slot];
  }
  return left;
}

/** @param {Painter} painter */
export function drawCrowd(painter) {
  const { context, view, pixel, density } = painter;
  const { crowd, positions, kinds, roles, teams, poses, preview, tools } = world;
  const spans = kinds.map((kind) => spanOf(kind.body, kind.size * view.scale)); // in pixels
  const [[left, top], [right, bottom]] = [view.toCell(-40, -40), view.toCell(view.width + 40, view.height + 40)];
  /** @type {number[]} */
  const inSight = [];
  for (let slot = 0; slot < crowd.length; slot++) {
    const x = positions[2 * slot];
    const y = positions[2 * slot + 1];
    if (x > left - 2 && x < right + 2 && y > top - 2 && y < bottom + 2) inSight.push(slot);
  }
  /** @param {HTMLCanvasElement} picture @param {number} slot @param {number} pixels */
  const stamp = (picture, slot, pixels) => {
    const side = pixels * pixel * PICTURE_SHARE;
    context.drawImage(picture, positions[2 * slot] - side / 2, positions[2 * slot + 1] - side / 2, side, side);
  };
  /** @param {Iterable<number>} slots @param {string} fill @param {number} margin in pixels */
  const discs = (slots, fill, margin) => {
    // As dots of a thick line: two cheap calls each, where a picture or an arc costs several times more.
    /** @type {Path2D[]} */
    const dots = [];
    for (const slot of slots) {
      dots[crowd[slot].kind] ??= new Path2D();
      dots[crowd[slot].kind].moveTo(positions[2 * slot], positions[2 * slot + 1]);
      dots[crowd[slot].kind].lineTo(positions[2 * slot] + DOT_CELLS, positions[2 * slot + 1]);
    }
    dots.forEach((path, kind) => {
      painter.edged(path, fill, spans[kind] + margin);
    });
  };
  context.globalAlpha = 1;
  discs(world.lit, colour("lit"), 10);
  if (preview?.gesture === "select") {
    const chosen = new Set(preview.agents);
    discs(
      inSight.filter((slot) => chosen.has(crowd[slot].id)),
      colour("highlighted"),
      7,
    );
  }
  for (const person of new Set(crowd.map((agent) => agent.selected))) {
    if (person)
      discs(
        inSight.filter((slot) => crowd[slot].selected === person),
        colourOf(person),
        3,
      );
  }
  /** @type {Map<number, HTMLCanvasElement>} */
  const pictures = new Map();
  const [facesLeft, crosses] = [facings(), new Path2D()];
  for (const slot of inSight) {
    const { kind, stuck } = crowd[slot];
    const dress = ((teams[slot] + 1) * kinds.length + kind) * ROLES + roles[slot] + 1;
    const look = (dress * tools.poses.length + poses[slot]) * 2 + facesLeft[slot];
    let picture = pictures.get(look);
    if (!picture) {
      const own = roles[slot] < 0 ? kinds[kind].colour : colour(`role-${roles[slot]}`);
      const coat = world.team_colours[teams[slot]] ?? own;
      picture = bodyPicture(
        kinds[kind].body,
        tools.poses[poses[slot]],
        coat,
        facesLeft[slot] > 0,
        spans[kind] * density,
      );
      pictures.set(look, picture);
    }
    stamp(picture, slot, spans[kind]);
    if (stuck) cross(placeOf(slot), 0.35 * spans[kind] * pixel, crosses);
  }
  painter.stroke(crosses, "text", 4.5);
  painter.stroke(crosses, "trouble", 2.5);
}

/** @param {[number, number]} place @param {number} reach @param {Path2D} path */
function cross([x, y], reach, path) {
  for (const down of [reach, -reach])
    line(
      [
        [x - reach, y - down],
        [x + reach, y + down],
      ],
      path,
    );
}

/** Who it is, and what it does. @param {number} slot */
export function describe(slot) {
  const name = world.kinds[world.crowd[slot].kind].name || "agent";
  const activity = world.activities[world.doing[slot]];
  return activity ? `${name} · ${activity[0]}: ${activity[1]}` : name;
}

/** For one who is selected alone, and for the one under a pointer, in a scene that has behaviours.
 * @param {Painter} painter @param {[number, number] | null} pointer in pixels */
export function drawDoings(painter, pointer) {
  if (!world.behaviours.length) return;
  const chosen = selection();
  const slots = new Set(chosen.length === 1 && !world.sentence.is_begun ? chosen : []);
  if (pointer) {
    const [x, y] = painter.view.toCell(...pointer);
    const gaps = world.crowd.map((_, slot) =>
      Math.hypot(world.positions[2 * slot] - x, world.positions[2 * slot + 1] - y),
    );
    const least = gaps.reduce((a, b) => Math.min(a, b), Infinity);
    if (least < Math.max(0.8, 12 * painter.pixel)) slots.add(gaps.indexOf(least));
  }
  for (const slot of slots) {
    const { body, size } = world.kinds[world.crowd[slot].kind];
    painter.label(describe(slot), ...placeOf(slot), spanOf(body, size * painter.view.scale) / 2 + 14);
  }
}
