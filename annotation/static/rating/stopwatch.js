// Time at work on a clip. A break would otherwise count towards pace and pay.

const IDLE_AFTER_MS = 60_000;

export class Stopwatch {
  #total = 0;
  #lastActivity = performance.now();

  constructor(player) {
    for (const type of ["keydown", "input", "pointerdown"]) document.addEventListener(type, () => this.read());
    player.addEventListener("playing", () => this.read());
  }

  start(seconds = 0) {
    this.#total = seconds * 1000;
    this.#lastActivity = performance.now();
  }

  read() {
    const now = performance.now();
    this.#total += Math.min(now - this.#lastActivity, IDLE_AFTER_MS);
    this.#lastActivity = now;
    return this.#total / 1000;
  }
}
