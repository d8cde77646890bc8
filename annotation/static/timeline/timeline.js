// Shows events on a time axis, a lane for each, in step with the sound. Its markup is timeline/timeline.html.
//
//   const timeline = new Timeline(document.querySelector(".timeline"), player);
//   timeline.show([{ name: "Rater 1", events: [{ caption: "A dog barks", spans: [[0.5, 2]], states: ["late"] }] }]);
//
// Each group of events is one author's. `name` is optional. So is `states`, which says of each span
// whether it is "missed", "invented", "early" or "late". The timeline shows whichever clip the Player has.

import { Analysis } from "./analysis.js";
import { drawAxis, drawSpectrogram, drawWaveform } from "./drawing.js";
import { Gestures } from "./gestures.js";
import { Sound } from "./sound.js";
import { clamp, clock, View } from "./view.js";

const COLOURS = 6;
const LONG_SECONDS = 60; // A longer clip always has an overview; a shorter one, when zoomed in.
const BEYOND_PERCENT = 20; // What lies outside the view is kept this near, since it could be millions of pixels away.
const ZOOM_FACTOR = 2;
const SEEK_SHARES = { ArrowLeft: -0.02, ArrowRight: 0.02, PageUp: -0.5, PageDown: 0.5, Home: -Infinity, End: Infinity }; // Of the view.
const ZOOM_KEYS = { "+": "zoomIn", "=": "zoomIn", "-": "zoomOut" };
const darkScheme = matchMedia("(prefers-color-scheme: dark)");

// Keeps the children that are there, since one may hold the focus.
function fill(parent, items, make, update) {
  while (parent.children.length > items.length) parent.lastElementChild.remove();
  items.forEach((item, n) => update(parent.children[n] ?? parent.appendChild(make()), item, n));
}

