// The rater's API. Whatever goes wrong becomes a ServerError, which the page can put into words.

const PATIENCE_MS = 30_000;

export class ServerError extends Error {
  // `kind` is "unreachable", "signedOut", "failed", "gone" or "refused"; the last two say why.
  constructor(kind, detail = "") {
    super(detail);
    this.kind = kind;
  }
}

// Read for each request, since signing in again in another tab changes it.
const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";

export async function request(method, url, body) {
  let response, text;
  try {
    response = await fetch(url, {
      method,
      headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
      body: body && JSON.stringify(body),
      cache: "no-store",
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    text = await response.text();
  } catch {
    throw new ServerError("unreachable");
  }
  if (response.status === 204) return null;
  if (response.status === 401) throw new ServerError("signedOut");
  // A proxy, or the sign-in page of a hotel's network, may answer in the server's place.
  if (!response.headers.get("Content-Type")?.includes("json")) throw new ServerError("failed");
  const answer = JSON.parse(text);
  if (response.ok) return answer;
  const detail = answer.detail ?? Object.values(answer).flat().join(" ");
  throw new ServerError(response.status === 404 ? "gone" : "refused", detail);
}

export const serverAt = (assignments) => ({
  next: () => request("POST", assignments),
  desk: () => request("POST", `${assignments}desk/`),
  standing: () => request("GET", `${assignments}standing/`),
  recent: async () => (await request("GET", `${assignments}?page_size=20`)).results,
  find: (id) =>
    request("GET", `${assignments}${id}/`).catch((error) => {
      if (error.kind !== "gone") throw error;
    }),
  submit: (id, annotation) => request("PUT", `${assignments}${id}/annotation/`, annotation),
  skip: (id) => request("POST", `${assignments}${id}/skip/`),
  flag: (id, flag) => request("POST", `${assignments}${id}/flag/`, flag),
});
