// A doubled key or click must not act on the clip or caption that its first half brought up.

const DOUBLED_WITHIN_MS = 600;
const SAME_SPOT_PIXELS = 24;
const MODIFIERS = ["Alt", "Control", "Meta", "Shift"];
const STORED_AS = "earmark:last-press";

let last = null;
let ignoredUntil = 0;

// Call when a press has put something new under the same key or pointer. Any other input ends it.
export function ignoreRepeatedPress(milliseconds = DOUBLED_WITHIN_MS) {
  ignoredUntil = performance.now() + milliseconds;
}

// For a page whose forms load the next page: from a submit until a moment after that has loaded.
export function ignoreRepeatedSubmits() {
  last = JSON.parse(sessionStorage.getItem(STORED_AS));
  sessionStorage.removeItem(STORED_AS);
  ignoreRepeatedPress();
  addEventListener("submit", () => {
    sessionStorage.setItem(STORED_AS, JSON.stringify(last));
    ignoreRepeatedPress(5000);
  });
}

function onPress(event, { key = null, x = 0, y = 0 }) {
  const isRepeated = last?.key === key && Math.hypot(x - last.x, y - last.y) < SAME_SPOT_PIXELS;
  if (isRepeated && performance.now() < ignoredUntil) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else {
    [last, ignoredUntil] = [{ key, x, y }, 0];
  }
}

const capture = (type, listener) => addEventListener(type, listener, { capture: true });
capture("keydown", (event) => MODIFIERS.includes(event.key) || onPress(event, { key: `${event.altKey} ${event.key}` }));
// A click that a key caused has no `detail`.
capture("click", (event) => event.detail && onPress(event, { x: event.clientX, y: event.clientY }));
capture("input", () => (ignoredUntil = 0));
