// Requests to this server. Paths are relative, so the page works behind a proxy's path prefix.

const KEY_ITEM = "intentd-key";

let key = "";
try {
  key = sessionStorage.getItem(KEY_ITEM) ?? "";
} catch {
  // With storage blocked, the key lasts until the page is reloaded.
}

export const hasKey = () => key !== "";

export function setKey(value) {
  key = value;
  try {
    sessionStorage.setItem(KEY_ITEM, value);
  } catch {
    // As above.
  }
}

export class Refusal extends Error {
  constructor({ code, message, remedy }) {
    super(`${message} ${remedy}`);
    this.code = code;
  }
}

/** GET `path`, or POST `body` to it. Throws a Refusal, or the reason of an aborted `signal`. */
export async function call(path, { body, signal } = {}) {
  const headers = { "Content-Type": "application/json" };
  // A header holds bytes, and the server compares them with the key in UTF-8.
  if (key) headers["X-API-Key"] = String.fromCharCode(...new TextEncoder().encode(key));
  const method = body ? "POST" : "GET";
  const options = { method, headers, signal, body: JSON.stringify(body), cache: "no-store" };
  const response = await fetch(path, options).catch(() => null);
  const reply = await response?.json().catch(() => null);
  signal?.throwIfAborted();
  if (response?.ok && reply) return reply;
  throw new Refusal(
    reply?.error ?? {
      code: "unreachable",
      message: response ? `The server answered ${response.status}.` : "The server did not answer.",
      remedy: "Check that intentd is running.",
    },
  );
}

/** The shell command that makes the same request. It names the key's variable, never the key. */
export function asCurl(path, body) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const url = new URL(path, location.origin + location.pathname);
  const lines = [`curl ${quoted(url.href)}`, "-H 'Content-Type: application/json'"];
  if (key) lines.push('-H "X-API-Key: $INTENTD_API_KEY"');
  return [...lines, `-d ${quoted(JSON.stringify(body))}`].join(" \\\n  ");
}
