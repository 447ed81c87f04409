// Everything that a button or a key does, in one table. Names and keys are the window's.

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
const WAITS_SECONDS = [0, 1, 2, 5, 10, 30];
const VARIATIONS = [0, 0.1, 0.25, 0.5];
const LOOKAHEADS_CELLS = [0, 2, 4, 8, 16, 32];
const DETAILS = [0, 0.25, 0.5, 0.75, 1];
const MOST_NAME_CHARACTERS = 64;
const ZOOM_FACTOR = 1.4;

const numbered = (digits) => [...digits].map((digit) => `group-${digit}`);
const after = (choices, current) => choices.find((choice) => choice > current) ?? choices[0];

// The first row is always there; each other is the drawer of the button with its name.
export const ROWS = {
  main: [
    ["path", "fence", "area", "formation", "behaviour", "add"],
    ["spawn", "remove", "block", "unblock"],
    ["undo", "redo", "stop"],
    ["pause", "step", "speed", "restart"],
    ["staging", "groups", "view", "save"],
  ],
  formation: [["line", "shape", "template"], ["detail", "close"], ["learn"]],
  behaviour: [["cancel"]],
  staging: [["delay", "stagger", "vary"], ["together", "spread", "patrol"], ["smooth"]],
  groups: [["store", "all"], numbered("12345"), numbered("67890")],
  view: [["closer", "farther", "find"]],
};

export const settings = {
  mode: "path",
  brush: null, // takes the pen in place of the mode
  add: false,
  lookahead_cells: 2,
  staging: { delay: 0, stagger: 0, speed_variation: 0, keep_together: false, keep_spread: false, patrol: false },
  detail: 0.5,
  close: false,
  save_as: null, // the next drawing is kept as this template
  animation: null, // tapped on the palette: the next stroke drops it
  storing: false, // the next group number stores the selection
  drawer: null,
};

