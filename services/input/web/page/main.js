// The pen page: it joins the link, the pointers, the toolbar and the canvas.

/** @import { Pixel } from "./types" */
import { actionsFor } from "./actions.js";
import { makeCard } from "./card.js";
import { element, onPress } from "./dom.js";
import { draw } from "./draw.js";
import { Fingers } from "./fingers.js";
import { showLegend } from "./legend.js";
import { Link } from "./link.js";
import { Pen } from "./pen.js";
import { identity, recall, remember, settings } from "./settings.js";
import { Teaching } from "./teaching.js";
import { Toolbar } from "./toolbar.js";
import { View } from "./view.js";
import { say, showWords } from "./words.js";
import { colourOf, placeOf, selection, takeFrame, world } from "./world.js";

const MIDDLE_BUTTON = 4;
const WHEEL_FACTOR = 1.0015; // for each pixel scrolled
const WHEEL_LINE_PIXELS = 33;
const PICTURE_RETRY_MS = 1000;
const ZOOM_FACTOR = 1.4;
/** @type {Record<string, Pixel>} */
const ARROWS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };
const POINTER_EVENTS = /** @type {const} */ (["pointerdown", "pointermove", "pointerup", "pointercancel"]);
const MOVING_PARTS = ["positions", "poses", "walks", "inks", "seconds"]; // no control shows these

const canvas = /** @type {HTMLCanvasElement} */ (element("map"));
export const view = Object.assign(new View(), recall());
export const link = new Link(onFrame, onLinkChange);
const pen = new Pen(link, view, changed);
const fingers = new Fingers(view, pen, (text) => say(text, changed));
let controls = /** @type {{toolbar: Toolbar, teaching: Teaching} | null} */ (null);
let hover = /** @type {Pixel | null} */ (null);
let fittedFor = "";
const stale = { map: false, controls: false, isRequested: false };

function changed(touchesControls = true, touchesMap = true) {
  stale.map ||= touchesMap;
  stale.controls ||= touchesControls;
  if (!stale.isRequested) requestAnimationFrame(show);
  stale.isRequested = true;
}

function show() {
  stale.isRequested = false;
  if (!controls) return;
  showWords(link.isUp, pen.ink);
  if (stale.controls) {
    controls.toolbar.update();
    controls.teaching.update();
    showLegend();
    element("card").hidden = !settings.card;
    keepFitted();
  }
  if (stale.map) draw(canvas, view, pen, hover);
  stale.map = stale.controls = false;
}

// Teach's panels and a turned screen change the free room. A view that was chosen stays as it is.
function keepFitted() {
  const layout = `${view.map.hash} ${view.width} ${view.height} ${settings.mode === "behaviour"}`;
  if (layout === fittedFor || view.isChosen || settings.more || pen.ink) return;
  fittedFor = layout;
  frame([]);
}

/** @param {number[]} slots with none, everyone */
function frame(slots) {
  view.frame((slots.length ? slots : [...world.crowd.keys()]).map(placeOf), element("stage").getBoundingClientRect());
  stale.map = true;
}

function find() {
  frame(selection());
  view.isChosen = true;
}

/** @param {number} factor @param {Pixel} at */
function zoom(factor, at = [view.width / 2, view.height / 2]) {
  view.move(at, at, factor);
  changed();
}

function makeControls() {
  const teaching = new Teaching(link, view, pen, fingers.isPalm, changed);
  const actions = actionsFor(link, {
    cancel: { run: () => teaching.say({ cancel: true }) },
    destroy: { run: () => teaching.say({ destroy: true }) },
    closer: { run: () => zoom(ZOOM_FACTOR) },
    farther: { run: () => zoom(1 / ZOOM_FACTOR) },
    find: { run: find },
  });
  onPress(element("take"), fingers.isPalm, () => link.send({ type: "answer", take: true }));
  onPress(element("decline"), fingers.isPalm, () => link.send({ type: "answer", take: false }));
  makeCard();
  // The card is closed by a press that began on it, and not by the click that ends the one on Help.
  onPress(element("card"), fingers.isPalm, () => {
    settings.card = false;
    changed();
  });
  return { teaching, toolbar: new Toolbar(actions, fingers.isPalm, changed) };
}

