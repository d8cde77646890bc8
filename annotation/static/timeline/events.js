// The events that a rater is marking, with undo. Dispatches "change".
// An event is `{caption, spans}`, and a span's address is `[event, index]`.

export const SHORTEST_SECONDS = 0.01;
const UNDO_STEPS = 200;
const SLACK_SECONDS = 0.3; // A span this close to a loud sound counts as covering it.
const NOTABLE_SECONDS = 0.5; // Of the uncovered part of a loud stretch that is otherwise covered.

const toMilliseconds = (seconds) => Math.round(seconds * 1000) / 1000;

export class EventList extends EventTarget {
  events = [];
  selected = null;
  past = [];
  future = [];
  #run = null;

  load(events) {
    Object.assign(this, { events, selected: null, past: [], future: [] });
    this.#run = null;
  }

  replace(events) {
    this.#change(events, null);
  }

  // An address just past the last event or span adds one. Spans of one event that overlap become one.
  setSpan([number, index], span, run) {
    const { caption, spans } = this.events[number] ?? { caption: "", spans: [] };
    const [from, to] = span.map(toMilliseconds);
    const others = spans.filter((_, n) => n !== index);
    const touched = others.filter(([start, end]) => start < to && from < end);
    const joined = [Math.min(from, ...touched.flat()), Math.max(to, ...touched.flat())];
    const sorted = [...others.filter((other) => !touched.includes(other)), joined].sort((a, b) => a[0] - b[0]);
    this.#change(this.#with(number, { caption, spans: sorted }), [number, sorted.indexOf(joined)], run);
  }

  setCaption(number, caption) {
    const selected = this.selected?.[0] === number ? this.selected : [number, 0];
    this.#change(this.#with(number, { ...this.events[number], caption }), selected, `caption ${number}`);
  }

  removeSpan([number, index]) {
    const { caption, spans } = this.events[number];
    if (spans.length === 1) return this.removeEvent(number);
    this.#change(this.#with(number, { caption, spans: spans.filter((_, n) => n !== index) }), [number, Math.max(0, index - 1)]);
  }

  removeEvent(number) {
    this.replace(this.events.filter((_, n) => n !== number));
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  // The longest part of `stretches` that no span covers, or null.
  longestUncovered(stretches) {
    const spans = this.events.flatMap((event) => event.spans).sort((a, b) => a[0] - b[0]);
    const gaps = stretches.flatMap(([start, end]) => {
      const near = spans.filter(([from, to]) => from - SLACK_SECONDS < end && start < to + SLACK_SECONDS);
      if (!near.length) return [[start, end]];
      let reached = start;
      const parts = [...near, [end, end]].map(([from, to]) => {
        const part = [reached, Math.min(from, end)];
        reached = Math.max(reached, to);
        return part;
      });
      return parts.filter(([from, to]) => to - from >= NOTABLE_SECONDS);
    });
    return gaps.sort((a, b) => b[1] - b[0] - (a[1] - a[0]))[0] ?? null;
  }

  #with(number, event) {
    return Object.assign([...this.events], { [number]: event });
  }

  // Changes in a row with the same `run`, such as the letters of a sentence, are undone together.
  #change(events, selected, run = null) {
    if (!run || run !== this.#run) this.past = [...this.past.slice(-UNDO_STEPS), { events: this.events, selected: this.selected }];
    Object.assign(this, { events, selected, future: [] });
    this.#run = run;
    this.dispatchEvent(new Event("change"));
  }

  #travel(source, destination) {
    if (!source.length) return;
    destination.push({ events: this.events, selected: this.selected });
    Object.assign(this, source.pop());
    this.#run = null;
    this.dispatchEvent(new Event("change"));
  }
}
