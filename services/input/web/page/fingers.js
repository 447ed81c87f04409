// One finger draws, and two pan and zoom. Beside a pen, fingers only move the view.

/** @import { Pen } from "./pen.js" */
/** @import { Pixel } from "./types" */
/** @import { View } from "./view.js" */
import { settings } from "./settings.js";

// A touch wider than this is no fingertip. With no pen about, it is more likely a thumb.
const [PALM_PIXELS, PALM_PIXELS_WITHOUT_PEN] = [70, 100];
const PEN_NEAR_MS = 300; // the hand that holds the pen lies on the glass before and after it
const PEN_FOUND = "Fingers now only move the view, since you have a pen. View, then Finger, changes that";

export class Fingers {
  down = /** @type {Map<number, Pixel>} */ (new Map()); // by pointer; one taken for a palm stays out
  penSeenMs = -Infinity;

  /** @param {View} view @param {Pen} pen @param {(text: string) => void} say */
  constructor(view, pen, say) {
    this.view = view;
    this.pen = pen;
    this.say = say;
  }

  /** @param {PointerEvent} event */
  notePen(event) {
    this.penSeenMs = event.timeStamp;
    this.down.clear();
    this.dropStroke();
    if (settings.has_pen) return;
    Object.assign(settings, { has_pen: true, finger_draws: false });
    if (navigator.maxTouchPoints) this.say(PEN_FOUND);
  }

  /** @param {PointerEvent} event */
  isPalm = (event) => {
    const penIsNear = this.pen.ink?.device === "pen" || event.timeStamp - this.penSeenMs < PEN_NEAR_MS;
    const isWide = Math.max(event.width, event.height) > (settings.has_pen ? PALM_PIXELS : PALM_PIXELS_WITHOUT_PEN);
    return event.pointerType === "touch" && (penIsNear || isWide);
  };

  /** @param {PointerEvent} event */
  handle(event) {
    const [id, isNew] = [event.pointerId, event.type === "pointerdown"];
    const isDrawing = this.pen.ink?.pointer === id;
    if (this.isPalm(event) || event.type === "pointercancel") {
      this.down.delete(id);
      if (isDrawing) this.dropStroke();
    } else if (event.type === "pointerup") {
      this.down.delete(id);
      if (isDrawing) this.pen.handle(event);
    } else if (isNew || this.down.has(id)) {
      const before = isNew ? null : this.grip();
      this.down.set(id, [event.clientX, event.clientY]);
      const after = this.grip();
      if (this.down.size > 1) this.dropStroke();
      else if (isDrawing || (isNew && settings.finger_draws)) this.pen.handle(event);
      if (before && after) this.view.move(before.middle, after.middle, after.span / before.span);
    }
  }

  dropStroke() {
    if (this.pen.ink?.device === "touch") this.pen.cancel();
  }

  /** What moves the view. @returns {{middle: Pixel, span: number} | null} */
  grip() {
    const [first, second] = this.down.values();
    if (!second) return first && !settings.finger_draws ? { middle: first, span: 1 } : null;
    const span = Math.max(Math.hypot(first[0] - second[0], first[1] - second[1]), 1);
    return { middle: [(first[0] + second[0]) / 2, (first[1] + second[1]) / 2], span };
  }
}
