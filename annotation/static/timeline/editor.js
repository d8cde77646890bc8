// The timeline on which a rater marks events. Its markup is timeline/editor.html.
// Dispatches "change" when the rater has changed them, and "done" at Enter outside a sentence.

import { isComposing, nameOf } from "../player/keys.js";
import { drawSpan, moveEdge, moveSpan } from "./dragging.js";
import { EventList, SHORTEST_SECONDS } from "./events.js";
import { Timeline } from "./timeline.js";
import { clamp, clock } from "./view.js";

const EDGE_SECONDS = 0.6; // How much is played of a boundary.
const NUDGE_SECONDS = 0.02;
const REACTION_SECONDS = 0.4; // A key is pressed up to this long after the sound that prompted it.
const NEAR_SECONDS = 0.1;
const SNAP_KEY = "earmark:snap";

export class Editor extends Timeline {
  list = new EventList();
  #mark = null; // `{number, from}`, between the two key presses that make a span.
  #resumes = false; // Whether playback was paused for the sentence that is being typed.

  constructor(root, player) {
    super(root, player);
    const { list, parts, sound } = this;
    Object.assign(this.actions, {
      mark: () => this.#toggleMark(list.events.length),
      another: () => this.#toggleMark(list.selected?.[0] ?? list.events.length - 1),
      undo: () => list.undo(),
      redo: () => list.redo(),
      previous: () => this.selectNeighbour(-1),
      next: () => this.selectNeighbour(1),
      nudge: ({ dataset }) => this.#nudge(Number(dataset.edge), Number(dataset.by)),
      playSpan: () => sound.playSpan(this.spanAt(list.selected)),
      removeSpan: () => list.removeSpan(list.selected),
      removeEvent: (button) => list.removeEvent(this.#laneOf(button)),
    });
    list.addEventListener("change", () => {
      this.render();
      this.dispatchEvent(new Event("change"));
    });
    sound.addEventListener("load", () => this.analysis.load());
    for (const type of ["load", "playing", "heard"]) player.addEventListener(type, () => this.#showPlayed(player));
    sound.addEventListener("move", () => this.#mark && this.#showMark());
    sound.addEventListener("ended", () => this.#mark && this.#toggleMark());
    parts.lanes.addEventListener("input", ({ target }) => list.setCaption(this.#laneOf(target), target.value.replaceAll("\n", " ")));
    parts.lanes.addEventListener("focusin", ({ target }) => this.#followFocus(target));
    [parts.start, parts.end].forEach((box, edge) => box.addEventListener("change", () => this.#setEdge(edge, box.valueAsNumber)));
    parts.snap.checked = localStorage.getItem(SNAP_KEY) !== "off";
    parts.snap.addEventListener("change", () => localStorage.setItem(SNAP_KEY, parts.snap.checked ? "on" : "off"));
  }

  get events() {
    return this.list.events;
  }

  get isBlank() {
    return !this.events.length && !this.#mark && !this.gestures.isPressed;
  }

  load(events) {
    [this.#mark, this.#resumes] = [null, false];
    this.list.load(events);
    this.render();
  }

  focus() {
    this.parts.body.focus({ preventScroll: true });
  }

  focusSentence(number) {
    this.parts.lanes.children[number].querySelector("textarea").focus();
  }

  render() {
    const { list, parts } = this;
    const [{ selected }, focused] = [list, document.activeElement];
    const hadFocus = this.root.contains(focused);
    this.show([{ events: list.events }]);
    this.highlight(selected);
    this.root.classList.toggle("blank", !list.events.length);
    parts.another.disabled = !list.events.length;
    [parts.undo.disabled, parts.redo.disabled] = [!list.past.length, !list.future.length];
    this.#showMark();
    if (!hadFocus) return;
    if (selected && focused.matches(".timeline-span")) this.elementAt(selected).focus({ preventScroll: true });
    else if (!focused.isConnected || focused.matches(":disabled")) this.focus();
  }

  showCaption(box, caption) {
    if (box.value !== caption) box.value = caption; // Setting it would end an input method's composition.
  }

  highlight(address) {
    super.highlight(address);
    this.list.selected = address;
    this.parts.spanTools.disabled = !address;
    this.showTimes(address && this.spanAt(address));
  }

  showTimes(span) {
    [this.parts.start, this.parts.end].forEach((box, edge) => (box.value = span?.[edge].toFixed(3) ?? ""));
  }

  // The nearest place for a start (`edge` 0) or an end (1) within reach of `time`, or else `time`.
  snap(time, edge, before, after) {
    if (!this.parts.snap.checked) return time;
    const { onsets, quietPoints } = this.analysis;
    const nearest = (points) =>
      points.filter((point) => time - before <= point && point <= time + after).sort((a, b) => Math.abs(a - time) - Math.abs(b - time))[0];
    return (edge ? nearest([...quietPoints, this.view.duration]) : null) ?? nearest([0, ...onsets]) ?? time;
  }

  // The span with one edge moved as near to `time` as the clip and the other edge allow.
  withEdge([from, to], edge, time) {
    return edge ? [from, Math.max(from + SHORTEST_SECONDS, Math.min(time, this.view.duration))] : [Math.max(0, Math.min(time, to - SHORTEST_SECONDS)), to];
  }

  // A new event then asks for its sentence.
  addSpan(number, span) {
    const event = this.events[number];
    this.list.setSpan([event ? number : this.events.length, event?.spans.length ?? 0], span);
    this.#say(this.elementAt(this.list.selected).title);
    if (!event) this.focusSentence(this.events.length - 1);
  }

  playEdge(edge) {
    const [from, to] = this.spanAt(this.list.selected);
    const inside = edge ? [Math.max(from, to - EDGE_SECONDS), to] : [from, Math.min(to, from + EDGE_SECONDS)];
    this.view.reveal(edge ? to : from);
    this.sound.playSpan(inside, { returns: true });
  }

  startDrag(target, time) {
    const address = this.addressOf(target);
    if (target.closest(".timeline-axis")) return null;
    this.#mark = null;
    if (!address) return drawSpan(this, this.#laneOf(target) ?? this.events.length, time);
    this.elementAt(address).focus({ preventScroll: true });
    const { edge } = target.dataset;
    return edge ? moveEdge(this, address, Number(edge), time) : moveSpan(this, address, time);
  }

  onKey(event) {
    const { key, target, shiftKey } = event;
    if (isComposing(event) || event.altKey) return false;
    const isOnSpan = target.matches(".timeline-span");
    if (event.ctrlKey || event.metaKey) {
      const action = { Z: shiftKey ? "redo" : "undo", Y: "redo" }[nameOf(event)];
      this.actions[action]?.();
      return Boolean(action);
    }
    if (key === "Escape") this.#escape();
    else if (key === "Enter" && target.matches(".timeline-caption")) this.#goOn();
    else if (key === "Enter" && target === this.parts.body) event.repeat || this.dispatchEvent(new Event("done"));
    else if (isOnSpan && (key === "ArrowLeft" || key === "ArrowRight")) this.#nudge(Number(shiftKey), key === "ArrowLeft" ? -1 : 1);
    else if (isOnSpan && (key === "Delete" || key === "Backspace")) this.actions.removeSpan();
    else return super.onKey(event) || this.#pressWithoutAlt(event);
    return true;
  }

  // Outside a text box, the shortcuts of the player and the timeline need no Alt.
  #pressWithoutAlt(event) {
    if (event.target.matches("textarea, [type=number]") || event.shiftKey) return false;
    const buttons = [...this.sound.player.root.querySelectorAll("[aria-keyshortcuts]:not([hidden])")];
    const button = buttons.find((each) => each.getAttribute("aria-keyshortcuts") === `Alt+${nameOf(event)}`);
    if (button && (!event.repeat || "repeats" in button.dataset)) button.click();
    return Boolean(button);
  }

  #laneOf(element) {
    const lane = element.closest("[data-lane]");
    return lane && Number(lane.dataset.lane);
  }

  #followFocus(target) {
    const [address, lane] = [this.addressOf(target), this.#laneOf(target)];
    if (address || this.list.selected?.[0] !== lane) this.highlight(address ?? [lane, 0]);
  }

  // The first press marks the start of a span of the event with this number, and the second its end.
  #toggleMark(number) {
    const { sound } = this;
    const { duration } = this.view;
    const before = sound.isPlaying ? REACTION_SECONDS * sound.speed : NEAR_SECONDS;
    const mark = this.#mark;
    const time = this.snap(sound.time, mark ? 1 : 0, before, NEAR_SECONDS);
    if (!mark) {
      if (sound.time >= duration - SHORTEST_SECONDS) sound.seek(0);
      this.#mark = { number, from: sound.time ? time : 0 };
      this.#showMark();
      this.#say(`${this.parts.said.dataset.started} ${clock(this.#mark.from)}`);
      return sound.isPlaying || sound.play();
    }
    this.#mark = null;
    const [from, to] = [mark.from, time].sort((a, b) => a - b);
    const isNew = !this.events[mark.number];
    this.#resumes = isNew && sound.isPlaying;
    if (isNew) sound.pause();
    this.addSpan(mark.number, this.withEdge([clamp(from, 0, duration - SHORTEST_SECONDS), to], 1, to));
  }

  #showMark() {
    const { mark, markButton, markLabel } = this.parts;
    this.place(mark, this.#mark && [this.#mark.from, this.sound.time].sort((a, b) => a - b));
    markButton.classList.toggle("marking", Boolean(this.#mark));
    markLabel.textContent = markLabel.dataset[this.#mark ? "end" : "start"];
  }

  // Until the whole clip has been heard, the overview shows which parts have.
  #showPlayed({ heard, played }) {
    this.placeBars(this.parts.played, heard ? [] : played.map((span) => ({ span })));
  }

  #goOn() {
    this.focus();
    if (this.#resumes) this.sound.play();
    this.#resumes = false;
  }

  #escape() {
    this.#mark = null;
    this.gestures.cancel();
    this.#showMark();
    this.focus();
  }

  #nudge(edge, direction) {
    const step = Math.max(NUDGE_SECONDS * Math.min(1, this.view.seconds / 2), 0.005); // Finer when zoomed far in.
    this.#setEdge(edge, this.spanAt(this.list.selected)[edge] + direction * step);
  }

  #setEdge(edge, time) {
    const address = this.list.selected;
    if (!address || Number.isNaN(time)) return this.render();
    this.list.setSpan(address, this.withEdge(this.spanAt(address), edge, time), `edge ${address} ${edge}`);
    this.playEdge(edge);
  }

  #say(text) {
    this.parts.said.textContent = text;
  }
}
