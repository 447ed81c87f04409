// The camera: straight above, with (x, y) at the middle of the canvas. Pixels are CSS pixels.

const MOST_SCALE = 80; // pixels a cell
const MOST_FRAMING_SCALE = 28;
const FRAMING_MARGIN_CELLS = 20;
const COMFORTABLE_SCALE = 8; // if the whole map fits at this, it is shown whole

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export class View {
  constructor() {
    Object.assign(this, { x: 0, y: 0, scale: 10, width: 1, height: 1, map: { width: 1, height: 1 } });
  }

  // As the protocol's Camera.
  get camera() {
    const { x, y, width, height } = this;
    return { x, y, z: 0, distance: height / this.scale, width_pixels: width, height_pixels: height };
  }

  toCell(x, y) {
    return [this.x + (x - this.width / 2) / this.scale, this.y + (y - this.height / 2) / this.scale];
  }

  toPixel(x, y) {
    return [(x - this.x) * this.scale + this.width / 2, (y - this.y) * this.scale + this.height / 2];
  }

  // The ground under the pixel `from` comes to lie under `to`, enlarged by `factor`.
  move(from, to, factor = 1) {
    const [x, y] = this.toCell(...from);
    const whole = Math.min(this.width / this.map.width, this.height / this.map.height);
    this.scale = clamp(this.scale * factor, Math.min(whole / 2, COMFORTABLE_SCALE), MOST_SCALE);
    this.x = clamp(x - (to[0] - this.width / 2) / this.scale, -0.5, this.map.width);
    this.y = clamp(y - (to[1] - this.height / 2) / this.scale, -0.5, this.map.height);
  }

  // Show these points, in the part of the canvas that the toolbar leaves free.
  frame(points, coveredPixels) {
    const sides = [this.map.width, this.map.height];
    const room = [this.width, Math.max(this.height - coveredPixels, this.height / 3)];
    const showsAll = !points.length || sides.every((side, axis) => side * COMFORTABLE_SCALE <= room[axis]);
    const spans = sides.map((side, axis) => {
      if (showsAll) return [-1.5, side + 0.5];
      const along = points.map((point) => point[axis]).sort((a, b) => a - b);
      return [along[0] - FRAMING_MARGIN_CELLS, along[along.length - 1] + FRAMING_MARGIN_CELLS];
    });
    this.scale = Math.min(MOST_FRAMING_SCALE, ...spans.map(([low, high], axis) => room[axis] / (high - low)));
    const [x, y] = spans.map(([low, high], axis) => {
      const half = Math.min(room[axis] / this.scale, sides[axis]) / 2;
      return clamp((low + high) / 2, half - 0.5, sides[axis] - half - 0.5);
    });
    this.x = x;
    this.y = y + (this.height - room[1]) / 2 / this.scale;
  }
}
