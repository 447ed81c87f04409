// The pen page: it joins the link, the pointers, the toolbar and the canvas.

import { actionsFor, settings } from "./actions.js";
import { draw } from "./draw.js";
import { Fingers } from "./fingers.js";
import { Link } from "./link.js";
import { Pen } from "./pen.js";
import { Teaching } from "./teaching.js";
import { Toolbar } from "./toolbar.js";
import { View } from "./view.js";
import { showWords } from "./words.js";
import { takeFrame, world } from "./world.js";

const MIDDLE_BUTTON = 4;
const WHEEL_FACTOR = 1.0015; // for each pixel scrolled
const WHEEL_LINE_PIXELS = 33;
const PAN_PIXELS = 60;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const POINTER_EVENTS = ["pointerdown", "pointermove", "pointerup", "pointercancel"];

const canvas = document.getElementById("map");
const toolbarElement = document.getElementById("toolbar");
export const view = new View();
const link = new Link(onFrame, onLinkChange);
const pen = new Pen(link, view, settings, changed);
const fingers = new Fingers(view, pen);
const teaching = new Teaching(link, view, pen, (event) => fingers.isPalm(event), changed);
const actions = actionsFor(link, world, { zoom, find }, teaching);
const toolbar = new Toolbar(toolbarElement, actions, (event) => fingers.isPalm(event), changed);
let isMapStale = false;
let isRequested = false;

function changed(touchesMap = true) {
  isMapStale ||= touchesMap;
  if (isRequested) return;
  isRequested = true;
  requestAnimationFrame(() => {
    if (isMapStale) draw(canvas, view, world, pen.ink, pen.earlier);
    isRequested = isMapStale = false;
    toolbar.update();
    teaching.update(world);
    showWords(world, link.isUp, pen.ink);
  });
}

function onFrame(frame) {
  const isFirst = !world.map;
  takeFrame(frame);
  if (isFirst) {
    view.map = world.map;
    document.title = `${world.title} · Sketchpath`;
    find();
  }
  changed(Object.keys(frame).some((name) => name !== "seconds"));
}

function onLinkChange(isUp) {
  pen.cancel();
  if (isUp && !world.picture) {
    const picture = new Image();
    picture.onload = () => changed(Boolean((world.picture = picture)));
    picture.src = `map.png${location.search}`;
  }
  changed();
}

function zoom(factor, at = [view.width / 2, view.height / 2]) {
  view.move(at, at, factor);
  changed();
}

function find() {
  const selected = world.positions.filter((_, slot) => world.crowd[slot].selected);
  view.frame(selected.length ? selected : world.positions, view.height - toolbarElement.offsetTop);
}

function resize() {
  view.width = Math.max(canvas.clientWidth, 1);
  view.height = Math.max(canvas.clientHeight, 1);
  canvas.width = Math.round(view.width * devicePixelRatio);
  canvas.height = Math.round(view.height * devicePixelRatio);
  changed();
}

function onPointer(event) {
  const wasBusy = Boolean(pen.ink);
  const isDrag = event.pointerType === "mouse" && event.buttons & MIDDLE_BUTTON;
  if (event.type === "pointerdown" && event.isTrusted) canvas.setPointerCapture(event.pointerId);
  if (event.pointerType === "touch") fingers.handle(event);
  else if (event.type === "pointercancel") pen.cancel();
  else if (isDrag && !wasBusy) view.move([0, 0], [event.movementX, event.movementY]);
  else pen.handle(event);
  if (wasBusy || pen.ink || isDrag || fingers.down.size) changed();
}

function onKey(event) {
  const arrow = ARROWS[event.key];
  if (event.key === "Escape") pen.cancel();
  else if (arrow) view.move([0, 0], arrow.map((sign) => sign * PAN_PIXELS));
  else if (!toolbar.pressKey(event)) return;
  event.preventDefault();
  changed();
}

function onWheel(event) {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? WHEEL_LINE_PIXELS : 1);
  zoom(WHEEL_FACTOR ** -pixels, [event.clientX, event.clientY]);
}

for (const type of POINTER_EVENTS) {
  canvas.addEventListener(type, onPointer);
  addEventListener(type, (event) => event.pointerType === "pen" && fingers.notePen(event), true);
}
// On an iPad these would otherwise start Scribble, a magnifier, or the browser's own zoom.
for (const type of ["touchstart", "touchmove", "gesturestart", "contextmenu"]) {
  canvas.addEventListener(type, (event) => event.preventDefault(), { passive: false });
}
canvas.addEventListener("wheel", onWheel, { passive: false });
addEventListener("keydown", onKey);
addEventListener("resize", resize);
addEventListener("blur", () => {
  pen.cancel();
  changed();
});
toolbar.update();
resize();
