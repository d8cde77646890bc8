// What the server has measured of a clip: peaks, spectrogram, onsets, quiet points and loud stretches.
// Until that arrives, there are only the clip's own coarse peaks.

import { shade } from "../player/spectrogram.js";

export const TILE_COLUMNS = 1024;
const KEPT_TILES = 64;
const LONGEST_WAIT_MS = 15_000;
const PALETTE = new Uint32Array(Uint8ClampedArray.from(Array.from({ length: 256 }, (_, n) => shade(n / 255)).flat()).buffer);

export class Analysis {
  onsets = [];
  quietPoints = [];
  loudStretches = [];
  levels = []; // Of the spectrogram, the finest first.
  isPending = false; // Whether the server has said that it is still measuring.
  #isWanted = false;
  #tiles = new Map();

  constructor(clip, onChange) {
    Object.assign(this, { clip, onChange });
    this.peaks = Uint8Array.from(clip.peaks ?? [], (peak) => Math.sqrt(255 * peak));
    this.peaksPerSecond = this.peaks.length / clip.duration;
  }

  async load() {
    if (this.#isWanted || !this.clip.audio_url) return;
    this.#isWanted = true;
    for (let wait = 500; this.#isWanted; wait = Math.min(1.5 * wait, LONGEST_WAIT_MS)) {
      const response = await this.#fetch("analysis");
      if ([401, 403, 404].includes(response?.status)) return;
      const found = response?.status === 200 && (await response.json().catch(() => null));
      this.isPending = !found;
      if (found) this.#take(found);
      this.onChange();
      if (found) return;
      await new Promise((resolve) => setTimeout(resolve, wait));
    }
  }

  abandon() {
    this.#isWanted = false;
  }

  // A canvas with a part of the spectrogram, or null until that has arrived.
  tile(level, number) {
    const key = `${level} ${number}`;
    if (!this.#tiles.has(key)) {
      if (this.#tiles.size >= KEPT_TILES) this.#tiles.delete(this.#tiles.keys().next().value);
      this.#tiles.set(key, null);
      this.#loadTile(level, number).then(
        (tile) => this.onChange(this.#tiles.set(key, tile)),
        () => this.#tiles.delete(key), // It is asked for again when the view next changes.
      );
    }
    return this.#tiles.get(key);
  }

  #take({ peaks, peaks_per_second, onsets, quiet_points, loud_stretches, bands, levels }) {
    const text = atob(peaks);
    this.peaks = new Uint8Array(text.length).map((_, n) => text.charCodeAt(n));
    Object.assign(this, { peaksPerSecond: peaks_per_second, quietPoints: quiet_points, loudStretches: loud_stretches, onsets, bands, levels });
  }

  async #loadTile(level, number) {
    const { bands, levels } = this;
    const first = levels.slice(0, level).reduce((sum, { columns }) => sum + columns, number * TILE_COLUMNS);
    const width = Math.min(TILE_COLUMNS, levels[level].columns - number * TILE_COLUMNS);
    const response = await this.#fetch("spectrogram", { Range: `bytes=${first * bands}-${(first + width) * bands - 1}` });
    if (response?.status !== 206) throw new Error("The spectrogram did not arrive.");
    const image = new ImageData(width, bands);
    const pixels = new Uint32Array(image.data.buffer);
    new Uint8Array(await response.arrayBuffer()).forEach((strength, n) => {
      pixels[(bands - 1 - (n % bands)) * width + Math.floor(n / bands)] = PALETTE[strength];
    });
    const canvas = Object.assign(document.createElement("canvas"), { width, height: bands });
    canvas.getContext("2d").putImageData(image, 0, 0);
    return canvas;
  }

  #fetch(name, headers) {
    return fetch(new URL(`../${name}/`, new URL(this.clip.audio_url, location)), { headers }).catch(() => null);
  }
}
