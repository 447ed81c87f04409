// The WebSocket to Sketchpath. It connects again for as long as the page is open.

const RETRY_MS = [100, 250, 500, 1000, 2000];
const SILENCE_MS = 6000; // the server answers each "next" within a second

export class Link {
  constructor(onFrame, onChange) {
    this.onFrame = onFrame;
    this.onChange = onChange;
    this.isUp = false;
    this.failures = 0;
    this.connect();
  }

  send(request) {
    if (this.isUp) this.socket.send(JSON.stringify(request));
  }

  connect() {
    const scheme = location.protocol === "https:" ? "wss" : "ws";
    this.socket = new WebSocket(`${scheme}://${location.host}/socket${location.search}`);
    this.socket.onmessage = (event) => this.receive(JSON.parse(event.data));
    this.socket.onclose = () => this.retry();
    this.watch();
  }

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
    setTimeout(() => this.connect(), RETRY_MS[Math.min(this.failures++, RETRY_MS.length - 1)]);
  }

  change(isUp) {
    if (isUp === this.isUp) return;
    this.isUp = isUp;
    this.onChange(isUp);
  }
}