export function actionsFor(link, world, camera, teaching) {
  const { staging } = settings;
  const mode = (name) => ({
    run: () => Object.assign(settings, { mode: name, brush: null, save_as: null, animation: null }),
    isOn: () => (settings.brush ?? settings.mode) === name,
  });
  const choice = (field, name) => ({
    run: () => (settings[field] = settings[field] === name ? null : name),
    isOn: () => settings[field] === name,
  });
  const flag = (owner, field) => ({ run: () => (owner[field] = !owner[field]), isOn: () => owner[field] });
  const dial = (field, choices, show) => ({
    run: () => (staging[field] = after(choices, staging[field])),
    isOn: () => staging[field] > 0,
    value: () => show(staging[field]),
  });
  const press = (button) => ({ run: () => link.send({ type: "press", button }) });
  const seconds = (value) => `${value} s`;
  const group = (number) => ({
    run() {
      link.send({ type: "group", number, store: settings.storing });
      settings.storing = false;
    },
    isPossible: () => settings.storing || world.groups.includes(number),
    value: () => `${number}`,
  });
  function learn() {
    const name = prompt("The template's name. With one that is taken, the drawing calls that template up.");
    const save_as = [...(name ?? "").trim()].slice(0, MOST_NAME_CHARACTERS).join("") || null;
    Object.assign(settings, { mode: "template", brush: null, save_as });
  }
  const table = {
    path: ["Path", "Select agents and draw their way", mode("path"), "p"],
    fence: ["Fence", "Draw fences; a tap lifts one", mode("fence"), "f"],
    area: ["Area", "Send the selection into a loop", mode("area"), "r"],
    formation: ["Form", "Draw formations", choice("drawer", "formation")],
    line: ["Line", "The selection stands along a line", mode("line"), "l"],
    shape: ["Shape", "The selection takes the shape that you draw", mode("shape"), "o"],
    template: ["Template", "A drawing calls up a saved formation", mode("template"), "m"],
    detail: ["Detail", "How much of the hand's shake a shape keeps", {
      run: () => (settings.detail = after(DETAILS, settings.detail)),
      value: () => `${settings.detail * 100}%`,
    }],
    close: ["Close", "Join a shape's loose ends, and fill it", flag(settings, "close")],
    learn: ["Learn", "Save the next drawing as a template", { run: learn, isOn: () => settings.save_as }],
    behaviour: ["Teach", "Teach behaviours by gesture", mode("behaviour"), "h"],
    cancel: ["Cancel", "Drop the behaviour that is being taught",
      { run: () => teaching.cancel(), isPossible: () => world.sentence.is_begun }, "delete"],
    add: ["Multi", "A tap adds to the selection, as with Shift", flag(settings, "add")],
    spawn: ["Add", "Paint new agents", choice("brush", "spawn"), "n"],
    remove: ["Remove", "Rub agents out", choice("brush", "remove"), "k"],
    block: ["Block", "Paint obstacles", choice("brush", "block"), "b"],
    unblock: ["Unblock", "Clear obstacles, trees and walls", choice("brush", "unblock"), "u"],
    undo: ["Undo", "Take back the latest order or fence",
      { ...press("undo"), isPossible: () => world.controls.undoable }, "ctrl+z"],
    redo: ["Redo", "Do it again", { ...press("redo"), isPossible: () => world.controls.redoable }, "ctrl+y"],
    stop: ["Stop", "Stop the selection, or with none everyone", press("stop"), "x"],
    pause: ["Pause", "Stop or start the clock", { ...press("pause"), isOn: () => world.controls.paused }, " "],
    step: ["Step", "Go on by a quarter of a second", press("step"), "."],
    speed: ["Speed", "Change the clock's speed", {
      run: () => link.send({ type: "speed", speed: after(SPEEDS, world.controls.speed) }),
      value: () => `${world.controls.speed}×`,
    }, "t"],
    restart: ["Restart", "Play everything again from the start", press("restart")],
    staging: ["Staging", "How the next order is carried out", choice("drawer", "staging")],
    groups: ["Groups", "Numbered groups", choice("drawer", "groups")],
    view: ["View", "Camera buttons", choice("drawer", "view")],
    save: ["Save", "Save the scene", press("save"), "ctrl+s"],

    delay: ["Delay", "Wait before setting off", dial("delay", WAITS_SECONDS, seconds)],
    stagger: ["Stagger", "Each waits up to this much longer", dial("stagger", WAITS_SECONDS, seconds)],
    vary: ["Vary", "Each is up to this much slower",
      dial("speed_variation", VARIATIONS, (share) => `${Math.round(share * 100)}%`)],
    together: ["Together", "All keep the pace of the slowest", flag(staging, "keep_together")],
    spread: ["Spread", "A wide crowd stays wide", flag(staging, "keep_spread")],
    patrol: ["Patrol", "The route repeats", flag(staging, "patrol")],
    smooth: ["Smooth", "How many cells ahead smoothing looks", {
      run: () => (settings.lookahead_cells = after(LOOKAHEADS_CELLS, settings.lookahead_cells)),
      value: () => `${settings.lookahead_cells}`,
    }],

    store: ["Store", "Then tap a number to store the selection there", flag(settings, "storing")],
    all: ["All", "Select everyone", press("all"), "ctrl+a"],

    closer: ["Closer", "Zoom in", { run: () => camera.zoom(ZOOM_FACTOR) }, "+"],
    farther: ["Farther", "Zoom out", { run: () => camera.zoom(1 / ZOOM_FACTOR) }, "-"],
    find: ["Find", "Look at the selection, or at everyone", { run: camera.find }, "home"],
  };
  for (let number = 0; number < 10; number++) {
    table[`group-${number}`] = ["Group", `Select group ${number}`, group(number), `${number}`];
  }
  return Object.entries(table).map(([name, [label, tip, rest, key]]) => ({ name, label, tip, key, ...rest }));
}
