// What the page knows of the run: the parts of frames (see frames.py), unpacked.

function bytes(base64) {
  const text = atob(base64);
  const found = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) found[at] = text.charCodeAt(at);
  return found.buffer;
}

function rows(flat, columns) {
  const count = flat.length / columns;
  return Array.from({ length: count }, (_, row) => flat.subarray(row * columns, (row + 1) * columns));
}

const ints = (base64, columns) => rows(new Int32Array(bytes(base64)), columns);
const points = (base64) => rows(new Float32Array(bytes(base64)), 2);

function squares(cells) {
  const path = new Path2D();
  for (const [x, y] of cells) path.rect(x - 0.5, y - 0.5, 1, 1);
  return path;
}

// The sides of these cells that face no other of them.
function border(cells) {
  const inside = new Set(cells.map(([x, y]) => `${x},${y}`));
  const path = new Path2D();
  for (const [x, y] of cells) {
    for (const [dx, dy] of [[1, 0], [0, 1], [-1, 0], [0, -1]]) {
      if (inside.has(`${x + dx},${y + dy}`)) continue;
      path.moveTo(x + (dx - dy) / 2, y + (dy - dx) / 2);
      path.lineTo(x + (dx + dy) / 2, y + (dy + dx) / 2);
    }
  }
  return path;
}

const UNPACK = {
  crowd: (part) =>
    ints(part, 5).map(([id, kind, size, selected, stuck]) => ({ id, kind, size, selected, stuck })),
  positions: points,
  roles: (part) => new Int32Array(bytes(part)),
  places: (part) => ints(part, 3),
  preview: (part) => part && { ...part, places: ints(part.places, 3) },
  walks: (part) => ints(part, 2),
  edits(part) {
    const cells = ints(part, 3);
    return { closed: cells.filter((cell) => cell[2]), opened: squares(cells.filter((cell) => !cell[2])) };
  },
  fences: (part) =>
    part.map((fence) => ({ ...fence, cells: squares(ints(fence.cells, 2)), outline: points(fence.outline) })),
  orders: (part) =>
    part.map((order) => ({
      route: points(order.route),
      remainder: points(order.remainder),
      area: squares(ints(order.area, 2)),
      border: border(ints(order.area, 2)),
    })),
};

export const world = {
  map: null,
  picture: null,
  title: "",
  seconds: 0,
  crowd: [],
  positions: [],
  edits: UNPACK.edits(""),
  roles: [],
  places: [],
  fences: [],
  orders: [],
  walks: [],
  groups: [],
  food: [],
  behaviours: [],
  sentence: { hint: "", awaits_icon: false, is_begun: false, editing: null },
  ink: [],
  marks: [],
  notices: [],
  preview: null,
  controls: { paused: false, speed: 1, undoable: 0, redoable: 0, finished: false },
};

export function takeFrame(frame) {
  for (const [name, part] of Object.entries(frame)) world[name] = UNPACK[name] ? UNPACK[name](part) : part;
}
