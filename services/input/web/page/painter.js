// Drawing on the canvas in cells, with widths in pixels.

/** @import { View } from "./view.js" */

const style = getComputedStyle(document.documentElement);
/** @type {Record<string, string>} */
const colours = {};

/** One of style.css's colours by its name, or a colour as it is. @param {string} name */
export function colour(name) {
  colours[name] ??= style.getPropertyValue(`--${name}`).trim() || name;
  return colours[name];
}

export class Painter {
  /** @param {HTMLCanvasElement} canvas @param {View} view */
  constructor(canvas, view) {
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.view = view;
    this.pixel = 1 / view.scale; // in cells
    this.density = canvas.width / view.width;
    this.context.resetTransform();
    this.context.clearRect(0, 0, canvas.width, canvas.height);
    this.context.lineCap = this.context.lineJoin = "round";
    const [[left, top], scale] = [view.toPixel(0, 0), view.scale * this.density];
    this.context.setTransform(scale, 0, 0, scale, left * this.density, top * this.density);
  }

  /** @param {Path2D} path @param {string} name */
  fill(path, name, opacity = 1) {
    Object.assign(this.context, { fillStyle: colour(name), globalAlpha: opacity });
    this.context.fill(path);
  }

  /** @param {Path2D} path @param {string} name @param {number} pixels @param {number[]} dashPixels */
  stroke(path, name, pixels, opacity = 1, dashPixels = []) {
    Object.assign(this.context, { strokeStyle: colour(name), lineWidth: pixels * this.pixel, globalAlpha: opacity });
    this.context.setLineDash(dashPixels.map((length) => length * this.pixel));
    this.context.stroke(path);
  }

  /** With a dark edge, so that it shows on any ground.
   * @param {Path2D} path @param {string} name @param {number} pixels @param {number[]} dashPixels */
  edged(path, name, pixels, opacity = 1, dashPixels = []) {
    this.stroke(path, "panel", pixels + 2.5, opacity * 0.8, dashPixels);
    this.stroke(path, name, pixels, opacity, dashPixels);
  }

  /** Words on a dark ground, so many pixels above a place that is in sight.
   * @param {string} text @param {number} x @param {number} y @param {number} lift */
  label(text, x, y, lift, name = "text") {
    const { context, view } = this;
    const [across, down] = view.toPixel(x, y);
    if (across < 0 || down < 0 || across > view.width || down > view.height) return;
    context.save();
    context.setTransform(this.density, 0, 0, this.density, 0, 0);
    Object.assign(context, { font: "12px system-ui, sans-serif", textBaseline: "middle", globalAlpha: 1 });
    const width = context.measureText(text).width + 8;
    const left = Math.max(Math.min(across - width / 2, view.width - width), 0);
    context.fillStyle = colour("panel");
    context.fillRect(left, down - lift - 8, width, 16);
    context.fillStyle = colour(name);
    context.fillText(text, left + 4, down - lift + 1);
    context.restore();
  }
}
