// Draws the peaks that the server measured, and turns clicks and drags into times.

const BAR_PIXELS = 4;
const DRAG_PIXELS = 6;

export class Waveform {
  peaks = [];

  // Both callbacks get shares of the clip's length, from 0 to 1.
  constructor(element, { onSeek, onSelect }) {
    this.element = element;
    [this.unheard, this.heard] = element.querySelectorAll("path");
    let pressedAt = null;
    const shareAt = (x) => {
      const { left, width } = element.getBoundingClientRect();
      return Math.min(1, Math.max(0, (x - left) / width));
    };
    const dragged = ({ clientX }) =>
      Math.abs(clientX - pressedAt) < DRAG_PIXELS ? null : [shareAt(pressedAt), shareAt(clientX)].sort((a, b) => a - b);

    // Keeps the focus in whichever text box has it.
    element.addEventListener("mousedown", (event) => event.preventDefault());
    element.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      pressedAt = event.clientX;
      element.setPointerCapture(event.pointerId);
    });
    element.addEventListener("pointermove", (event) => {
      if (pressedAt !== null) this.showSelection(dragged(event));
    });
    element.addEventListener("pointerup", (event) => {
      if (pressedAt === null) return;
      const range = dragged(event);
      pressedAt = null;
      if (range) onSelect(...range);
      else onSeek(shareAt(event.clientX));
    });
    element.addEventListener("pointercancel", () => (pressedAt = null));
  }

  draw(isHeardAt) {
    const count = Math.min(this.peaks.length, Math.floor(this.element.clientWidth / BAR_PIXELS));
    const paths = ["", ""];
    for (let bar = 0; bar < count; bar++) {
      const [from, to] = [bar, bar + 1].map((edge) => Math.floor((edge * this.peaks.length) / count));
      const height = Math.max(4, ...this.peaks.slice(from, to)) / 255;
      const share = (bar + 0.5) / count;
      paths[Number(isHeardAt(share))] += `M${share} ${-height}V${height}`;
    }
    this.unheard.setAttribute("d", paths[0]);
    this.heard.setAttribute("d", paths[1]);
  }

  showPosition(share) {
    this.element.style.setProperty("--position", share);
  }

  showSelection(range) {
    this.element.style.setProperty("--from", range?.[0] ?? 0);
    this.element.style.setProperty("--to", range?.[1] ?? 0);
  }
}