export class Timeline extends EventTarget {
  view = new View();
  lanes = [];
  actions = {
    toggle: () => this.sound.toggle(),
    zoomIn: () => this.view.zoom(ZOOM_FACTOR, this.#focalTime()),
    zoomOut: () => this.view.zoom(1 / ZOOM_FACTOR, this.view.start + this.view.seconds / 2),
    whole: () => this.view.glideTo(0, this.view.duration),
    spectrogram: () => {
      this.parts.spectrogram.setAttribute("aria-pressed", !this.#showsSpectrogram);
      this.#redraw();
    },
  };
  #placed = new WeakMap();
  #frame = 0;
  #lastTime = 0;
  #pointsOfInterest = []; // The highlighted span's edges, until the position moves.
  #isOverviewCurrent = false;

  // `source` is a Player, or a Sound.
  constructor(root, source) {
    super();
    this.root = root;
    this.parts = Object.fromEntries([...root.querySelectorAll("[data-piece]")].map((part) => [part.dataset.piece, part]));
    this.sound = source instanceof Sound ? source : Sound.of(source);
    this.gestures = new Gestures(this);
    this.view.addEventListener("change", () => this.#redraw());
    this.sound.addEventListener("load", () => this.#load());
    this.sound.addEventListener("move", () => this.#showPosition());
    this.sound.addEventListener("error", () => (this.parts.failure.hidden = false));
    darkScheme.addEventListener("change", () => this.#redraw({ withOverview: true }));
    root.addEventListener("click", (event) => this.#onClick(event));
    root.addEventListener("keydown", (event) => this.onKey(event) && event.preventDefault());
    const sizes = new ResizeObserver(() => this.#redraw({ withOverview: true }));
    for (const canvas of [this.parts.picture, this.parts.overviewPicture]) sizes.observe(canvas);
    if (this.sound.clip) this.#load();
  }

  get secondsPerPixel() {
    return this.view.seconds / this.parts.picture.clientWidth;
  }

  show(groups) {
    this.lanes = groups.flatMap(({ name = "", events }, group) => {
      const shown = events.length || !name ? events : [{ caption: this.parts.lanes.dataset.none, spans: [] }];
      return shown.map((event, n) => ({ ...event, name: n ? "" : name, author: name, colour: group % COLOURS }));
    });
    const { lanes, laneTemplate, together, marks, legend } = this.parts;
    fill(lanes, this.lanes, () => laneTemplate.content.firstElementChild.cloneNode(true), this.#fillLane.bind(this));
    // Every span once more, in the overview and laid over those of the other groups.
    const all = this.lanes.flatMap(({ spans, colour }) => spans.map((span) => ({ span, colour })));
    together.closest(".timeline-row").hidden = groups.length < 2;
    this.placeBars(marks, all);
    this.placeBars(together, groups.length < 2 ? [] : all);
    for (const entry of legend.children) entry.hidden = !this.lanes.some(({ states }) => states?.includes(entry.dataset.state));
    this.highlight(null);
  }

  // Keeps an element of the class `timeline-at` over a span of time, or hides it.
  place(element, span) {
    element.hidden = !span;
    this.#placed.set(element, span);
    if (!span) return;
    const { start, seconds } = this.parts.overview.contains(element) ? this.view.whole : this.view;
    const [left, right] = span.map((time) => clamp((100 * (time - start)) / seconds, -BEYOND_PERCENT, 100 + BEYOND_PERCENT));
    Object.assign(element.style, { left: `${left}%`, width: `${right - left}%` });
  }

  placeBars(strip, bars) {
    fill(strip, bars, () => document.createElement("i"), (bar, { span, colour = 0 }) => {
      bar.className = `timeline-at colour-${colour}`;
      this.place(bar, span);
    });
  }

  showCaption(element, caption) {
    element.textContent = caption;
  }

  // A span's address is `[lane, index]`.
  addressOf(element) {
    return element.closest(".timeline-span")?.dataset.address.split(" ").map(Number) ?? null;
  }

  spanAt([lane, index]) {
    return this.lanes[lane].spans[index];
  }

  elementAt([lane, index]) {
    return this.parts.lanes.querySelector(`[data-address="${lane} ${index}"]`);
  }

  // Only the highlighted span, or else the first, is a stop for Tab. The arrow keys reach the rest.
  highlight(address) {
    const { lanes, selection } = this.parts;
    this.highlighted = address;
    this.#pointsOfInterest = address ? this.spanAt(address) : [];
    for (const earlier of lanes.querySelectorAll("[tabindex='0']")) Object.assign(earlier, { tabIndex: -1 }).removeAttribute("aria-current");
    const element = address ? this.elementAt(address) : lanes.querySelector(".timeline-span");
    if (element) element.tabIndex = 0;
    if (address) element.setAttribute("aria-current", true);
    this.place(selection, address && this.spanAt(address));
  }

  select(address) {
    this.highlight(address);
    this.view.reveal(...this.spanAt(address));
  }

  // Selects the next span, or with -1 the one before.
  selectNeighbour(step) {
    const elements = [...this.parts.lanes.querySelectorAll(".timeline-span")];
    const current = this.highlighted ? elements.indexOf(this.elementAt(this.highlighted)) : -step;
    const element = elements[clamp(current + step, 0, elements.length - 1)];
    if (element) this.select(this.addressOf(element));
    element?.focus();
  }

  tap(target, time) {
    const address = this.addressOf(target);
    (address ? this.elementAt(address) : this.parts.body).focus({ preventScroll: true });
    if (!address) return this.sound.seek(time);
    this.highlight(address);
    this.sound.playSpan(this.spanAt(address));
  }

  startDrag() {
    return null;
  }

  // Returns whether the key was the timeline's.
  onKey({ key, target, altKey, ctrlKey, metaKey }) {
    if (altKey || ctrlKey || metaKey || !target.matches(".timeline-body, .timeline-span")) return false;
    if (key === " ") this.sound.toggle();
    else if (key === "ArrowDown" || key === "ArrowUp") this.selectNeighbour(target === this.parts.body ? 0 : key === "ArrowUp" ? -1 : 1);
    else if (key in SEEK_SHARES) this.sound.seek(this.sound.time + SEEK_SHARES[key] * this.view.seconds);
    else if (key in ZOOM_KEYS) this.actions[ZOOM_KEYS[key]]();
    else return false;
    return true;
  }

  get #showsSpectrogram() {
    return this.parts.spectrogram.getAttribute("aria-pressed") === "true";
  }

  #fillLane(row, { name, author, caption, spans, states = [], colour }, lane) {
    const [heading, text, scale] = [".timeline-name", ".timeline-caption", ".timeline-scale"].map((part) => row.querySelector(part));
    row.className = `timeline-row timeline-lane colour-${colour}`;
    row.dataset.lane = lane;
    Object.assign(heading, { textContent: name, hidden: !name });
    this.showCaption(text, caption);
    fill(scale, spans, () => this.parts.spanTemplate.content.firstElementChild.cloneNode(true), (element, span, index) => {
      const state = [...this.parts.legend.children].find((entry) => entry.dataset.state === states[index]);
      element.title = [span.map((time) => clock(time)).join("–"), caption, author, state?.textContent].filter(Boolean).join(" · ");
      element.setAttribute("aria-label", element.title);
      Object.assign(element.dataset, { address: `${lane} ${index}`, state: states[index] ?? "" });
      this.place(element, span);
    });
  }

  // Pointers are the business of Gestures. A click on a span without `detail` came from a key or a screen reader.
  #onClick({ target, detail }) {
    const button = target.closest("[data-does]");
    const address = this.addressOf(target);
    if (button) this.actions[button.dataset.does](button);
    else if (address && !detail) this.tap(target);
  }

  #load() {
    const { clip } = this.sound;
    this.gestures.cancel();
    this.analysis?.abandon();
    this.analysis = new Analysis(clip, () => this.#redraw({ withOverview: true }));
    this.root.classList.toggle("soundless", !clip.audio_url);
    this.root.classList.toggle("long", clip.duration > LONG_SECONDS);
    this.view.reset(clip.duration);
    this.#redraw({ withOverview: true });
    this.#showPosition();
  }

  // What zooming closes in on.
  #focalTime() {
    const { view, sound } = this;
    return [...this.#pointsOfInterest, sound.time].find((time) => view.includes(time)) ?? view.start + view.seconds / 2;
  }

  #showPosition() {
    const { view, parts } = this;
    const { time, isPlaying, isAside } = this.sound;
    // The view follows a jump, and playback that runs out of it. It stays where someone has moved it.
    const hasJumped = Math.abs(time - this.#lastTime) > (isPlaying ? 1 : 0.001);
    const isLost = !view.includes(time) && (hasJumped || view.includes(this.#lastTime));
    if (isLost && !isAside && !this.gestures.isPressed) view.set(time - view.seconds / (isPlaying ? 20 : 2));
    if (!isAside && time !== this.#lastTime) [this.#lastTime, this.#pointsOfInterest] = [time, []];
    for (const cursor of [parts.cursor, parts.overviewCursor]) this.place(cursor, [time, time]);
    parts.time.textContent = clock(time);
    parts.toggle?.setAttribute("aria-pressed", isPlaying);
    if (isPlaying) parts.failure.hidden = true;
  }

  #redraw({ withOverview = false } = {}) {
    this.#isOverviewCurrent &&= !withOverview;
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.analysis && this.parts.picture.clientWidth) this.#draw();
    });
  }

  #draw() {
    const { view, analysis, parts } = this;
    if (this.#showsSpectrogram || !view.isWhole) analysis.load();
    const draw = this.#showsSpectrogram && analysis.levels.length ? drawSpectrogram : drawWaveform;
    drawAxis(parts.axis, view);
    draw(parts.picture, view, analysis);
    if (!this.#isOverviewCurrent) drawWaveform(parts.overviewPicture, view.whole, analysis);
    // One by one: a CSS variable that all inherit takes several times as long to change.
    const moved = this.#isOverviewCurrent ? parts.body : this.root;
    for (const element of moved.querySelectorAll(".timeline-at:not([hidden])")) this.place(element, this.#placed.get(element));
    this.#isOverviewCurrent = true;
    parts.axis.setAttribute("aria-label", `${clock(view.start, 3)}–${clock(view.end, 3)}`);
    parts.pending.hidden = !analysis.isPending;
    this.place(parts.window, [view.start, view.end]);
    this.root.classList.toggle("whole", view.isWhole);
  }
}
