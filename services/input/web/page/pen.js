// Whatever draws: a pen, a mouse or a finger. Strokes go to Sketchpath sample by sample, and a
// brush's line when it ends.

/** @import { Link } from "./link.js" */
/** @import { Ink, Pixel, Sample } from "./types" */
/** @import { View } from "./view.js" */
import { settings } from "./settings.js";
import { world } from "./world.js";

const [TIP, BARREL, SECOND_BARREL, ERASER] = [1, 2, 4, 32]; // bits of PointerEvent.buttons
const REPEAT_MS = 100; // a pen held still goes on saying so: it may be a long press
const DRAWING_MS = 1000; // where strokes add up, a lift this long ends the drawing
const MOST_PAINTED_POINTS = 10000;

/** A pen's barrel button also counts as "down" in hover. With the tip down, it is a right click.
 * @param {PointerEvent} event */
function touches({ buttons, pointerType, pressure }) {
  const isRightClick = buttons & BARREL && (pointerType === "mouse" || pressure > 0);
  return Boolean(pointerType === "touch" || buttons & (TIP | ERASER) || isRightClick);
}

/** @param {PointerEvent} event @param {boolean} contact @returns {Sample} */
export function sampleOf(event, contact) {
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
  earlier = /** @type {Pixel[][]} */ ([]); // the finished strokes of a drawing that may get more
  pause = 0;
  ink = /** @type {Ink | null} */ (null); // the stroke under way
  spent = /** @type {number | null} */ (null); // the pointer whose stroke was cancelled, until it lifts

  /** @param {Link} link @param {View} view @param {() => void} changed */
  constructor(link, view, changed) {
    this.link = link;
    this.view = view;
    this.changed = changed;
    setInterval(() => this.repeat(), REPEAT_MS);
  }

  /** @param {PointerEvent} event */
  handle(event) {
    const contact = event.type !== "pointerup" && touches(event);
    if (this.spent === event.pointerId && contact && event.type !== "pointerdown") return;
    this.spent = null;
    if (!this.ink && contact && this.link.isUp) this.begin(event);
    const ink = this.ink;
    if (ink?.pointer !== event.pointerId) return;
    // A move with nothing pressed means that the release was lost, somewhere along the way.
    const lost = !contact && event.type !== "pointerup";
    // getCoalescedEvents exists only in a secure context, which a page from the LAN is not.
    const merged = event.type === "pointermove" ? event.getCoalescedEvents?.() : null;
    const samples = (merged?.length ? merged : [event]).map((each) => sampleOf(each, contact));
    this.add(ink, lost ? [{ ...ink.last, contact: false }] : samples);
    if (!contact) this.finish(ink);
  }

  cancel() {
    if (!this.ink && !this.earlier.length) return;
    if (!this.ink?.brush) this.link.send({ type: "draw", ...this.view.report([], "pen"), cancel: true });
    clearTimeout(this.pause);
    this.earlier = [];
    this.spent = this.ink?.pointer ?? null;
    this.ink = null;
  }

  /** @param {PointerEvent} event */
  begin(event) {
    const { mode, lookahead_cells, detail, close, save_as } = settings;
    clearTimeout(this.pause);
    let brush = event.buttons & BARREL ? null : settings.brush;
    if (event.buttons & ERASER) brush = brush === "block" || brush === "unblock" ? "unblock" : "remove";
    const [add, staging] = [settings.add || event.shiftKey, { ...settings.staging }];
    const animation = mode === "behaviour" ? settings.animation : null;
    const tool = { mode, add, lookahead_cells, staging, detail, close, save_as, animation };
    Object.assign(settings, { animation: null, more: false });
    const last = sampleOf(event, true);
    this.ink = { pointer: event.pointerId, device: event.pointerType, brush, tool, cells: [], last, sentMs: 0 };
  }

  /** @param {Ink} ink @param {Sample[]} samples */
  add(ink, samples) {
    ink.cells.push(...samples.map(({ x, y }) => this.view.toCell(x, y)));
    ink.last = samples[samples.length - 1];
    ink.sentMs = performance.now();
    if (!ink.brush) this.link.send({ type: "draw", ...this.view.report(samples, ink.device), tool: ink.tool });
  }

  repeat() {
    const [ink, now] = [this.ink, performance.now()];
    if (ink && now - ink.sentMs >= REPEAT_MS) this.add(ink, [{ ...ink.last, seconds: now / 1000 }]);
  }

  /** @param {Ink} ink */
  finish({ brush, cells, tool }) {
    if (brush) {
      const stride = Math.ceil(cells.length / MOST_PAINTED_POINTS);
      const line = cells.filter((_, index) => index % stride === 0);
      const { scatter_count: count, kind } = settings;
      this.link.send({ type: "paint", brush, line, pixels_per_cell: this.view.scale, count, kind });
    }
    const isIcon = tool.mode === "behaviour" && world.sentence.awaits_icon;
    const takesMore = !brush && (isIcon || world.tools.many_stroke_modes.includes(tool.mode));
    this.earlier = takesMore ? [...this.earlier, cells] : [];
    if (takesMore) this.pause = setTimeout(() => this.endDrawing(), DRAWING_MS);
    this.ink = null;
  }

  endDrawing() {
    this.earlier = [];
    settings.save_as = null;
    this.changed();
  }
}
