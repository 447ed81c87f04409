// Drawing the world on the canvas. Units are cells. Whatever a colour says, a shape says too.

/** @import { Pen } from "./pen.js" */
/** @import { Order, Point } from "./types" */
/** @import { View } from "./view.js" */
import { drawCrowd, drawDoings } from "./crowd.js";
import { Painter } from "./painter.js";
import { chevron, chevrons, disc, line, squares } from "./paths.js";
import { settings } from "./settings.js";
import { colourOf, placeOf, world } from "./world.js";

const GOAL_RING_CELLS = 1.1;
const FOOD_CELLS = 0.2;
const MOST_NAMED_WAYPOINTS = 200;
// For each role in a sentence: its ring's colour, and how many pixels it lies outside the footprint.
/** @type {Record<string, [string, number]>} */
const RINGS = { group: ["group", 13], subject: ["you", 8], target: ["trouble", 8], tapped: ["highlighted", 5] };

/** @param {HTMLCanvasElement} canvas @param {View} view @param {Pen} pen
 * @param {[number, number] | null} pointer where a pen or a mouse hovers */
export function draw(canvas, view, pen, pointer) {
  const painter = new Painter(canvas, view);
  drawGround(painter);
  world.orders.forEach((order, index) => {
    drawOrder(painter, order, world.walks[index][0], world.walks[index][1]);
  });
  const places = [...world.places, ...(world.preview?.places ?? [])];
  for (const role of [0, 1]) {
    painter.fill(
      squares(
        places.filter((place) => Math.min(place[2], 1) === role),
        0.72,
      ),
      `role-${role}`,
      0.85,
    );
  }
  drawFood(painter);
  drawWaypoints(painter);
  drawCrowd(painter);
  drawLessons(painter);
  drawDoings(painter, pen.ink || world.sentence.is_begun ? null : pointer);
  for (const { at, trouble } of world.notices) if (at) drawMark(painter, at, trouble);
  for (const [person, points] of world.inks) painter.edged(line(points), colourOf(person), 3);
  for (const cells of pen.earlier) painter.edged(line(cells), colourOf(world.you), 3);
  if (pen.ink) painter.edged(line(pen.ink.cells), colourOf(world.you), pen.ink.brush ? 7 : 3);
}

/** @param {Painter} painter */
function drawGround(painter) {
  const { map, picture, edits, fences } = world;
  painter.context.globalAlpha = 1;
  if (map && picture) painter.context.drawImage(picture, -0.5, -0.5, map.width, map.height);
  painter.fill(edits.opened, "opened");
  painter.stroke(edits.closed, "panel", 2);
  painter.fill(edits.closed, "boulder");
  for (const { cells, rail } of fences) {
    painter.fill(cells, "fence", 0.42);
    painter.stroke(rail, "fence", 4);
    painter.stroke(rail, "fence", 9, 1, [0, 16]);
    painter.stroke(rail, "text", 3.5, 1, [0, 16]);
  }
}

/** A route has the colour of whoever gave it, and is thinner while none of its agents is selected.
 * @param {Painter} painter @param {Order} order @param {number} behind @param {number} holder */
function drawOrder(painter, order, behind, holder) {
  const { route, remainder, area, person } = order;
  const [name, pixels] = [person || holder ? colourOf(person || holder) : "text", holder ? 3.5 : 2];
  if (area) {
    painter.fill(area[0], "area", 0.35);
    painter.edged(area[1], name, 2);
  }
  if (remainder) painter.edged(remainder, "text", 3, 0.55, [2, 9]);
  if (!route.length) return;
  const pixel = painter.pixel;
  if (order.drawn?.behind !== behind || order.drawn.pixel !== pixel) {
    const [left, goal] = [route.slice(Math.max(behind - 1, 0)), route[route.length - 1]];
    const ahead = disc(goal[0], goal[1], Math.max(GOAL_RING_CELLS, 7 * pixel), line(left));
    order.drawn = { behind, pixel, walked: line(route.slice(0, behind)), ahead: chevrons(left, pixel, ahead) };
  }
  painter.stroke(order.drawn.walked, name, pixels, 0.35);
  painter.edged(order.drawn.ahead, name, pixels);
}

/** @param {Painter} painter */
function drawFood(painter) {
  const crumbs = new Path2D();
  for (const at of world.food) disc(at[0], at[1], Math.max(FOOD_CELLS, 2 * painter.pixel), crumbs);
  painter.stroke(crumbs, "panel", 2);
  painter.fill(crumbs, "food");
}

/** @param {Painter} painter */
function drawWaypoints(painter) {
  const { points, links } = world.waypoints;
  if (settings.mode === "waypoints") {
    const known = new Set(links.map(([from, to]) => from * points.length + to));
    const [both, single] = [new Path2D(), new Path2D()];
    for (const [from, to] of links) {
      const [start, end] = [points[from], points[to]].map(([x, y]) => [x, y]);
      const isMutual = known.has(to * points.length + from);
      if (!isMutual || from < to) line([start, end], isMutual ? both : single);
      if (!isMutual)
        chevron(
          start,
          [0, 1].map((axis) => 0.4 * start[axis] + 0.6 * end[axis]),
          painter.pixel,
          single,
        );
    }
    painter.stroke(both, "text", 1.5, 0.6);
    painter.edged(single, "area", 2);
  }
  const pins = new Path2D();
  for (const [x, y] of points) disc(x, y, 3 * painter.pixel, pins);
  painter.edged(pins, "text", 2);
  if (points.length <= MOST_NAMED_WAYPOINTS) for (const [x, y, name] of points) painter.label(name, x, y, 0);
}

/** One's own lesson has a colour for each role, and names; another's is all in their colour.
 * @param {Painter} painter */
function drawLessons(painter) {
  for (const [person, ink, marks] of world.lessons) {
    const [isOurs, theirs] = [person === world.you, colourOf(person)];
    for (const points of ink) painter.edged(line(points), theirs, 3, isOurs ? 1 : 0.6);
    for (const [role, x, y, size, noun, agent] of marks) {
      const slot = world.crowd.findIndex(({ id }) => id === agent);
      const at = slot < 0 ? [x, y] : placeOf(slot);
      const [name, margin] = RINGS[role];
      const pixels = size / 2 / painter.pixel + margin;
      painter.edged(disc(at[0], at[1], pixels * painter.pixel), isOurs && name !== "you" ? name : theirs, 2.5);
      const isNamed = role !== "group" && (role !== "tapped" || marks.every((m) => m[5] !== agent || m[0] === role));
      if (isOurs && isNamed) painter.label(noun, at[0], at[1], pixels + 12);
    }
  }
}

/** @param {Painter} painter @param {Point} at @param {boolean} trouble */
function drawMark(painter, at, trouble) {
  const rings = disc(at[0], at[1], 18 * painter.pixel, disc(at[0], at[1], 9 * painter.pixel));
  painter.stroke(rings, trouble ? "text" : "panel", 6);
  painter.stroke(rings, trouble ? "trouble" : "text", 3);
}
