// The text over the map: status, hint, notices, and the label at the pen. It is never markup.

import { settings } from "./actions.js";
import { setText } from "./toolbar.js";

const HINTS = {
  fence: "Draw a line or a loop to fence it off; tap a fence to lift it",
  area: "Circle the ground that the selection should fill",
  line: "Draw the line that the selection should stand on",
  shape: "Draw a shape in one stroke or several, then pause",
  template: "Draw a circle, square, wedge, line, column, arrow, star, or one of your own",
  spawn: "Tap or draw to add agents",
  remove: "Rub over agents to remove them",
  block: "Draw to put down boulders",
  unblock: "Draw over boulders, trees or walls to clear them",
};
const FIRST_HINT = "Circle some agents with the pen, then draw a path";
const OFFLINE = "Connecting again… If Sketchpath was started anew, open its new address";
const GESTURE_WORDS = { goto: "go to", lift: "lift fence", ignored: "nothing yet" };
const LABEL_OFFSET_PIXELS = [18, -44]; // above the tip, where the hand does not hide it

const element = (id) => document.getElementById(id);
let shownNotices = null;

function hintFor(world, isUp, selected) {
  if (world.controls.finished) return "The run is over";
  if (!isUp) return world.map ? OFFLINE : "Connecting…";
  if (settings.save_as) return `Now draw the template ${settings.save_as}`;
  if (settings.mode === "behaviour" && !settings.brush) {
    return settings.animation ? `Tap where to drop ${settings.animation}` : world.sentence.hint;
  }
  return HINTS[settings.brush ?? settings.mode] ?? (selected || world.controls.undoable ? "" : FIRST_HINT);
}

function statusOf({ map, crowd, seconds, controls }, selected) {
  const count = `${crowd.length.toLocaleString("en")} agent${crowd.length === 1 ? "" : "s"}`;
  const agents = selected ? `${selected.toLocaleString("en")} of ${count}` : count;
  return map ? `${agents} · ${seconds.toFixed(1)} s${controls.paused ? " · paused" : ""}` : "";
}

function showLabel(preview, ink) {
  const label = element("label");
  label.hidden = !(preview && ink && !ink.brush);
  if (label.hidden) return;
  const count = preview.gesture === "select" ? ` ${preview.agents.length.toLocaleString("en")}` : "";
  setText(label, (preview.words || (GESTURE_WORDS[preview.gesture] ?? preview.gesture)) + count);
  const x = Math.min(ink.last.x + LABEL_OFFSET_PIXELS[0], innerWidth - label.offsetWidth);
  label.style.transform = `translate(${x}px, ${Math.max(ink.last.y + LABEL_OFFSET_PIXELS[1], 0)}px)`;
}

function showNotices(notices) {
  if (notices === shownNotices) return;
  shownNotices = notices;
  const panels = notices.map(({ text, trouble }) =>
    Object.assign(document.createElement("div"), { textContent: text, className: trouble ? "panel trouble" : "panel" }),
  );
  element("notices").replaceChildren(...panels);
}

export function showWords(world, isUp, ink) {
  const selected = world.crowd.filter((agent) => agent.selected).length;
  document.body.classList.toggle("offline", !isUp);
  setText(element("status"), statusOf(world, selected));
  setText(element("hint"), hintFor(world, isUp, selected));
  showNotices(world.notices);
  showLabel(world.preview, ink);
}
