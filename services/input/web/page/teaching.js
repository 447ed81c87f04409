// Teaching behaviours: the palette of animations, and the list of behaviours' icons.

/** @import { Link } from "./link.js" */
/** @import { Pen } from "./pen.js" */
/** @import { Listed, Pixel, Sample } from "./types" */
/** @import { View } from "./view.js" */
import { element, fill, make, onPress, picture, setText } from "./dom.js";
import { sampleOf } from "./pen.js";
import { settings } from "./settings.js";
import { world } from "./world.js";

const ICON_UNITS = 24;
/** @type {Pixel[][]} */
const BOX = [
  [
    [0, 0],
    [1, 0],
    [1, 1],
    [0, 1],
    [0, 0],
  ],
]; // for a behaviour that came from a file

/** @param {Pixel[][]} lines */
function pathOf(lines) {
  const axes = [0, 1].map((axis) => lines.flat().map((point) => point[axis]));
  const [lows, highs] = [Math.min, Math.max].map((pick) => axes.map((values) => pick(...values)));
  const side = Math.max(highs[0] - lows[0], highs[1] - lows[1]) || 1;
  /** @param {number} value @param {number} axis */
  const fit = (value, axis) => ((value - (lows[axis] + highs[axis]) / 2) / side + 0.5) * ICON_UNITS;
  return lines.map((line) => `M${[line[0], ...line].map((point) => point.map(fit)).join("L")}`).join("");
}

/** @param {Listed} listed */
function tileFor([name, lines, kinds]) {
  const icon = picture({ icon: pathOf(lines.length ? lines : BOX) });
  const tile = make("div", { title: name }, icon, make("span", {}, name), make("small", {}, kinds.join(", ")));
  tile.dataset.name = name;
  return tile;
}

/** The list turns pages, since a stroke on it must not scroll it. */
function tilesAPage() {
  const icons = element("icons");
  const style = getComputedStyle(icons);
  const room = style.gridAutoFlow === "column" ? icons.clientWidth : icons.clientHeight;
  return Math.max(Math.floor(room / Number.parseFloat(style.getPropertyValue("--pitch"))), 1);
}

export class Teaching {
  first = 0; // a behaviour that is on the list's open page
  room = 0; // tiles on a page; 0 until it is measured again
  taught = "";

  /** @param {Link} link @param {View} view @param {Pen} pen
   * @param {(event: PointerEvent) => boolean} isPalm @param {() => void} changed */
  constructor(link, view, pen, isPalm, changed) {
    this.link = link;
    this.view = view;
    this.pen = pen;
    this.isPalm = isPalm;
    this.changed = changed;
    for (const name of world.tools.animations) {
      const tile = element("palette").appendChild(make("button", { id: `animation-${name}` }, name));
      this.follow(
        tile,
        (samples) => this.drag(name, samples),
        (samples, device) => this.drop(name, tile, samples, device),
      );
    }
    fill(element("signs"), world.tools.signs, ([meaning, sign]) => make("div", {}, picture({ sign }), meaning));
    this.follow(
      element("icons"),
      (samples) => this.trace(samples),
      (samples, device) => this.drawOnList(samples, device),
    );
    onPress(element("page"), isPalm, () => {
      const next = this.first - (this.first % this.room) + this.room;
      this.first = next < world.behaviours.length ? next : 0;
      changed();
    });
    new ResizeObserver(() => {
      this.room = 0;
      changed();
    }).observe(element("icons"));
  }

  /** A stroke that begins on a panel. What it means is known only when it ends.
   * @param {HTMLElement} panel @param {(samples: Sample[]) => void} moved
   * @param {(samples: Sample[], device: string) => void} ended */
  follow(panel, moved, ended) {
    /** @type {number | null} */
    let pointer = null;
    /** @type {Sample[]} */
    let samples = [];
    panel.onpointerdown = (event) => {
      if (this.isPalm(event)) return;
      [pointer, samples] = [event.pointerId, [sampleOf(event, true)]];
      if (event.isTrusted) panel.setPointerCapture(pointer);
    };
    panel.onpointermove = (event) => {
      if (event.pointerId !== pointer) return;
      samples.push(sampleOf(event, true));
      moved(samples);
    };
    panel.onpointerup = panel.onpointercancel = (event) => {
      if (event.pointerId !== pointer) return;
      pointer = null;
      element("ghost").hidden = true;
      element("trail").setAttribute("points", "");
      if (event.type === "pointerup") ended([...samples, sampleOf(event, true)], event.pointerType);
      this.changed();
    };
  }

