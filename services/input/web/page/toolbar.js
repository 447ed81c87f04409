// The toolbar's buttons, in the rows that the table of tools gives.

/** @import { Action, Groups } from "./types" */
import { element, make, onPress, picture, setText } from "./dom.js";
import { settings } from "./settings.js";
import { world } from "./world.js";

const SMALL_SCREEN = matchMedia("(max-width: 700px), (max-height: 560px)"); // as in style.css
const ADDING = ["spawn", "scatter"];

export class Toolbar {
  laidOut = "";

  /** @param {Record<string, Required<Action>>} actions
   * @param {(event: PointerEvent) => boolean} isPalm @param {() => void} changed */
  constructor(actions, isPalm, changed) {
    this.actions = actions;
    this.changed = changed;
    this.buttons = new Map(
      Object.entries(world.tools.buttons).map(([name, { label, tip, icon, key }]) => {
        const properties = { id: name.replace(" ", "-"), title: key ? `${tip} (${key})` : tip };
        const button = make("button", properties, icon ? picture({ icon }) : make("b", {}), make("span", {}, label));
        onPress(button, isPalm, () => this.run(name));
        return [name, button];
      }),
    );
  }

  /** @param {string} name */
  run(name) {
    if (!this.actions[name].isPossible()) return;
    // What takes the pen or opens a row needs the room; the clock's buttons are pressed again and again.
    if (name !== "more" && world.tools.buttons[name].does.type !== "Submits") settings.more = false;
    this.actions[name].run();
    this.changed();
  }

  /** Returns whether the key is one of ours. @param {KeyboardEvent} event */
  pressKey({ key, ctrlKey, metaKey, altKey, shiftKey, target }) {
    const control = ctrlKey || metaKey;
    const spelt = (control ? `ctrl+${shiftKey ? "shift+" : ""}` : "") + (key === " " ? "space" : key.toLowerCase());
    // Ctrl+R reloads a page, and must not restart everyone's run.
    const name = spelt === "ctrl+r" ? null : ({ "+": "closer", "-": "farther" }[spelt] ?? world.tools.keys[spelt]);
    if (!name || altKey || (key === " " && target instanceof HTMLButtonElement)) return false;
    this.run(name);
    return true;
  }

  /** From the bottom up. @returns {Groups[]} */
  rows() {
    const { main, short, drawers, modes } = world.tools;
    const rest = main.map((names) => names.filter((name) => !short.flat().includes(name)));
    if (SMALL_SCREEN.matches && settings.more) return [short, rest.filter((names) => names.length)];
    const isAdding = ADDING.includes(settings.brush ?? "");
    const drawer = drawers[settings.drawer ?? ""];
    // A lesson can be cancelled from any mode.
    const pending = world.sentence.is_begun ? [["cancel"]] : undefined;
    const tool = isAdding ? drawers.crowd : (modes[settings.mode] ?? pending);
    return [SMALL_SCREEN.matches ? short : main, tool, drawer].filter(Boolean);
  }

  update() {
    const rows = this.rows();
    /** @param {string} name */
    const buttonOf = (name) => /** @type {HTMLButtonElement} */ (this.buttons.get(name));
    if (this.laidOut !== JSON.stringify(rows)) {
      this.laidOut = JSON.stringify(rows);
      /** @param {string[]} names */
      const groupOf = (names) => make("div", { className: "group" }, ...names.map(buttonOf));
      element("toolbar").replaceChildren(...rows.map((row) => make("div", { className: "row" }, ...row.map(groupOf))));
    }
    for (const name of rows.flat(2)) {
      const [button, action] = [buttonOf(name), this.actions[name]];
      const pressed = String(Boolean(action.isOn()));
      if (button.getAttribute("aria-pressed") !== pressed) button.setAttribute("aria-pressed", pressed);
      if (button.disabled === Boolean(action.isPossible())) button.disabled = !button.disabled;
      if (action.face()) setText(button.children[0], action.face());
    }
  }
}
