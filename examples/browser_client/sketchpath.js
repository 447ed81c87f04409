// A client for `sketchpath serve`, for browsers and Node 22. See docs/serve.md.

export class World {
  #socket;
  #waiting = new Map(); // by request id
  #lastId = 0;

  /** Called with each streamed frame. */
  onframe = (frame) => {};

  /** @param {string} address as `sketchpath serve` prints it */
  static connect(address) {
    return new Promise((resolve, reject) => {
      const socket = new WebSocket(address);
      socket.onopen = () => resolve(new World(socket));
      socket.onerror = () => reject(new Error(`${address} refused, or is not there`));
    });
  }

  constructor(socket) {
    this.#socket = socket;
    socket.onmessage = ({ data }) => this.#hear(JSON.parse(data));
    socket.onclose = ({ reason }) => {
      for (const { reject } of this.#waiting.values()) reject(new Error(reason || "closed"));
      this.#waiting.clear();
    };
  }

  /** Any call, with its arguments by name: `await world.call("step", { seconds: 1 / 60 })`. */
  call(call, args = {}) {
    return new Promise((resolve, reject) => {
      if (this.#socket.readyState !== WebSocket.OPEN) throw new Error("closed");
      const id = ++this.#lastId;
      this.#socket.send(JSON.stringify({ id, call, args }));
      this.#waiting.set(id, { resolve, reject });
    });
  }

  close() {
    this.#socket.close();
  }

  #hear({ id, result, error, frame }) {
    if (frame) return this.onframe(frame);
    // Replies come in order, so one to a request that could not be read is to the oldest.
    const key = id ?? this.#waiting.keys().next().value;
    const { resolve, reject } = this.#waiting.get(key);
    this.#waiting.delete(key);
    if (error) reject(Object.assign(new Error(error.message), { type: error.type }));
    else resolve(result);
  }
}
