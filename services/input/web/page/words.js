// The text over the map: status, hint, notices, the offer, and the label at the pen.

/** @import { Ink } from "./types" */
import { element, fill, make, setText } from "./dom.js";
import { settings } from "./settings.js";
import { world } from "./world.js";

const OFFLINE = "Connecting again… If Sketchpath was started anew, open its new address";
const LABEL_LIFT_PIXELS = { finger: 76, other: 44 }; // above the tip, where the hand does not hide it
const OWN_NOTICE_MS = 7000;

let ownNotice = "";

/** A notice of the page's own. @param {string} text @param {() => void} changed */
export function say(text, changed) {
  ownNotice = text;
  changed();
  setTimeout(() => {
    ownNotice = "";
    changed();
  }, OWN_NOTICE_MS);
}

/** @param {boolean} isUp */
function hintFor(isUp) {
  const { taught, lit, sentence } = world;
  const tool = settings.brush ?? settings.mode;
  if (world.controls.finished) return "The run is over";
  if (!isUp) return OFFLINE;
  if (settings.save_as) return `Now draw the template ${settings.save_as}`;
  if (tool === "behaviour" && settings.animation) return `Tap where to drop ${settings.animation}`;
  if (tool === "behaviour" && taught.length && !sentence.is_begun) {
    return `Doing “${taught.join("” or “")}” now, lit up: ${lit.length}. Double-tap a character to teach more`;
  }
  return world.hints[tool];
}

function status() {
  const { crowd, seconds, controls, you } = world;
  const selected = crowd.reduce((count, agent) => count + Number(agent.selected === you), 0);
  const count = `${crowd.length} agent${crowd.length === 1 ? "" : "s"}`;
  return `${selected ? `${selected} of ` : ""}${count} · ${seconds.toFixed(1)} s${controls.paused ? " · paused" : ""}`;
}

/** @param {Ink | null} ink */
function showLabel(ink) {
  const [label, words] = [element("label"), world.preview?.words];
  label.hidden = !(words && ink && !ink.brush);
  if (!words || !ink || ink.brush) return;
  setText(label, words);
  const x = Math.max(Math.min(ink.last.x + 18, innerWidth - label.offsetWidth), 0);
  const y = Math.max(ink.last.y - LABEL_LIFT_PIXELS[ink.device === "touch" ? "finger" : "other"], 0);
  label.style.transform = `translate(${x}px, ${y}px)`;
}

/** @param {boolean} isUp @param {Ink | null} ink */
export function showWords(isUp, ink) {
  document.body.classList.toggle("offline", !isUp);
  setText(element("status"), status());
  setText(element("hint"), hintFor(isUp));
  element("offer").hidden = !world.offer;
  setText(element("offered"), `There is unsaved ${world.offer}`);
  const notices = [...world.notices, ...(ownNotice ? [{ text: ownNotice, trouble: false }] : [])];
  fill(element("notices"), notices, ({ text, trouble }) =>
    make("div", { className: trouble ? "panel trouble" : "panel" }, text),
  );
  showLabel(ink);
}
