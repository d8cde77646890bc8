// Turns the mouse, the wheel and fingers on a timeline into taps, drags, pans and zooms.
//
// `timeline.tap(target, time)` gets a press that did not move. `timeline.startDrag(target, time)` gets one
// that did, and returns `{move(time, event), end(), cancel()}`, or null to let it pan the view.

const DRAG_PIXELS = { mouse: 3, pen: 5, touch: 8 };
const PIXELS_PER_LINE = 30;
const PIXELS_PER_DOUBLING = 150;
const SCROLL_PER_FRAME = 0.1; // Of the distance by which a drag has left the view.

export class Gestures {
  #presses = new Map(); // By pointer.
  #drag = null;
  #isTap = false;

  constructor(timeline) {
    Object.assign(this, { timeline, view: timeline.view });
    const { body, overview } = timeline.parts;
    // The timeline decides where the focus goes.
    body.addEventListener("mousedown", (event) => event.target.closest(".timeline-track") && event.preventDefault());
    body.addEventListener("pointerdown", (event) => this.#press(event));
    body.addEventListener("pointermove", (event) => this.#move(event));
    body.addEventListener("pointerup", (event) => this.#release(event));
    body.addEventListener("pointercancel", () => this.cancel());
    body.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    for (const type of ["pointerdown", "pointermove"]) overview.addEventListener(type, (event) => this.#centre(event));
  }

  get isPressed() {
    return this.#presses.size > 0;
  }

  cancel() {
    this.#drag?.cancel();
    this.#drag = null;
    this.#presses.clear();
  }

  #shareAt({ clientX }) {
    const { left, width } = this.timeline.parts.picture.getBoundingClientRect();
    return (clientX - left) / width;
  }

  #timeAt(event) {
    return this.view.start + this.#shareAt(event) * this.view.seconds;
  }

  #press(event) {
    if (event.button !== 0 || !event.target.closest(".timeline-track")) return;
    if (event.isPrimary) this.cancel();
    this.#drag?.cancel(); // A second finger means a pinch.
    this.#drag = null;
    this.#presses.set(event.pointerId, { target: event.target, x: event.clientX, time: this.#timeAt(event), event });
    this.#isTap = this.#presses.size === 1;
    event.currentTarget.setPointerCapture(event.pointerId);
  }

  #move(event) {
    const press = this.#presses.get(event.pointerId);
    if (!press) return;
    press.event = event;
    if (this.#presses.size > 1) return this.#pinch(...this.#presses.values());
    if (this.#isTap) {
      if (Math.abs(event.clientX - press.x) < (DRAG_PIXELS[event.pointerType] ?? DRAG_PIXELS.mouse)) return;
      this.#isTap = false;
      this.#drag = this.timeline.startDrag(press.target, press.time);
      if (this.#drag) this.#scrollAtEdges(this.#drag, press);
    }
    if (this.#drag) this.#drag.move(this.#timeAt(event), event);
    else this.view.hold(press.time, this.#shareAt(event), this.view.seconds);
  }

  #release(event) {
    const [press, drag] = [this.#presses.get(event.pointerId), this.#drag];
    if (!press) return;
    this.#presses.delete(event.pointerId);
    this.#drag = null;
    if (drag) drag.end();
    else if (this.#isTap) this.timeline.tap(press.target, press.time);
  }

  // Each finger keeps the time that it was put on.
  #pinch(one, other) {
    const [share, otherShare] = [one, other].map(({ event }) => this.#shareAt(event));
    const seconds = (one.time - other.time) / (share - otherShare);
    if (seconds > 0) this.view.hold(one.time, share, seconds);
  }

  #scrollAtEdges(drag, press) {
    if (drag !== this.#drag) return;
    const share = this.#shareAt(press.event);
    const beyond = Math.min(share, 0) + Math.max(share - 1, 0);
    if (beyond && !this.view.isWhole) {
      this.view.set(this.view.start + beyond * SCROLL_PER_FRAME * this.view.seconds);
      drag.move(this.#timeAt(press.event), press.event);
    }
    requestAnimationFrame(() => this.#scrollAtEdges(drag, press));
  }

  // A pinch on a touchpad arrives as the wheel with Ctrl. The plain wheel is left to the page.
  #wheel(event) {
    const [x, y] = [event.deltaX, event.deltaY].map((delta) => (event.deltaMode ? delta * PIXELS_PER_LINE : delta));
    const { view } = this;
    if (event.ctrlKey || event.metaKey) {
      view.hold(this.#timeAt(event), this.#shareAt(event), view.seconds * 2 ** (y / PIXELS_PER_DOUBLING));
    } else if (event.shiftKey || Math.abs(x) > Math.abs(y)) {
      view.set(view.start + (x || y) * this.timeline.secondsPerPixel);
    } else {
      return;
    }
    event.preventDefault();
  }

  #centre(event) {
    const overview = event.currentTarget;
    if (event.type === "pointerdown") overview.setPointerCapture(event.pointerId);
    if (!overview.hasPointerCapture(event.pointerId)) return;
    const { left, width } = overview.getBoundingClientRect();
    this.view.hold(((event.clientX - left) / width) * this.view.duration, 0.5, this.view.seconds);
  }
}
