// What the page knows of the run: the parts of frames (see frames.py), unpacked.

/** @import { Order, World } from "./types" */
import { border, line, squares, stretches } from "./paths.js";

const WINDOW = 1;

// The first frame has every part, and nothing reads the others until there is a map.
export const world = /** @type {World} */ ({ map: null, picture: null });

/** @param {string} base64 */
function bytes(base64) {
  const text = atob(base64);
  const found = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) found[at] = text.charCodeAt(at);
  return found;
}

/** @template {Int32Array | Float32Array} T @param {T} flat @param {number} columns */
function rows(flat, columns) {
  /** @param {number} row */
  const rowAt = (row) => /** @type {T} */ (flat.subarray(row * columns, (row + 1) * columns));
  return Array.from({ length: flat.length / columns }, (_, row) => rowAt(row));
}

/** @param {string} base64 */
const ints = (base64) => new Int32Array(bytes(base64).buffer);
/** @param {string} base64 */
const floats = (base64) => new Float32Array(bytes(base64).buffer);
/** @param {string} base64 */
const points = (base64) => rows(floats(base64), 2);

/** @typedef {{id: number, person: number, route: string, remainder: string, area: string}} PackedOrder */

/** An order never changes, so those that are known keep their shapes. @param {PackedOrder[]} part */
function ordersOf(part) {
  const known = new Map(world.orders?.map((order) => [order.id, order]));
  return part.map((order) => known.get(order.id) ?? orderOf(order));
}

/** @param {PackedOrder} order @returns {Order} */
function orderOf({ id, person, route, remainder, area }) {
  const cells = rows(ints(area), 2);
  return {
    id,
    person,
    route: points(route),
    remainder: remainder ? stretches(points(remainder)) : null,
    area: area ? [squares(cells), border(cells)] : null,
  };
}

/** @type {{[Name in keyof World]?: (part: any) => World[Name]}} */
const UNPACK = {
  crowd: (part) => rows(ints(part), 4).map((row) => ({ id: row[0], kind: row[1], selected: row[2], stuck: row[3] })),
  positions: floats,
  poses: bytes,
  roles: ints,
  teams: ints,
  doing: ints,
  lit: ints,
  places: (part) => rows(ints(part), 3),
  preview: (part) => part && { ...part, places: rows(ints(part.places), 3) },
  walks: (part) => rows(ints(part), 2),
  orders: ordersOf,
  waypoints: (part) => ({ ...part, links: rows(ints(part.links), 2) }),
  inks: (/** @type {[number, string][]} */ part) => part.map(([person, ink]) => [person, points(ink)]),
  edits(part) {
    const cells = rows(ints(part), 3);
    return {
      closed: squares(
        cells.filter((cell) => cell[2]),
        0.9,
      ),
      opened: squares(cells.filter((cell) => !cell[2])),
    };
  },
  fences: (/** @type {{cells: string, outline: string, closed: boolean}[]} */ part) =>
    part.map((fence) => {
      const rail = line(points(fence.outline));
      if (fence.closed) rail.closePath();
      return { cells: squares(rows(ints(fence.cells), 2)), rail };
    }),
};

/** @param {Record<string, unknown>} frame */
export function takeFrame(frame) {
  if (frame.map) world.orders = []; // a new connection, perhaps to a new run whose ids begin again
  for (const [name, part] of Object.entries(frame)) {
    const unpack = UNPACK[/** @type {keyof World} */ (name)];
    Reflect.set(world, name, unpack ? unpack(part) : part);
  }
}

/** @param {number} person */
export function colourOf(person) {
  const [windows, ...pages] = world.tools.colours;
  return person <= WINDOW ? windows : pages[(person - WINDOW - 1) % pages.length];
}

/** @param {number} slot @returns {[number, number]} */
export const placeOf = (slot) => [world.positions[2 * slot], world.positions[2 * slot + 1]];

/** The slots of this person's selection. */
export const selection = () => world.crowd.flatMap((agent, slot) => (agent.selected === world.you ? [slot] : []));
