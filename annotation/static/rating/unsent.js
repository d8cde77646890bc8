// What someone has typed or scored stays in the browser, by assignment or sheet, until the server has stored it.
//
// Each tab has its own copy, which survives a reload. A shared copy survives closing the tab. A tab
// replaces the shared copy only if it has shown it, or has more to lose.

const sizeOf = ({ answers, caption, events, scores }) => JSON.stringify([answers, caption, events, scores]).length;

// Work has a `url` once it has been submitted.
const outweighs = (work, other) => (Boolean(work.url) - Boolean(other.url) || sizeOf(work) - sizeOf(other)) > 0;

export class UnsentWork {
  #seen = new Map(); // By key, the text that this tab last read or wrote.

  constructor(owner) {
    this.prefix = `earmark:draft:${owner}:`; // Browsers hold work under this name from release 1.0.0.
    this.heardKey = `earmark:heard:${owner}`;
  }

  ids() {
    const keys = [sessionStorage, localStorage].flatMap(Object.keys).filter((key) => key.startsWith(this.prefix));
    return [...new Set(keys.map((key) => Number(key.slice(this.prefix.length))))].sort((a, b) => a - b);
  }

  get(id) {
    const key = this.prefix + id;
    const text = sessionStorage.getItem(key) ?? localStorage.getItem(key);
    this.#seen.set(key, text);
    return JSON.parse(text);
  }

  isOwn(id) {
    return this.prefix + id in sessionStorage;
  }

  keep(id, work) {
    const [key, text] = [this.prefix + id, JSON.stringify(work)];
    const shared = localStorage.getItem(key);
    if (!shared || shared === this.#seen.get(key) || outweighs(work, JSON.parse(shared))) localStorage.setItem(key, text);
    sessionStorage.setItem(key, text);
    this.#seen.set(key, text);
  }

  drop(id) {
    const key = this.prefix + id;
    if (localStorage.getItem(key) === this.#seen.get(key)) localStorage.removeItem(key);
    sessionStorage.removeItem(key);
  }

  // Apart from the work, so that playing a clip changes no one's typing.
  keepHeard(id) {
    localStorage.setItem(this.heardKey, id);
  }

  wasHeard(id) {
    return localStorage.getItem(this.heardKey) === String(id);
  }
}
