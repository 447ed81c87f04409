// The camera: straight above, with (x, y) at the middle of the canvas. Pixels are CSS pixels.

/** @import { Pixel, Sample } from "./types" */

const MOST_SCALE = 80; // pixels a cell
const MOST_FRAMING_SCALE = 28;
const FRAMING_MARGIN_CELLS = 20;
const COMFORTABLE_SCALE = 8; // if the whole map fits at this, it is shown whole
const FINGER_PIXELS = 1.75; // that count as one, which widens every tolerance by as much

/** @param {number} value @param {number} least @param {number} most */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export class View {
  x = 0;
  y = 0;
  scale = 10;
  width = 1;
  height = 1;
  map = { width: 1, height: 1, hash: "" };
  isChosen = false; // the person has moved it, so it is no longer fitted to the free room

  /** The protocol's Camera, and the samples in its pixels.
   * @param {Sample[]} samples @param {string} device */
  report(samples, device) {
    const unit = device === "touch" ? FINGER_PIXELS : 1;
    const [width_pixels, height_pixels] = [this.width, this.height].map((side) => Math.max(side / unit, 1));
    return {
      camera: { x: this.x, y: this.y, z: 0, distance: this.height / this.scale, width_pixels, height_pixels },
      samples: samples.map((sample) => ({ ...sample, x: sample.x / unit, y: sample.y / unit })),
    };
  }

  /** @param {number} x @param {number} y @returns {Pixel} */
  toCell(x, y) {
    return [this.x + (x - this.width / 2) / this.scale, this.y + (y - this.height / 2) / this.scale];
  }

  /** @param {number} x @param {number} y @returns {Pixel} */
  toPixel(x, y) {
    return [(x - this.x) * this.scale + this.width / 2, (y - this.y) * this.scale + this.height / 2];
  }

  /** The ground under the pixel `from` comes to lie under `to`, enlarged by `factor`.
   * @param {Pixel} from @param {Pixel} to */
  move(from, to, factor = 1) {
    const [x, y] = this.toCell(...from);
    const whole = Math.min(this.width / this.map.width, this.height / this.map.height);
    this.scale = clamp(this.scale * factor, Math.min(whole / 2, COMFORTABLE_SCALE, this.scale), MOST_SCALE);
    this.x = clamp(x - (to[0] - this.width / 2) / this.scale, Math.min(-0.5, this.x), Math.max(this.map.width, this.x));
    this.y = clamp(
      y - (to[1] - this.height / 2) / this.scale,
      Math.min(-0.5, this.y),
      Math.max(this.map.height, this.y),
    );
    this.isChosen = true;
  }

  /** Show these points in the part of the canvas that the controls leave free.
   * @param {Pixel[]} points @param {DOMRect} free */
  frame(points, free) {
    const sides = [this.map.width, this.map.height];
    const room = [Math.max(free.width, this.width / 4), Math.max(free.height, this.height / 4)];
    const showsAll = !points.length || sides.every((side, axis) => side * COMFORTABLE_SCALE <= room[axis]);
    const spans = sides.map((side, axis) => {
      if (showsAll) return [-1, side];
      const along = points.map((point) => point[axis]).sort((a, b) => a - b);
      const [low, high] = [along[0] - FRAMING_MARGIN_CELLS, along[along.length - 1] + FRAMING_MARGIN_CELLS];
      return [Math.max(low, -1), Math.min(high, side)];
    });
    this.scale = Math.min(MOST_FRAMING_SCALE, ...spans.map(([low, high], axis) => room[axis] / (high - low)));
    const [x, y] = spans.map(([low, high], axis) => {
      const half = Math.min(room[axis] / this.scale, sides[axis]) / 2;
      return clamp((low + high) / 2, half - 0.5, sides[axis] - half - 0.5);
    });
    this.x = x + (this.width / 2 - free.left - free.width / 2) / this.scale;
    this.y = y + (this.height / 2 - free.top - free.height / 2) / this.scale;
  }
}
