// What a rater has typed stays in the browser, by assignment, until the server has stored it.

export class Drafts {
  constructor(owner) {
    this.prefix = `earmark:draft:${owner}:`;
  }

  ids() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.prefix));
    return keys.map((key) => Number(key.slice(this.prefix.length))).sort((a, b) => a - b);
  }

  get(id) {
    return JSON.parse(localStorage.getItem(this.prefix + id));
  }

  keep(id, draft) {
    localStorage.setItem(this.prefix + id, JSON.stringify(draft));
  }

  drop(id) {
    localStorage.removeItem(this.prefix + id);
  }
}