  /** @param {string} name @param {Sample[]} samples */
  drag(name, samples) {
    const { x, y } = samples[samples.length - 1];
    const ghost = Object.assign(element("ghost"), { hidden: false, textContent: name });
    ghost.style.transform = `translate(${x}px, ${y}px) translate(-50%, -160%)`;
  }

  /** @param {string} name @param {HTMLElement} tile @param {Sample[]} samples @param {string} device */
  drop(name, tile, samples, device) {
    const last = samples[samples.length - 1];
    const under = document.elementFromPoint(last.x, last.y);
    settings.animation = under === tile && settings.animation !== name ? name : null;
    if (under === element("map")) this.send([last], device, { animation: name });
  }

  /** @param {Sample[]} samples */
  trace(samples) {
    element("trail").setAttribute("points", samples.map(({ x, y }) => `${x},${y}`).join(" "));
  }

  /** An X may be larger than its tile, so the tile is the one at the stroke's middle.
   * @param {Sample[]} samples @param {string} device */
  drawOnList(samples, device) {
    const [x, y] = [samples.map((each) => each.x), samples.map((each) => each.y)].map(
      (values) => (Math.min(...values) + Math.max(...values)) / 2,
    );
    /** @param {Element} tile */
    const gap = (tile) => {
      const box = tile.getBoundingClientRect();
      return Math.hypot(Math.max(box.left - x, 0, x - box.right), Math.max(box.top - y, 0, y - box.bottom));
    };
    const [tile] = [...element("icons").children].sort((a, b) => gap(a) - gap(b));
    if (tile instanceof HTMLElement) this.send(samples, device, { icon: tile.dataset.name });
  }

  /** What a button adds to the sentence. @param {object} tool */
  say(tool) {
    this.pen.cancel();
    settings.animation = null;
    this.send([{ x: 0, y: 0, seconds: performance.now() / 1000, contact: true }], "pen", tool);
  }

  /** @param {Sample[]} samples @param {string} device @param {object} tool */
  send(samples, device, tool) {
    const whole = [...samples, { ...samples[samples.length - 1], contact: false }];
    this.link.send({ type: "draw", ...this.view.report(whole, device), tool: { mode: "behaviour", ...tool } });
  }

  update() {
    const isHidden = settings.mode !== "behaviour" || settings.more;
    element("teaching").hidden = element("list").hidden = isHidden;
    if (isHidden) return;
    for (const tile of element("palette").children) {
      tile.setAttribute("aria-pressed", String(tile.textContent === settings.animation));
    }
    this.showPage();
  }

  showPage() {
    const { behaviours, taught, sentence } = world;
    this.room ||= tilesAPage();
    if (this.taught !== String(taught)) this.first = behaviours.findIndex(([name]) => taught.includes(name));
    this.taught = String(taught);
    this.first = Math.max(Math.min(this.first, behaviours.length - 1), 0);
    const [page, pages] = [Math.floor(this.first / this.room), Math.ceil(behaviours.length / this.room)];
    setText(element("page"), `${page + 1}/${pages} ›`);
    element("page").style.visibility = pages > 1 ? "" : "hidden";
    fill(element("icons"), behaviours.slice(page * this.room, (page + 1) * this.room), tileFor);
    for (const tile of element("icons").querySelectorAll("div")) {
      tile.classList.toggle("edited", tile.dataset.name === sentence.editing);
      tile.classList.toggle("taught", taught.includes(tile.dataset.name ?? ""));
    }
  }
}
