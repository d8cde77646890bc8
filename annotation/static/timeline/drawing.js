// Draws a stretch of a clip, `{start, seconds}`, on a canvas, in the canvas's CSS colour.

import { TILE_COLUMNS } from "./analysis.js";
import { clock } from "./view.js";

const TICK_SECONDS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600];
const LABEL_PIXELS = 64;

// Clears the canvas, and gives it a pixel for each of the screen's.
function penFor(canvas) {
  const { color, fontFamily } = getComputedStyle(canvas);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, width, height);
  return Object.assign(pen, { fillStyle: color, font: `${11 * devicePixelRatio}px ${fontFamily}` });
}

export function drawAxis(canvas, { start, seconds }) {
  const pen = penFor(canvas);
  const { width, height } = canvas;
  const step = TICK_SECONDS.find((each) => (each / seconds) * canvas.clientWidth >= LABEL_PIXELS) ?? seconds;
  for (let fifth = 5 * Math.floor(start / step); (fifth * step) / 5 <= start + seconds; fifth++) {
    const time = (fifth * step) / 5;
    const x = Math.round(((time - start) / seconds) * width);
    const length = fifth % 5 ? height / 8 : height / 2;
    pen.fillRect(x, height - length, devicePixelRatio, length);
    const label = clock(time, step < 0.1 ? 2 : Number(step < 1));
    const left = x + 4 * devicePixelRatio;
    if (fifth % 5 === 0 && left + pen.measureText(label).width < width) pen.fillText(label, left, 0.65 * height);
  }
}

export function drawWaveform(canvas, { start, seconds }, { peaks, peaksPerSecond }) {
  const pen = penFor(canvas);
  const { width, height } = canvas;
  const peakAt = (x) => (start + (x / width) * seconds) * peaksPerSecond;
  for (let x = 0; x < width; x++) {
    let tallest = 0;
    for (let n = Math.floor(peakAt(x)), end = Math.min(peakAt(x + 1), peaks.length); n < end; n++) tallest = Math.max(tallest, peaks[n]);
    const length = Math.max(1, Math.round((tallest / 255) * height));
    pen.fillRect(x, (height - length) >> 1, 1, length); // Whole pixels: one path of them all takes far longer to fill.
  }
}

export function drawSpectrogram(canvas, { start, seconds }, analysis) {
  const pen = penFor(canvas);
  const { width, height } = canvas;
  const fitting = analysis.levels.findIndex((level) => level.columns_per_second * seconds < 2 * width);
  const coarsest = analysis.levels.length - 1;
  // The coarsest level is one tile. It shows wherever a finer one has yet to arrive.
  for (const level of new Set([coarsest, fitting < 0 ? coarsest : fitting])) {
    const { columns, columns_per_second: rate } = analysis.levels[level];
    const xOf = (column) => ((column / rate - start) / seconds) * width;
    const [first, end] = [Math.floor(start * rate), Math.min(columns, Math.ceil((start + seconds) * rate))];
    for (let number = Math.floor(first / TILE_COLUMNS); number * TILE_COLUMNS < end; number++) {
      const [tile, offset] = [analysis.tile(level, number), number * TILE_COLUMNS];
      const [from, to] = [Math.max(first, offset), Math.min(end, offset + TILE_COLUMNS)];
      if (tile) pen.drawImage(tile, from - offset, 0, to - from, tile.height, xOf(from), 0, xOf(to) - xOf(from), height);
    }
  }
}
