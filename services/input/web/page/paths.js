// Shapes for the canvas, in cells.

/** @import { Point } from "./types" */

const LEAST_BREAK_CELLS = 1.6;
const CHEVRON_PIXELS = 44;
const SIDES = [
  [1, 0],
  [0, 1],
  [-1, 0],
  [0, -1],
];

/** @param {Point[]} points */
export function line(points, path = new Path2D()) {
  if (points.length) path.moveTo(points[0][0], points[0][1]);
  for (const point of points) path.lineTo(point[0], point[1]);
  return path;
}

/** @param {number} x @param {number} y @param {number} radius */
export function disc(x, y, radius, path = new Path2D()) {
  path.moveTo(x + radius, y);
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

/** @param {Point[]} cells */
export function squares(cells, side = 1) {
  const path = new Path2D();
  for (const cell of cells) path.rect(cell[0] - side / 2, cell[1] - side / 2, side, side);
  return path;
}

/** The sides of these cells that face no other of them. @param {Int32Array[]} cells */
export function border(cells) {
  const inside = new Set(cells.map(([x, y]) => `${x},${y}`));
  const path = new Path2D();
  for (const [x, y] of cells) {
    for (const [dx, dy] of SIDES) {
      if (inside.has(`${x + dx},${y + dy}`)) continue;
      path.moveTo(x + (dx - dy) / 2, y + (dy - dx) / 2);
      path.lineTo(x + (dx + dy) / 2, y + (dy + dx) / 2);
    }
  }
  return path;
}

/** A remainder's points, which break off as services/common/strokes/stretches.py says.
 * @param {Point[]} points */
export function stretches(points) {
  const path = new Path2D();
  /** @param {number} to */
  const step = (to) => Math.hypot(points[to][0] - points[to - 1][0], points[to][1] - points[to - 1][1]);
  points.forEach((point, index) => {
    const breaks = index > 1 && step(index - 1) === 0 && step(index) > LEAST_BREAK_CELLS;
    path[breaks ? "moveTo" : "lineTo"](point[0], point[1]);
  });
  return path;
}

/** An arrowhead at `to`. @param {Point} from @param {Point} to @param {number} pixel @param {Path2D} path */
export function chevron(from, to, pixel, path) {
  const [x, y, dx, dy] = [to[0], to[1], to[0] - from[0], to[1] - from[1]];
  const share = (5 * pixel) / Math.hypot(dx, dy);
  const [u, v] = [dx * share, dy * share];
  line([[x - u - v, y - v + u], to, [x - u + v, y - v - u]], path);
}

/** Counted from the end, so that they stay in place while the route is walked.
 * @param {Point[]} points @param {number} pixel @param {Path2D} path */
export function chevrons(points, pixel, path) {
  let since = 0;
  for (let at = points.length - 1; at > 0; at--) {
    const length = Math.hypot(points[at][0] - points[at - 1][0], points[at][1] - points[at - 1][1]);
    since += length;
    if (since < CHEVRON_PIXELS * pixel || !length) continue;
    chevron(points[at - 1], points[at], pixel, path);
    since = 0;
  }
  return path;
}
