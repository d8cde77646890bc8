// Requests to the API. Whatever goes wrong becomes a ServerError, which the page can put into words.

const TIMEOUT_MS = 30_000;
const BUSY_TRIES = 5;
const KINDS = { 403: "forbidden", 404: "forbidden", 409: "conflict", 503: "failed" };

export class ServerError extends Error {
  // `kind` is "unreachable", "signedOut", "gone", "refused" or one of KINDS. A conflict has the stored `version`.
  // `page` is one that has to come first, such as the headphone check.
  constructor(kind, detail = "", { version, page } = {}) {
    super(detail);
    Object.assign(this, { kind, version, page });
  }
}

export function unlessGone(error) {
  if (error.kind !== "gone") throw error;
}

export function unlessServerError(error) {
  if (!(error instanceof ServerError)) throw error;
}

// Read for each request, since signing in again in another tab changes it.
const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";

async function send(method, url, body) {
  const controller = new AbortController(); // Safari has AbortSignal.timeout only from 16.
  const timer = setTimeout(() => controller.abort(), TIMEOUT_MS);
  try {
    const response = await fetch(url, {
      method,
      headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
      body: body && JSON.stringify(body),
      cache: "no-store",
      signal: controller.signal,
    });
    return [response, await response.text()];
  } catch {
    throw new ServerError("unreachable");
  } finally {
    clearTimeout(timer);
  }
}

export async function request(method, url, body, tries = BUSY_TRIES) {
  const [response, text] = await send(method, url, body);
  const pause = response.status === 503 && Number(response.headers.get("Retry-After"));
  if (pause && tries > 1) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * Math.min(pause, 10)));
    return request(method, url, body, tries - 1);
  }
  if (response.status === 204) return null;
  if (response.status === 401) throw new ServerError("signedOut");
  // A proxy, or the sign-in page of a hotel's network, may answer in the server's place.
  if (!response.headers.get("Content-Type")?.includes("json")) throw new ServerError("failed");
  const answer = JSON.parse(text);
  if (response.ok) return answer;
  if (answer.is_missing) throw new ServerError("gone");
  const detail = answer.detail ?? Object.values(answer).flat().join(" ");
  throw new ServerError(KINDS[response.status] ?? "refused", detail, answer);
}

export const serverAt = (assignments) => ({
  annotationUrl: (id) => `${assignments}${id}/annotation/`,
  questions: (id) => request("GET", `${assignments}../question-sets/${id}/`),
  next: () => request("POST", assignments),
  nextTwo: () => request("POST", `${assignments}desk/`),
  progress: () => request("GET", `${assignments}standing/`),
  recent: async () => (await request("GET", `${assignments}?page_size=20`)).results,
  find: (id) => request("GET", `${assignments}${id}/`).catch(unlessGone),
  skip: (id) => request("POST", `${assignments}${id}/skip/`),
  flag: (id, flag) => request("POST", `${assignments}${id}/flag/`, flag),
});
