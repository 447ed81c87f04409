// Drawing the world on the canvas. Units are cells. Whatever a colour says, a shape says too.

const style = getComputedStyle(document.documentElement);
const colour = (name) => style.getPropertyValue(`--${name}`);
const KINDS = 5;
const LEAST_AGENT_PIXELS = 3;
const GOAL_RING_CELLS = 1.1;
const LEAST_BREAK_CELLS = 1.6;
const FOOD_CELLS = 0.22;
// For each role in a sentence: its ring's colour, and how many cells it lies outside the footprint.
const RINGS = { group: ["group", 0.65], subject: ["selected", 0.35], target: ["trouble", 0.35], tapped: ["highlighted", 0.1] };
const CHEVRON_PIXELS = 44;

export function draw(canvas, view, world, ink, earlier) {
  const context = canvas.getContext("2d");
  const density = canvas.width / view.width;
  context.resetTransform();
  context.clearRect(0, 0, canvas.width, canvas.height);
  if (!world.map) return;
  const [left, top] = view.toPixel(0, 0);
  context.setTransform(view.scale * density, 0, 0, view.scale * density, left * density, top * density);
  context.lineCap = context.lineJoin = "round";
  const painter = new Painter(context, 1 / view.scale);
  drawGround(painter, world);
  world.fences.forEach((fence) => drawFence(painter, fence));
  world.orders.forEach((order, index) => drawOrder(painter, order, ...world.walks[index]));
  drawPlaces(painter, [...world.places, ...(world.preview?.places ?? [])]);
  drawFood(painter, world.food);
  drawSentence(painter, world);
  drawCrowd(painter, world);
  world.notices.filter((notice) => notice.at).forEach((notice) => drawMark(painter, notice));
  for (const cells of earlier) painter.edged(line(cells), "highlighted", 3);
  if (ink) painter.edged(line(ink.cells), ink.brush ? "selected" : "highlighted", ink.brush ? 7 : 3);
}

class Painter {
  constructor(context, pixel) {
    Object.assign(this, { context, pixel });
  }

  fill(path, name, opacity = 1) {
    Object.assign(this.context, { fillStyle: colour(name), globalAlpha: opacity });
    this.context.fill(path);
  }

  stroke(path, name, pixels, opacity = 1, dashPixels = []) {
    const lineWidth = pixels * this.pixel;
    Object.assign(this.context, { strokeStyle: colour(name), lineWidth, globalAlpha: opacity });
    this.context.setLineDash(dashPixels.map((length) => length * this.pixel));
    this.context.stroke(path);
  }

  // With a dark edge, so that it shows on any ground.
  edged(path, name, pixels, opacity = 1, dashPixels = []) {
    this.stroke(path, "panel", pixels + 2.5, opacity * 0.8, dashPixels);
    this.stroke(path, name, pixels, opacity, dashPixels);
  }
}

function line(points, path = new Path2D()) {
  if (points.length) path.moveTo(...points[0]);
  for (const point of points) path.lineTo(...point);
  return path;
}

// A remainder's points, which break off as services/common/strokes/stretches.py says.
function stretches(points) {
  const path = new Path2D();
  const step = (to) => Math.hypot(...points[to].map((each, axis) => each - points[to - 1][axis]));
  points.forEach((point, index) => {
    const breaks = index > 1 && step(index - 1) === 0 && step(index) > LEAST_BREAK_CELLS;
    path[breaks ? "moveTo" : "lineTo"](...point);
  });
  return path;
}

