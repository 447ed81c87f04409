// The pen, or a mouse: strokes go to Sketchpath sample by sample, and a brush's line when it ends.

import { world } from "./world.js";

const TIP = 1, BARREL = 2, SECOND_BARREL = 4, ERASER = 32; // bits of PointerEvent.buttons
const REPEAT_MS = 100; // a pen held still goes on saying so: it may be a long press
const MANY_STROKE_MODES = ["shape", "template"];
const DRAWING_MS = 1000; // in those, a lift this long ends the drawing
const MOST_PAINTED_POINTS = 10000;

// A pen's barrel button also counts as "down" in hover. With the tip down, it is a right click.
function touches({ buttons, pointerType, pressure }) {
  return Boolean(buttons & (TIP | ERASER) || (buttons & BARREL && (pointerType === "mouse" || pressure > 0)));
}

function sampleOf(event, contact) {
  return {
    x: event.clientX,
    y: event.clientY,
    seconds: event.timeStamp / 1000,
    contact,
    pressure: Math.min(Math.max(event.pressure, 0), 1),
    tilt_degrees: [event.tiltX ?? 0, event.tiltY ?? 0],
    barrel: [Boolean(event.buttons & BARREL), Boolean(event.buttons & SECOND_BARREL)],
    eraser: Boolean(event.buttons & ERASER),
  };
}

export class Pen {
  constructor(link, view, settings, changed) {
    Object.assign(this, { link, view, settings, changed });
    this.earlier = []; // the finished strokes of a drawing that may get more
    this.pause = null;
    this.ink = null; // the stroke under way
    this.spent = null; // the pointer whose stroke was cancelled, until it is lifted
    setInterval(() => this.repeat(), REPEAT_MS);
  }

  handle(event) {
    const contact = event.type !== "pointerup" && touches(event);
    if (this.spent === event.pointerId && contact && event.type !== "pointerdown") return;
    this.spent = null;
    if (!this.ink && contact && this.link.isUp) this.begin(event);
    if (this.ink?.pointer !== event.pointerId) return;
    // A move with nothing pressed means that the release was lost, somewhere along the way.
    const lost = !contact && event.type !== "pointerup";
    // getCoalescedEvents exists only in a secure context, which a page from the LAN is not.
    const merged = event.type === "pointermove" && event.getCoalescedEvents?.();
    const samples = (merged?.length ? merged : [event]).map((each) => sampleOf(each, contact));
    this.add(lost ? [{ ...this.ink.last, contact: false }] : samples);
    if (!contact) this.finish();
  }

  cancel() {
    if (!this.ink && !this.earlier.length) return;
    if (!this.ink?.brush) this.link.send({ type: "draw", camera: this.view.camera, samples: [], cancel: true });
    clearTimeout(this.pause);
    this.earlier = [];
    this.spent = this.ink?.pointer ?? null;
    this.ink = null;
  }

  begin(event) {
    const { mode, add, lookahead_cells, staging, detail, close, save_as, animation } = this.settings;
    clearTimeout(this.pause);
    let brush = event.buttons & BARREL ? null : this.settings.brush;
    if (event.buttons & ERASER) brush = brush === "block" || brush === "unblock" ? "unblock" : "remove";
    const tool = { mode, add: add || event.shiftKey, lookahead_cells, staging: { ...staging }, detail, close, save_as };
    if (animation && mode === "behaviour") tool.animation = animation;
    this.settings.animation = null;
    this.ink = { pointer: event.pointerId, brush, tool, cells: [], last: null, sentMs: 0 };
  }

  add(samples) {
    const { ink, view } = this;
    ink.cells.push(...samples.map(({ x, y }) => view.toCell(x, y)));
    ink.last = samples[samples.length - 1];
    ink.sentMs = performance.now();
    if (!ink.brush) this.link.send({ type: "draw", camera: view.camera, samples, tool: ink.tool });
  }

  repeat() {
    const now = performance.now();
    if (this.ink && now - this.ink.sentMs >= REPEAT_MS) this.add([{ ...this.ink.last, seconds: now / 1000 }]);
  }

  finish() {
    const { brush, cells } = this.ink;
    const stride = Math.ceil(cells.length / MOST_PAINTED_POINTS);
    const line = cells.filter((_, index) => index % stride === 0);
    if (brush) this.link.send({ type: "paint", brush, line, pixels_per_cell: this.view.scale });
    const { mode } = this.ink.tool;
    const takesMore = !brush && (MANY_STROKE_MODES.includes(mode) || (mode === "behaviour" && world.sentence.awaits_icon));
    this.earlier = takesMore ? [...this.earlier, cells] : [];
    if (takesMore) this.pause = setTimeout(() => this.endDrawing(), DRAWING_MS);
    this.ink = null;
  }

  endDrawing() {
    this.earlier = [];
    this.settings.save_as = null;
    this.changed();
  }
}
