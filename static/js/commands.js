// Commands other than a line. One that the connection loses is sent when it is back.

import { explain, hasEnded } from "./notice.js";

const WORTH_KEEPING = ["regenerate", "continue", "go_on", "suggest", "replay", "stop"];

export class Commands {
  #socket;
  #waiting = null;

  constructor(socket) {
    this.#socket = socket;
  }

  send(command, revision) {
    const isSent = this.#socket.send(command);
    if (command.type === "send") this.#waiting = null;
    if (!WORTH_KEEPING.includes(command.type)) return isSent;
    this.#waiting = { command, revision, isSent };
    if (!isSent) this.lost();
    return isSent;
  }

  // Any frame after it shows that the line was alive.
  heard() {
    if (this.#waiting?.isSent && !this.#waiting.isLost) this.#waiting = null;
  }

  lost() {
    if (!this.#waiting) return;
    this.#waiting.isLost = true;
    explain("waiting", "", "offline");
  }

  // If the story has changed, the command either got through after all or no longer applies.
  reconnected(revision) {
    hasEnded("offline");
    if (!this.#waiting?.isLost) return;
    const waiting = this.#waiting;
    this.#waiting = null;
    if (waiting.revision === revision) this.send(waiting.command, revision);
    else if (!waiting.isSent && waiting.command.type !== "stop") explain("moved-on");
  }
}
