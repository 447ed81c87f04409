// What the table's buttons do on the page. The table is services/common/tools/buttons.py.

/** @import { Link } from "./link.js" */
/** @import { Action, Does } from "./types" */
import { locate, settings } from "./settings.js";
import { world } from "./world.js";

const MOST_NAME_CHARACTERS = 64;
const FACE_CHARACTERS = 5;

/** @param {string} mode @param {string | null} drawer */
function setMode(mode, drawer) {
  Object.assign(settings, { mode, drawer, brush: null, save_as: null, animation: null });
}

/** @param {Does} does @param {(store?: boolean) => void} tell sends the press @returns {Action} */
function actionOf(does, tell) {
  switch (does.type) {
    case "SetsMode":
      return {
        run() {
          setMode(does.mode, does.drawer);
          tell();
        },
        isOn: () => (settings.brush ?? settings.mode) === does.mode,
      };
    case "TakesBrush":
      return {
        run: () => Object.assign(settings, { brush: settings.brush === does.brush ? null : does.brush }),
        isOn: () => settings.brush === does.brush,
      };
    case "Switches": {
      const [owner, field] = locate(does.field);
      return { run: () => Reflect.set(owner, field, !owner[field]), isOn: () => owner[field] };
    }
    case "Dials": {
      const [owner, field] = locate(does.field);
      const place = () => does.choices.indexOf(Number(owner[field]));
      return {
        run() {
          owner[field] = does.choices[(place() + 1) % does.choices.length];
          settings.brush = does.brush ?? settings.brush;
        },
        isOn: () => does.lights && owner[field],
        face: () => does.faces[place()],
      };
    }
    case "Opens":
      return {
        run() {
          settings.drawer = settings.drawer === does.drawer ? null : does.drawer;
          if (does.mode) setMode(settings.drawer ? does.mode : "path", settings.drawer);
          tell();
        },
        isOn: () => settings.drawer === does.drawer,
      };
    case "Recalls":
      return {
        run() {
          tell(settings.storing);
          settings.storing = false;
        },
        isPossible: () => settings.storing,
      };
    default:
      return { run: () => tell() };
  }
}

/** @type {Record<string, Action>} */
const OWN = {
  learn: {
    run() {
      const name = prompt("The template's name. With one that is taken, the drawing calls that template up.");
      setMode("template", "formation");
      settings.save_as = [...(name ?? "").trim()].slice(0, MOST_NAME_CHARACTERS).join("") || null;
    },
    isOn: () => settings.save_as,
  },
  kind: {
    run() {
      const names = world.kinds.filter((kind) => kind.is_paintable).map((kind) => kind.name);
      settings.kind = names[(names.indexOf(settings.kind) + 1) % names.length];
    },
    face: () => [...(settings.kind || "plain")].slice(0, FACE_CHARACTERS).join(""),
  },
};

/** `own` has those whose doing the table leaves open. With no code here, Sketchpath has it.
 * @param {Link} link @param {Record<string, Action>} own @returns {Record<string, Required<Action>>} */
export function actionsFor(link, own) {
  const entries = Object.entries(world.tools.buttons).map(([button, { does }]) => {
    const tell = (store = false) => link.send({ type: "press", button, store });
    const action = own[button] ?? OWN[button] ?? actionOf(does, tell);
    const told = () => world.faces[button] ?? [true, false, ""];
    const whole = {
      run: action.run,
      isPossible: () => told()[0] || action.isPossible?.(),
      isOn: () => told()[1] || action.isOn?.(),
      face: () => told()[2] || (action.face?.() ?? ""),
    };
    return [button, whole];
  });
  return Object.fromEntries(entries);
}
