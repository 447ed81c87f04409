// Two fingers pan and zoom. One finger does nothing, and neither does a palm.

const PALM_PIXELS = 70; // a touch wider than this is no fingertip
const PEN_NEAR_MS = 300; // the hand that holds the pen lies on the glass before and after it

export class Fingers {
  constructor(view, pen) {
    Object.assign(this, { view, pen });
    this.down = new Map(); // pixels, by pointer; a touch once taken for a palm stays out
    this.penSeenMs = -Infinity;
  }

  notePen(event) {
    this.penSeenMs = event.timeStamp;
    this.down.clear();
  }

  isPalm(event) {
    const penIsNear = this.pen.ink || event.timeStamp - this.penSeenMs < PEN_NEAR_MS;
    return Boolean(penIsNear) || Math.max(event.width, event.height) > PALM_PIXELS;
  }

  handle(event) {
    const id = event.pointerId;
    if (this.isPalm(event) || event.type === "pointerup" || event.type === "pointercancel") {
      this.down.delete(id);
    } else if (event.type === "pointerdown" || this.down.has(id)) {
      const before = this.grip();
      this.down.set(id, [event.clientX, event.clientY]);
      const after = this.grip();
      if (before && after) this.view.move(before.middle, after.middle, after.span / before.span);
    }
  }

  grip() {
    if (this.down.size !== 2) return null;
    const [[ax, ay], [bx, by]] = this.down.values();
    return { middle: [(ax + bx) / 2, (ay + by) / 2], span: Math.max(Math.hypot(ax - bx, ay - by), 1) };
  }
}
