// A WebSocket that reconnects, notices a dead line, and repeats a line until it is acknowledged.

const PING_MS = 4000;
const DEAD_MS = 12000;
const LONGEST_WAIT_MS = 5000;
const NOT_ALLOWED = 4403;

export class ChatSocket {
  #socket;
  #url;
  #handlers;
  #failures = 0;
  #retry;
  #awaitingSince = 0;
  #unacknowledged = null;

  // `url` is a function, since the address says which revision the page has.
  constructor(url, handlers) {
    this.#url = url;
    this.#handlers = handlers;
    this.#connect();
    setInterval(() => this.#ping(), PING_MS);
    const wake = () => (this.#socket ? this.#ping() : this.#connect());
    addEventListener("online", wake);
    document.addEventListener("visibilitychange", () => document.hidden || wake());
  }

  get isOpen() {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  send(command) {
    if (command.type === "send") this.#unacknowledged = command;
    if (this.isOpen) this.#socket.send(JSON.stringify(command));
    return this.isOpen;
  }

  #connect() {
    clearTimeout(this.#retry);
    const socket = (this.#socket = new WebSocket(this.#url()));
    this.#awaitingSince = Date.now();
    socket.onopen = () => {
      if (this.#unacknowledged) this.send(this.#unacknowledged);
    };
    socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      this.#awaitingSince = 0;
      if (frame.type === "snapshot") this.#failures = 0;
      if (frame.id && frame.id === this.#unacknowledged?.id) this.#unacknowledged = null;
      this.#handlers.heard();
      this.#handlers[frame.type]?.(frame);
    };
    socket.onclose = ({ code }) => this.#lost(code);
  }

  #lost(code) {
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    this.#socket = null;
    this.#handlers.offline();
    const wait = Math.min(LONGEST_WAIT_MS, 250 * 2 ** this.#failures++) * (0.5 + Math.random() / 2);
    this.#retry = setTimeout(() => this.#connect(), wait);
    // A refused handshake looks like any other failure, so ask the page itself.
    if (code === NOT_ALLOWED || this.#failures % 4 === 0) this.#leaveIfShutOut();
  }

  async #leaveIfShutOut() {
    const answer = await fetch(location.href, { method: "HEAD" }).catch(() => null);
    if (answer?.redirected || [403, 404].includes(answer?.status)) this.#handlers.shutOut();
  }

  #ping() {
    if (!this.#socket) return;
    if (this.#awaitingSince && Date.now() - this.#awaitingSince > DEAD_MS) return this.#lost();
    this.#awaitingSince ||= Date.now();
    this.send({ type: "ping" });
  }
}
