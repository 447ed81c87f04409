// The WebSocket to Sketchpath. It connects again for as long as the page is open.

import { becomeSomeoneNew, identity } from "./settings.js";

const RETRY_MS = [100, 250, 500, 1000, 2000];
const SILENCE_MS = 6000; // the server answers each "next" within a second
const REPLACED = 4000; // a copy of this tab has connected as the same person

export class Link {
  isUp = false;
  failures = 0;
  watchdog = 0;

  /** @param {(frame: Record<string, unknown>) => void} onFrame @param {() => void} onChange */
  constructor(onFrame, onChange) {
    this.onFrame = onFrame;
    this.onChange = onChange;
    this.socket = this.connect();
  }

  /** @param {object} request */
  send(request) {
    if (this.isUp) this.socket.send(JSON.stringify(request));
  }

  connect() {
    const scheme = location.protocol === "https:" ? "wss" : "ws";
    const claim = `person=${identity.person}&key=${identity.key}`;
    const socket = new WebSocket(`${scheme}://${location.host}/socket${location.search}&${claim}`);
    socket.onmessage = (event) => this.receive(JSON.parse(event.data));
    socket.onclose = (event) => {
      if (event.code === REPLACED) becomeSomeoneNew();
      this.retry();
    };
    this.watch();
    return socket;
  }

  /** @param {Record<string, unknown>} frame */
  receive(frame) {
    clearTimeout(this.watchdog);
    this.failures = 0;
    this.onFrame(frame);
    this.change(true);
    const socket = this.socket;
    requestAnimationFrame(() => {
      if (socket !== this.socket || !this.isUp) return;
      this.send({ type: "next" });
      this.watch();
    });
  }

  // After a tablet has slept or changed network, a dead socket can look open for minutes.
  watch() {
    clearTimeout(this.watchdog);
    this.watchdog = setTimeout(() => this.retry(), SILENCE_MS);
  }

  retry() {
    clearTimeout(this.watchdog);
    this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
    this.change(false);
    const wait = RETRY_MS[Math.min(this.failures++, RETRY_MS.length - 1)];
    setTimeout(() => {
      this.socket = this.connect();
    }, wait);
  }

  /** @param {boolean} isUp */
  change(isUp) {
    if (isUp === this.isUp) return;
    this.isUp = isUp;
    this.onChange();
  }
}
