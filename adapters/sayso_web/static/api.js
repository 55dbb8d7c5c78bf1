// Talks to Sayso, with the key that a sign-in leaves in the address.

import { t } from "./words.js";

const KEY = "sayso-key";

const offered = /^#key=([\w-]+)$/.exec(location.hash)?.[1];
if (offered) history.replaceState(null, "", "/");

const key = () => localStorage.getItem(KEY) ?? "none";

export class Failure extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  get isPassing() {
    return this.status === 0 || this.status >= 500;
  }
}

export async function call(method, path, body, withKey = key()) {
  let response;
  try {
    response = await fetch(`/api/${path}`, { method, body, headers: { "X-Sayso-Key": withKey } });
  } catch {
    throw new Failure(t("offline"), 0);
  }
  if (response.ok) return response.status === 204 ? null : response.json();
  const isOurs = response.headers.get("Content-Type")?.startsWith("text/plain");
  throw new Failure(isOurs ? await response.text() : response.statusText, response.status);
}

// Any site can link here with a key, so one is kept only if it works.
export async function openSession() {
  const session = offered && (await call("GET", "session", null, offered).catch(() => null));
  if (session) localStorage.setItem(KEY, offered);
  return session ?? call("GET", "session");
}

export const openFeed = () => new WebSocket(`${location.origin.replace("http", "ws")}/api/feed`, ["sayso", key()]);

export const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
