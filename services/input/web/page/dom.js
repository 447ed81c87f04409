// Making and changing elements. Text is never markup.

const SVG = "http://www.w3.org/2000/svg";

/** @param {string} id */
export const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {object} properties @param {(Node | string)[]} children */
export function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {Record<string, string>} paths by their class */
export function picture(paths, width = 24, height = 24) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  for (const [name, data] of Object.entries(paths)) {
    const path = svg.appendChild(document.createElementNS(SVG, "path"));
    path.setAttribute("class", name);
    path.setAttribute("d", data);
  }
  return svg;
}

/** @param {Element} target @param {string} text */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** @type {WeakMap<Element, string>} */
const filledFrom = new WeakMap();

/** Replaces the children, unless they were made from the same items.
 * @template T @param {Element} target @param {T[]} items @param {(item: T) => Node} childFor */
export function fill(target, items, childFor) {
  const source = JSON.stringify(items);
  if (filledFrom.get(target) === source) return;
  filledFrom.set(target, source);
  target.replaceChildren(...items.map(childFor));
}

/** Browsers make no click while a palm is down elsewhere, so a press is read from the pointer.
 * @param {HTMLElement} button @param {(event: PointerEvent) => boolean} isPalm @param {() => void} run */
export function onPress(button, isPalm, run) {
  /** @type {number | null} */
  let pressedBy = null;
  /** @param {PointerEvent} event */
  const isMeant = (event) => event.button === 0 && !isPalm(event);
  button.onpointerdown = (event) => {
    pressedBy = isMeant(event) ? event.pointerId : null;
  };
  button.onpointerleave = () => {
    pressedBy = null;
  };
  button.onpointermove = (event) => {
    if (event.pointerId === pressedBy && isPalm(event)) pressedBy = null;
  };
  button.onpointerup = (event) => pressedBy === event.pointerId && isMeant(event) && run();
  button.onclick = (event) => (event.detail === 0 && !event.pointerType ? run() : button.blur());
}
