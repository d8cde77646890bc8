// Decodes any part of a FLAC file on the server, to the sample, without fetching the rest.
// Its frames stand alone, and its seek table says where they begin (RFC 9639, sections 8.1 to 8.5).

const HEAD_BYTES = 16_384;
const STREAM_INFO_END = 42;
const SEEK_TABLE = 3;
const LAST_BLOCK = 0x80;
const POINT_BYTES = 18;
const CHUNK_SECONDS = 10;
const KEPT_CHUNKS = 4;

export class FlacFile {
  #index = null;
  #decoded = new Map();

  constructor(url) {
    this.url = url;
  }

  // The chunks that hold the time from `from` to `to`. Each has a `start` and an `end` in seconds.
  async chunksOver(from, to) {
    this.#index ??= await this.#readIndex();
    return this.#index.chunks.filter(({ start, end }) => start < to && from < end);
  }

  async decode(chunk, context) {
    if (!this.#decoded.has(chunk)) {
      const parts = [this.#index.header];
      for (let next = chunk.firstByte; next < chunk.endByte; next += parts.at(-1).byteLength) {
        parts.push(await (await this.#fetch(next, chunk.endByte)).arrayBuffer()); // The server may send less than was asked.
      }
      this.#decoded.set(chunk, await context.decodeAudioData(await new Blob(parts).arrayBuffer()));
      if (this.#decoded.size > KEPT_CHUNKS) this.#decoded.delete(this.#decoded.keys().next().value);
    }
    return this.#decoded.get(chunk);
  }

  async #readIndex() {
    const response = await this.#fetch(0, HEAD_BYTES);
    const size = Number(response.headers.get("Content-Range").split("/")[1]);
    const head = new DataView(await response.arrayBuffer());
    const rate = head.getUint32(18) >>> 12;
    const { points, firstFrame } = readMetadata(head);
    const chunks = [{ start: 0, firstByte: firstFrame }];
    for (const [sample, offset] of points) {
      if (sample / rate >= chunks.at(-1).start + CHUNK_SECONDS) chunks.push({ start: sample / rate, firstByte: firstFrame + offset });
    }
    chunks.forEach((chunk, n) => Object.assign(chunk, { end: chunks[n + 1]?.start ?? Infinity, endByte: chunks[n + 1]?.firstByte ?? size }));
    return { chunks, header: headerForChunks(head) };
  }

  async #fetch(first, end) {
    const response = await fetch(this.url, { headers: { Range: `bytes=${first}-${end - 1}` } });
    if (response.status !== 206) throw new Error(`The sound did not arrive: ${response.status}.`);
    return response;
  }
}

function readMetadata(head) {
  const points = [];
  let [at, isLast] = [4, false];
  while (!isLast) {
    const [kind, end] = [head.getUint8(at), at + 4 + (head.getUint32(at) & 0xffffff)];
    for (let point = at + 4; (kind & ~LAST_BLOCK) === SEEK_TABLE && point < end; point += POINT_BYTES) {
      points.push([point, point + 8].map((place) => Number(head.getBigUint64(place))));
    }
    [at, isLast] = [end, kind & LAST_BLOCK];
  }
  return { points, firstFrame: at };
}

// The file's first block alone, with its length and checksum set to "unknown".
function headerForChunks(head) {
  const header = new Uint8Array(head.buffer.slice(0, STREAM_INFO_END));
  header[4] |= LAST_BLOCK;
  header[21] &= 0xf0;
  return header.fill(0, 22);
}