/** @param {Record<string, unknown>} parts */
function onFrame(parts) {
  takeFrame(parts);
  if (parts.map && world.map) begin(world.map);
  const names = Object.keys(parts);
  const touchesControls = names.some((name) => !MOVING_PARTS.includes(name));
  changed(
    touchesControls,
    names.some((name) => name !== "seconds"),
  );
}

/** With each connection's first frame. @param {View["map"]} map */
function begin(map) {
  if (map.hash !== view.map.hash) {
    world.picture = null;
    view.isChosen = false;
  }
  view.map = map;
  identity.person = world.you;
  if (!world.kinds.some((kind) => kind.name === settings.kind)) settings.kind = "";
  remember(view);
  document.title = `${world.title} · Sketchpath`;
  document.body.style.setProperty("--you", colourOf(world.you));
  controls ??= makeControls();
  if (!world.picture) loadPicture(map);
}

/** @param {View["map"]} map */
function loadPicture(map) {
  const picture = new Image();
  picture.onerror = () => setTimeout(() => link.isUp && view.map === map && loadPicture(map), PICTURE_RETRY_MS);
  picture.onload = () => {
    world.picture = picture;
    changed();
  };
  picture.src = `map.png${location.search}&map=${map.hash}`;
}

function onLinkChange() {
  pen.cancel();
  changed();
}

function resize() {
  view.width = Math.max(canvas.clientWidth, 1);
  view.height = Math.max(canvas.clientHeight, 1);
  canvas.width = Math.round(view.width * devicePixelRatio);
  canvas.height = Math.round(view.height * devicePixelRatio);
  changed();
}

/** @param {PointerEvent} event */
function onPointer(event) {
  const wasBusy = Boolean(pen.ink);
  const isDrag = event.pointerType === "mouse" && Boolean(event.buttons & MIDDLE_BUTTON);
  if (event.type === "pointerdown" && event.isTrusted) canvas.setPointerCapture(event.pointerId);
  if (event.pointerType === "touch") fingers.handle(event);
  else if (event.type === "pointercancel") pen.cancel();
  else if (isDrag && !wasBusy) view.move([0, 0], [event.movementX, event.movementY]);
  else pen.handle(event);
  hover = event.pointerType === "touch" ? null : [event.clientX, event.clientY];
  if (wasBusy || pen.ink || isDrag || fingers.down.size || world.behaviours?.length)
    changed(event.type !== "pointermove");
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.key === "Escape") {
    pen.cancel();
    Object.assign(settings, { card: false, more: false, animation: null });
  } else if (ARROWS[event.key] && !settings.card) view.move([0, 0], ARROWS[event.key]);
  else if (!controls?.toolbar.pressKey(event)) return;
  event.preventDefault();
  changed();
}

/** @param {WheelEvent} event */
function onWheel(event) {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? WHEEL_LINE_PIXELS : 1);
  zoom(WHEEL_FACTOR ** -pixels, [event.clientX, event.clientY]);
}

for (const type of POINTER_EVENTS) {
  canvas.addEventListener(type, onPointer);
  addEventListener(type, (event) => event.pointerType === "pen" && fingers.notePen(event), true);
}
canvas.addEventListener("pointerleave", () => {
  hover = null;
  changed(false);
});
// On an iPad these would otherwise start Scribble, a magnifier, or the browser's own zoom.
for (const type of ["touchstart", "touchmove", "gesturestart", "contextmenu"]) {
  canvas.addEventListener(type, (event) => event.preventDefault(), { passive: false });
}
canvas.addEventListener("wheel", onWheel, { passive: false });
addEventListener("keydown", onKey);
addEventListener("resize", resize);
addEventListener("blur", onLinkChange);
// A phone may end a hidden page without a word.
for (const type of ["pagehide", "visibilitychange"]) addEventListener(type, () => remember(view));
resize();