function disc(x, y, radius, path = new Path2D()) {
  path.moveTo(x + radius, y);
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

function drawGround(painter, { map, picture, edits }) {
  painter.context.globalAlpha = 1;
  if (picture) painter.context.drawImage(picture, -0.5, -0.5, map.width, map.height);
  painter.fill(edits.opened, "opened");
  const boulders = new Path2D();
  for (const [x, y] of edits.closed) boulders.rect(x - 0.45, y - 0.45, 0.9, 0.9);
  painter.stroke(boulders, "panel", 2);
  painter.fill(boulders, "boulder");
}

function drawFence(painter, { cells, outline, closed }) {
  const rail = line(outline);
  if (closed) rail.closePath();
  painter.fill(cells, "fence", 0.42);
  painter.stroke(rail, "fence", 4);
  painter.stroke(rail, "fence", 9, 1, [0, 16]);
  painter.stroke(rail, "text", 3.5, 1, [0, 16]);
}

function drawOrder(painter, { route, remainder, area, border }, behind, selected) {
  const name = selected ? "selected" : "text";
  painter.fill(area, "area", 0.35);
  painter.edged(border, name, 2);
  painter.edged(stretches(remainder), "text", 3, 0.55, [2, 9]);
  if (!route.length) return;
  painter.stroke(line(route.slice(0, behind)), name, 3, 0.35);
  const ahead = route.slice(Math.max(behind - 1, 0));
  const ring = Math.max(GOAL_RING_CELLS, 7 * painter.pixel);
  const path = disc(...route[route.length - 1], ring, line(ahead));
  addChevrons(path, ahead, painter.pixel);
  painter.edged(path, name, 3);
}

// Counted from the end, so that they stay in place while the route is walked.
function addChevrons(path, points, pixel) {
  let since = 0;
  for (let at = points.length - 1; at > 0; at--) {
    const [x, y] = points[at];
    const [dx, dy] = [x - points[at - 1][0], y - points[at - 1][1]];
    const length = Math.hypot(dx, dy);
    since += length;
    if (since < CHEVRON_PIXELS * pixel || !length) continue;
    const [u, v] = [(5 * pixel * dx) / length, (5 * pixel * dy) / length];
    line([[x - u - v, y - v + u], [x, y], [x - u + v, y - v - u]], path);
    since = 0;
  }
}

function drawPlaces(painter, places) {
  const marks = [new Path2D(), new Path2D()];
  for (const [x, y, role] of places) marks[role ? 1 : 0].rect(x - 0.36, y - 0.36, 0.72, 0.72);
  marks.forEach((path, role) => painter.fill(path, `role-${role}`, 0.85));
}

function drawFood(painter, food) {
  const crumbs = new Path2D();
  for (const [x, y] of food) disc(x, y, Math.max(FOOD_CELLS, 2 * painter.pixel), crumbs);
  painter.stroke(crumbs, "panel", 2);
  painter.fill(crumbs, "food");
}

function drawSentence(painter, { ink, marks }) {
  for (const points of ink) painter.edged(line(points), "text", 3);
  for (const [role, x, y, size] of marks) painter.edged(disc(x, y, size / 2 + RINGS[role][1]), RINGS[role][0], 3);
}

function drawCrowd(painter, { crowd, positions, preview, roles }) {
  const lit = new Set(preview?.gesture === "select" ? preview.agents : []);
  const bodies = Array.from({ length: KINDS + 2 }, () => new Path2D());
  const [selected, highlighted, crosses] = [new Path2D(), new Path2D(), new Path2D()];
  crowd.forEach((agent, slot) => {
    const [x, y] = positions[slot];
    const radius = Math.max(agent.size / 2 - 0.14, LEAST_AGENT_PIXELS * painter.pixel);
    disc(x, y, radius, bodies[roles[slot] >= 0 ? KINDS + roles[slot] : agent.kind % KINDS]);
    if (agent.selected) disc(x, y, radius + 3 * painter.pixel, selected);
    if (lit.has(agent.id)) disc(x, y, radius + 5 * painter.pixel, highlighted);
    if (agent.stuck) {
      line([[x - radius, y - radius], [x + radius, y + radius]], crosses);
      line([[x - radius, y + radius], [x + radius, y - radius]], crosses);
    }
  });
  for (const [path, name] of [[highlighted, "highlighted"], [selected, "selected"]]) {
    painter.stroke(path, "panel", 2, 0.8);
    painter.fill(path, name);
  }
  bodies.forEach((path, kind) => {
    painter.stroke(path, "panel", 2);
    painter.fill(path, kind < KINDS ? `kind-${kind}` : `role-${kind - KINDS}`);
  });
  painter.stroke(crosses, "text", 4.5);
  painter.stroke(crosses, "trouble", 2.5);
}

function drawMark(painter, { at, trouble }) {
  const rings = disc(...at, 18 * painter.pixel, disc(...at, 9 * painter.pixel));
  painter.stroke(rings, trouble ? "text" : "panel", 6);
  painter.stroke(rings, trouble ? "trouble" : "text", 3);
}
