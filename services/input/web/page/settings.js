// What the person has chosen, and who they are. Both outlive a reload of this tab.

const STORED = `sketchpath ${location.search}`; // another run has another token

// The table of tools names these fields.
export const settings = {
  mode: "path",
  brush: /** @type {string | null} */ (null), // takes the pen in place of the mode
  add: false,
  scatter_count: 25,
  kind: "",
  lookahead_cells: 2,
  staging: { delay: 0, stagger: 0, speed_variation: 0, keep_together: false, keep_spread: false, patrol: false },
  detail: 0.5,
  close: false,
  save_as: /** @type {string | null} */ (null), // the next drawing is kept as this template
  animation: /** @type {string | null} */ (null), // tapped on the palette: the next stroke drops it
  storing: false, // the next group number stores the selection
  drawer: /** @type {string | null} */ (null),
  more: false,
  card: false,
  finger_draws: true,
  has_pen: false,
};

export const identity = { person: 0, key: "" };

export function becomeSomeoneNew() {
  Object.assign(identity, { person: 0, key: crypto.getRandomValues(new Uint32Array(4)).join("-") });
}

/** A field such as "staging.patrol", as its owner and its name.
 * @param {string} field @returns {[Record<string, unknown>, string]} */
export function locate(field) {
  const [outer, inner] = field.split(".");
  return inner ? [Reflect.get(settings, outer), inner] : [settings, outer];
}

/** @param {object} view */
export function remember(view) {
  try {
    sessionStorage.setItem(STORED, JSON.stringify({ settings, identity, view }));
  } catch {
    // The browser allows no storage, so a reload starts afresh.
  }
}

/** @returns {object} the view's fields */
export function recall() {
  becomeSomeoneNew();
  try {
    const stored = JSON.parse(sessionStorage.getItem(STORED) ?? "{}");
    Object.assign(settings, stored.settings);
    Object.assign(identity, stored.identity);
    return stored.view ?? {};
  } catch {
    return {};
  }
}
