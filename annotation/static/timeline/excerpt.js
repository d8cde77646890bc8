// Plays exactly one span of a clip. A media element can only be stopped from a timer, which is late
// whenever the page is busy. Here the span's samples, and no others, are queued on the audio clock.

import { clamp } from "./view.js";

const LEAD_SECONDS = 0.03;

let context = null;

export class Excerpt {
  #sources = [];
  #began = Infinity; // On the audio clock.
  #isOver = false;

  // `onEnd` is called once, with the time that was reached, and an error if there was one.
  constructor(file, [from, to], speed, onEnd) {
    Object.assign(this, { from, to, speed, onEnd });
    context ??= new AudioContext();
    context.resume(); // Safari allows this only during the click or key press.
    this.#play(file).then(
      () => this.#end(to),
      (error) => this.#end(this.time, error),
    );
  }

  get time() {
    const elapsed = context.currentTime - (context.outputLatency ?? 0) - this.#began;
    return clamp(this.from + elapsed * this.speed, this.from, this.to);
  }

  stop() {
    this.#end(this.time);
  }

  async #play(file) {
    const { from, to, speed } = this;
    const chunks = await file.chunksOver(from, to);
    await Promise.all(chunks.slice(0, 2).map((chunk) => file.decode(chunk, context))); // The first may be nearly over.
    const endings = [];
    let began = -Infinity;
    for (const chunk of chunks) {
      await endings.at(-3); // So that a long span is not held in memory whole.
      const buffer = this.#isOver || (await file.decode(chunk, context));
      if (this.#isOver) return;
      const [start, end] = [Math.max(from, chunk.start), Math.min(to, chunk.end)];
      const delay = (start - from) / speed;
      // A chunk that comes late delays the rest, so that nothing is skipped.
      if (began + delay < context.currentTime) this.#began = began = context.currentTime + LEAD_SECONDS - delay;
      const source = new AudioBufferSourceNode(context, { buffer, playbackRate: speed });
      source.connect(context.destination);
      source.start(began + delay, start - chunk.start, end - start);
      this.#sources = [...this.#sources.slice(-2), source];
      endings.push(new Promise((resolve) => source.addEventListener("ended", () => resolve())));
    }
    await endings.at(-1);
  }

  #end(time, error) {
    if (this.#isOver) return;
    this.#isOver = true;
    for (const source of this.#sources) source.stop();
    this.onEnd(time, error);
  }
}
