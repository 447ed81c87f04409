// Teaching behaviours: the palette of animations on the right, and the list of icons on the left.

import { settings } from "./actions.js";
import { icon } from "./toolbar.js";

const ANIMATIONS = ["walk", "run", "fly", "stand", "eat", "sit"];
const ICON_UNITS = 24;
const BOX = [[[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]]; // for a behaviour that came from a file

const element = (id) => document.getElementById(id);
const sampleOf = (event) => ({ x: event.clientX, y: event.clientY, seconds: event.timeStamp / 1000, contact: true });

function pathOf(lines) {
  const axes = [0, 1].map((axis) => lines.flat().map((point) => point[axis]));
  const [lows, highs] = [Math.min, Math.max].map((pick) => axes.map((values) => pick(...values)));
  const side = Math.max(highs[0] - lows[0], highs[1] - lows[1]) || 1;
  const fit = (value, axis) => ((value - (lows[axis] + highs[axis]) / 2) / side + 0.5) * ICON_UNITS;
  return lines.map((line) => `M${[line[0], ...line].map((point) => point.map(fit)).join("L")}`).join("");
}

export class Teaching {
  constructor(link, view, pen, isPalm, changed) {
    Object.assign(this, { link, view, pen, isPalm, changed, listed: null });
    this.tiles = ANIMATIONS.map((name) => {
      const tile = Object.assign(document.createElement("button"), { id: `animation-${name}`, textContent: name });
      this.follow(tile, (samples) => this.drag(name, samples.at(-1)), (samples) => this.drop(name, tile, samples.at(-1)));
      return element("palette").appendChild(tile);
    });
    this.follow(element("icons"), (samples) => this.trace(samples), (samples) => this.drawOnList(samples));
  }

  // A stroke that begins on a panel. What it means is known only when it ends.
  follow(panel, moved, ended) {
    let pointer = null;
    let samples = [];
    panel.onpointerdown = (event) => {
      if (event.pointerType === "touch" && this.isPalm(event)) return;
      [pointer, samples] = [event.pointerId, [sampleOf(event)]];
      if (event.isTrusted) panel.setPointerCapture(pointer);
    };
    panel.onpointermove = (event) => event.pointerId === pointer && moved((samples = [...samples, sampleOf(event)]));
    panel.onpointerup = panel.onpointercancel = (event) => {
      if (event.pointerId !== pointer) return;
      pointer = null;
      element("ghost").hidden = true;
      element("trail").setAttribute("points", "");
      if (event.type === "pointerup") ended([...samples, sampleOf(event)]);
      this.changed();
    };
  }

  drag(name, { x, y }) {
    const ghost = Object.assign(element("ghost"), { hidden: false, textContent: name });
    ghost.style.transform = `translate(${x}px, ${y}px) translateY(-100%)`;
  }

  drop(name, tile, sample) {
    const under = document.elementFromPoint(sample.x, sample.y);
    settings.animation = under === tile && settings.animation !== name ? name : null;
    if (under === element("map")) this.send([sample], { animation: name });
  }

  trace(samples) {
    element("trail").setAttribute("points", samples.map(({ x, y }) => `${x},${y}`).join(" "));
  }

  // An X may be larger than its row, so the row is the one at the stroke's middle.
  drawOnList(samples) {
    const heights = samples.map(({ y }) => y);
    const middle = (Math.min(...heights) + Math.max(...heights)) / 2;
    const gap = (row) => Math.abs(row.getBoundingClientRect().top + row.offsetHeight / 2 - middle);
    const [row] = [...element("icons").children].sort((a, b) => gap(a) - gap(b));
    if (row) this.send(samples, { icon: row.dataset.name });
  }

  cancel() {
    this.pen.cancel();
    settings.animation = null;
    this.send([{ x: 0, y: 0, seconds: performance.now() / 1000, contact: true }], { cancel: true });
  }

  send(samples, tool) {
    const whole = [...samples, { ...samples.at(-1), contact: false }];
    this.link.send({ type: "draw", camera: this.view.camera, samples: whole, tool: { mode: "behaviour", ...tool } });
  }

  update({ behaviours, sentence }) {
    element("palette").hidden = element("icons").hidden = settings.mode !== "behaviour";
    this.tiles.forEach((tile) => tile.setAttribute("aria-pressed", tile.textContent === settings.animation));
    if (behaviours !== this.listed) element("icons").replaceChildren(...behaviours.map(rowFor));
    this.listed = behaviours;
    for (const row of element("icons").children) row.classList.toggle("edited", row.dataset.name === sentence.editing);
  }
}

function rowFor([name, lines]) {
  const row = document.createElement("div");
  row.dataset.name = name;
  row.append(icon(pathOf(lines.length ? lines : BOX)), name);
  return row;
}
