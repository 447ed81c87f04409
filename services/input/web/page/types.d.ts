// The shapes of what frames.py and tools.py send, once world.js has unpacked it.

export type Point = ArrayLike<number>; // x and y
export type Pixel = [number, number];
export type Groups = string[][];

export type Does =
  | { type: "SetsMode"; mode: string; drawer: string | null }
  | { type: "TakesBrush"; brush: string }
  | { type: "Switches"; field: string }
  | { type: "Dials"; field: string; choices: number[]; faces: string[]; lights: boolean; brush: string | null }
  | { type: "Opens"; drawer: string; mode: string | null }
  | { type: "Submits" }
  | { type: "Recalls"; number: number }
  | { type: "Own" };

export interface Tools {
  buttons: Record<string, { label: string; tip: string; key: string; icon: string; does: Does }>;
  keys: Record<string, string>;
  main: Groups;
  short: Groups;
  drawers: Record<string, Groups>;
  modes: Record<string, Groups>;
  many_stroke_modes: string[];
  animations: string[];
  poses: string[];
  card: { title: string; words: string; stroke: string; under: string; agents: string }[];
  signs: [meaning: string, path: string][];
  controls: [string, string][];
  colours: string[]; // the window's, and then those that pages take in turn
}

export interface Action {
  run(): void;
  isOn?(): unknown;
  isPossible?(): unknown;
  face?(): string;
}

export interface Kind {
  name: string;
  body: string;
  size: number;
  colour: string;
  is_paintable: boolean;
}

export interface Agent {
  id: number;
  kind: number;
  selected: number; // by which person, or 0
  stuck: number;
}

export interface Order {
  id: number;
  person: number;
  route: Point[];
  remainder: Path2D | null;
  area: [cells: Path2D, border: Path2D] | null;
  drawn?: { behind: number; pixel: number; walked: Path2D; ahead: Path2D };
}

export type Mark = [role: string, x: number, y: number, size: number, noun: string, agent: number | null];
export type Listed = [name: string, icon: Pixel[][], kinds: string[]];

export interface World {
  tools: Tools;
  title: string;
  map: { width: number; height: number; hash: string } | null;
  picture: HTMLImageElement | null;
  kinds: Kind[];
  you: number;
  people: [person: number, name: string][];
  seconds: number;
  controls: { paused: boolean; finished: boolean; speed: number };
  faces: Record<string, [isPossible: boolean, isOn: boolean, face: string]>;
  hints: Record<string, string>;
  notices: { text: string; trouble: boolean; at: Point | null }[];
  offer: string;
  // These go by slot.
  crowd: Agent[];
  positions: Float32Array; // x and y in turn
  poses: Uint8Array; // places in tools.poses
  roles: Int32Array;
  teams: Int32Array; // places in team_colours, or -1
  team_colours: string[];
  doing: Int32Array; // places in activities, or -1
  lit: Int32Array; // the slots of those who do what was just taught
  activities: [behaviour: string, action: string][];
  edits: { closed: Path2D; opened: Path2D };
  places: Int32Array[];
  fences: { cells: Path2D; rail: Path2D }[];
  orders: Order[];
  walks: Int32Array[];
  food: Point[];
  waypoints: { points: [x: number, y: number, name: string][]; links: Int32Array[] };
  behaviours: Listed[];
  taught: string[];
  sentence: { awaits_icon: boolean; is_begun: boolean; editing: string | null };
  lessons: [person: number, ink: Point[][], marks: Mark[]][];
  inks: [person: number, line: Point[]][];
  preview: { gesture: string; words: string; agents: number[]; places: Int32Array[] } | null;
}

export interface Sample {
  x: number;
  y: number;
  seconds: number;
  contact: boolean;
  [more: string]: unknown;
}

export interface Ink {
  pointer: number;
  device: string;
  brush: string | null;
  tool: { mode: string; [more: string]: unknown };
  cells: Pixel[];
  last: Sample;
  sentMs: number;
}
