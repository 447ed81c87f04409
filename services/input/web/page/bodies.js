// Each body's picture, seen from the side so that it can be told at a few pixels. Outlines are SVG
// paths on a grid of 24 by 24, facing right.

const GRID = 24;
const EDGE = "rgb(22 28 41)";
const PALE_EDGE = "rgb(244 246 250)"; // for a dark coat
const SIZE_STEP = 1.15; // pictures are painted at only so many sizes
const MOST_PICTURES = 512;
export const PICTURE_SHARE = 28 / GRID; // a picture has room for the outline's edge

/** @param {number} x @param {number} y @param {number} r */
const ball = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 1 ${2 * r} 0a${r} ${r} 0 1 1 ${-2 * r} 0`;

const WINGS = "M0 5Q8 4 11 10Q14 2 22 2L16 11L20 10L24 13L19 14Q15 18 9 16L3 19L6 13Z";

/** By body and pose. A pose that a body lacks is shown as `stand`.
 * @type {Record<string, Record<string, string>>} */
const OUTLINES = {
  walker: {
    stand: `${ball(12, 4.5, 4)}M7 9H17L18.5 17H16V24H8V17H5.5Z`,
    sit: `${ball(10, 7.5, 4)}M5.5 12H14.5V17H21V24H5.5Z`,
    eat: `${ball(16, 7.5, 4)}M7 10L13 8L19 15L15 16V24H7Z`,
  },
  pigeon: {
    stand: "M0 16L11 9L14 8Q14 2 18 2Q21 2 21 5L24 7L21 8Q22 17 15 19V23H12V19Q7 19 6 17Z",
    eat: "M0 5L10 8Q17 7 20 13Q23 15 22 18L23 22L19 20L14 18V23H11V18Q5 15 0 5Z",
    sit: "M0 18L10 11H14Q14 6 18 6Q21 6 21 9L24 11L21 12Q23 22 14 22Q7 22 0 18Z",
    fly: WINGS,
  },
  dog: {
    stand: "M0 4L5 9H14L16 2L19 5L24 7V10L19 11L18 15V23H15V16H8L7 23H4V12Z",
    run: "M0 5L5 9H14L16 2L19 5L24 7V10L19 11L18 14L23 20L21 22L14 16H9L2 22L0 20L4 12Z",
    eat: "M1 2L5 9H16L20 8V12L24 19L22 21L17 16L16 23H13V16H8L7 23H4V11Z",
    sit: "M0 17L5 20Q5 11 12 9L14 1L17 4L23 6V9L18 10V23H4Z",
  },
  fish: { stand: "M0 6L6 10Q9 7 12 7L13 3L17 7Q22 8 24 12Q20 18 13 18Q9 17 6 14L0 18L2 12Z" },
  bird: { stand: WINGS },
  boat: { stand: "M11 1L20 10H13V11H24L19 21H4L0 11H11Z" },
  cart: { stand: `M1 5H23L21 17H3Z${ball(6.5, 19, 3.5)}${ball(17.5, 19, 3.5)}` },
};

// How much of its footprint a body spans, and the fewest pixels at which it can be told.
/** @type {Record<string, [number, number]>} */
const SPANS = { walker: [1.15, 10], pigeon: [1.1, 13], dog: [1.5, 19], fish: [1.1, 13], bird: [1.1, 13] };

/** @param {string} body @param {number} footprint in pixels */
export function spanOf(body, footprint) {
  const [share, least] = SPANS[body] ?? [1, 11];
  return Math.max(share * footprint, Math.min(least, 3.5 * footprint), 6);
}

/** @type {Map<string, HTMLCanvasElement>} */
const pictures = new Map();

/** @param {string} name @param {number} pixels @param {(context: CanvasRenderingContext2D) => void} paint */
function cached(name, pixels, paint) {
  const side = Math.ceil(SIZE_STEP ** Math.ceil(Math.log(pixels * PICTURE_SHARE) / Math.log(SIZE_STEP)));
  let picture = pictures.get(`${name} ${side}`);
  if (!picture) {
    if (pictures.size >= MOST_PICTURES) pictures.clear();
    picture = Object.assign(document.createElement("canvas"), { width: side, height: side });
    const context = /** @type {CanvasRenderingContext2D} */ (picture.getContext("2d"));
    context.translate(side / 2, side / 2);
    context.scale(side / PICTURE_SHARE / GRID, side / PICTURE_SHARE / GRID);
    paint(context);
    pictures.set(`${name} ${side}`, picture);
  }
  return picture;
}

/** @param {string} colour as #rrggbb */
const isDark = (colour) => [1, 3, 5].every((at) => Number.parseInt(colour.slice(at, at + 2), 16) < 90);

/** @param {string} body @param {string} pose @param {string} colour @param {boolean} facesLeft
 * @param {number} pixels of the device, across the body */
export function bodyPicture(body, pose, colour, facesLeft, pixels) {
  const poses = OUTLINES[body] ?? OUTLINES.walker;
  return cached(`${body} ${pose} ${colour} ${facesLeft}`, pixels, (context) => {
    const outline = new Path2D(poses[pose] ?? poses.stand);
    const strokeStyle = isDark(colour) ? PALE_EDGE : EDGE;
    Object.assign(context, { fillStyle: colour, strokeStyle, lineWidth: 3, lineJoin: "round" });
    context.scale(facesLeft ? -1 : 1, 1);
    context.translate(-GRID / 2, -GRID / 2);
    context.stroke(outline);
    context.fill(outline);
  });
}
