// The toolbar's buttons.

import { ROWS, settings } from "./actions.js";
import { ICONS } from "./icons.js";

const SVG = "http://www.w3.org/2000/svg";

function box(className, children) {
  const element = Object.assign(document.createElement("div"), { className });
  element.append(...children);
  return element;
}

export function icon(path) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", path);
  return svg;
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export class Toolbar {
  constructor(element, actions, isPalm, onPress) {
    Object.assign(this, { actions, isPalm, onPress });
    this.buttons = Object.fromEntries(actions.map((action) => [action.name, this.buttonFor(action)]));
    this.rows = Object.entries(ROWS).map(([name, groups]) => {
      const boxes = groups.map((names) => box("group", names.map((each) => this.buttons[each])));
      return [name, element.appendChild(box("row", boxes))];
    });
  }

  buttonFor(action) {
    const button = Object.assign(document.createElement("button"), { id: action.name, title: action.tip });
    const label = Object.assign(document.createElement("span"), { textContent: action.label });
    button.append(action.value ? document.createElement("b") : icon(ICONS[action.name]), label);
    // Browsers make no click while a palm is down elsewhere, so a press is read from the pointer.
    let pressedBy = null;
    const isMeant = (event) => event.button === 0 && !(event.pointerType === "touch" && this.isPalm(event));
    button.onpointerdown = (event) => (pressedBy = isMeant(event) ? event.pointerId : null);
    button.onpointerleave = () => (pressedBy = null);
    button.onpointermove = (event) => {
      if (event.pointerType === "touch" && event.pointerId === pressedBy && this.isPalm(event)) pressedBy = null;
    };
    button.onpointerup = (event) => pressedBy === event.pointerId && isMeant(event) && this.run(action);
    button.onclick = (event) => (event.detail === 0 && !event.pointerType ? this.run(action) : button.blur());
    return button;
  }

  run(action) {
    if (action.isPossible?.() ?? true) action.run();
    this.onPress();
  }

  // Returns whether the key is one of ours.
  pressKey({ key, ctrlKey, metaKey, altKey, shiftKey, target }) {
    let name = (ctrlKey || metaKey ? "ctrl+" : "") + key.toLowerCase();
    if (name === "ctrl+z" && shiftKey) name = "ctrl+y";
    const action = this.actions.find((each) => each.key === name);
    if (!action || altKey || (key === " " && target instanceof HTMLButtonElement)) return false;
    this.run(action);
    return true;
  }

  update() {
    for (const { name, isOn, isPossible, value } of this.actions) {
      const button = this.buttons[name];
      if (isOn) button.setAttribute("aria-pressed", Boolean(isOn()));
      if (isPossible) button.disabled = !isPossible();
      if (value) setText(button.firstChild, value());
    }
    for (const [name, row] of this.rows) row.hidden = name !== "main" && name !== settings.drawer && name !== settings.mode;
  }
}
