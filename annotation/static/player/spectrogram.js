// A mel-scaled spectrogram, computed in the browser from the sound that it plays.

const RATE = 22050;
const WINDOW = 1024;
const RANGE_DECIBELS = 70;
const SHADES = [[8, 14, 24], [20, 62, 92], [24, 140, 132], [150, 212, 110], [255, 248, 200]];

export async function spectrogram(url, width, height) {
  const response = await fetch(url);
  const sound = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(await response.arrayBuffer());
  const channels = Array.from({ length: sound.numberOfChannels }, (_, n) => sound.getChannelData(n));
  const edges = melEdges(height);
  const levels = new Float32Array(width * height);
  for (let x = 0; x < width; x++) {
    const power = powerAround(channels, Math.round(((x + 0.5) / width) * sound.length));
    for (let row = 0; row < height; row++) {
      const bins = power.subarray(edges[row], Math.max(edges[row + 1], edges[row] + 1));
      levels[(height - 1 - row) * width + x] = 10 * Math.log10(Math.max(1e-12, ...bins));
    }
  }
  const loudest = levels.reduce((a, b) => Math.max(a, b), 0); // From 0, so that silence stays dark.
  const image = new ImageData(width, height);
  levels.forEach((level, n) => image.data.set(shade(1 + (level - loudest) / RANGE_DECIBELS), 4 * n));
  return image;
}

function melEdges(rows) {
  const top = Math.log1p(RATE / 2 / 700);
  const hertzAt = (row) => 700 * Math.expm1((top * row) / rows);
  return Array.from({ length: rows + 1 }, (_, row) => Math.floor((hertzAt(row) * WINDOW) / RATE));
}

export function shade(strength) {
  const place = Math.min(0.999, Math.max(0, strength)) * (SHADES.length - 1);
  const [low, high] = SHADES.slice(Math.floor(place));
  return [...low.map((value, n) => value + (high[n] - value) * (place % 1)), 255];
}

function powerAround(channels, middle) {
  const real = new Float32Array(WINDOW);
  const imaginary = new Float32Array(WINDOW);
  for (let n = 0; n < WINDOW; n++) {
    const hann = Math.sin((Math.PI * n) / WINDOW) ** 2;
    for (const channel of channels) real[n] += hann * (channel[middle - WINDOW / 2 + n] ?? 0);
  }
  fourierTransform(real, imaginary);
  return real.map((value, n) => value ** 2 + imaginary[n] ** 2);
}

// Radix 2, in place.
function fourierTransform(real, imaginary) {
  for (let n = 1, reversed = 0; n < WINDOW; n++) {
    let bit = WINDOW >> 1;
    for (; reversed & bit; bit >>= 1) reversed ^= bit;
    reversed ^= bit;
    if (n < reversed) [real[n], real[reversed]] = [real[reversed], real[n]];
  }
  for (let half = 1; half < WINDOW; half *= 2) {
    for (let k = 0; k < half; k++) {
      const cos = Math.cos((Math.PI * k) / half);
      const sin = -Math.sin((Math.PI * k) / half);
      for (let even = k, odd = k + half; odd < WINDOW; even += 2 * half, odd += 2 * half) {
        const re = cos * real[odd] - sin * imaginary[odd];
        const im = cos * imaginary[odd] + sin * real[odd];
        real[odd] = real[even] - re;
        imaginary[odd] = imaginary[even] - im;
        real[even] += re;
        imaginary[even] += im;
      }
    }
  }
}
