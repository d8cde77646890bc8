// The stretch of a clip that a timeline shows, in seconds. Dispatches "change".

const CLOSEST_SECONDS = 0.5;
const GLIDE_MS = 160;
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function clock(seconds, decimals = 2) {
  const rounded = Number(seconds.toFixed(decimals));
  return `${Math.floor(rounded / 60)}:${(rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0")}`;
}

export class View extends EventTarget {
  duration = 1;
  start = 0;
  seconds = 1;
  #goal = null; // Of the glide under way.

  get end() {
    return this.start + this.seconds;
  }

  get whole() {
    return { start: 0, seconds: this.duration };
  }

  get isWhole() {
    return this.seconds >= this.duration;
  }

  includes(time) {
    return this.start <= time && time <= this.end;
  }

  reset(duration) {
    this.duration = duration;
    this.set(0, duration);
  }

  set(start, seconds = this.seconds) {
    this.#goal = null;
    this.#apply(this.#fitted(start, seconds));
  }

  // `time` comes to lie at `share` of the width.
  hold(time, share, seconds) {
    const allowed = this.#fitted(0, seconds).seconds;
    this.set(time - share * allowed, allowed);
  }

  // Smoothly, and towards `time`. Presses in quick succession add up.
  zoom(factor, time) {
    const { seconds } = this.#fitted(0, (this.#goal ?? this).seconds / factor);
    this.glideTo(time - seconds / 2, seconds);
  }

  reveal(from, to = from) {
    if (!this.includes(from) && !this.includes(to)) this.glideTo(from - this.seconds / 4, this.seconds);
  }

  glideTo(start, seconds) {
    const [origin, began] = [{ start: this.start, seconds: this.seconds }, performance.now()];
    const goal = (this.#goal = this.#fitted(start, seconds));
    const step = () => {
      if (goal !== this.#goal) return;
      const left = reducedMotion.matches ? 0 : Math.max(0, 1 - (performance.now() - began) / GLIDE_MS) ** 2;
      const between = (key) => goal[key] + left * (origin[key] - goal[key]);
      this.#apply({ start: between("start"), seconds: between("seconds") });
      if (left) requestAnimationFrame(step);
    };
    step();
  }

  #fitted(start, wanted) {
    const seconds = clamp(wanted, CLOSEST_SECONDS, this.duration);
    return { start: clamp(start, 0, this.duration - seconds), seconds };
  }

  #apply(stretch) {
    Object.assign(this, stretch);
    this.dispatchEvent(new Event("change"));
  }
}
