// Talks to Sayso, with the key that a sign-in leaves in the address.

import { t } from "./words.js";

const KEY = "sayso-key";

if (location.hash.startsWith("#key=")) {
  localStorage.setItem(KEY, location.hash.slice("#key=".length));
  history.replaceState(null, "", "/");
}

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

export async function call(method, path, body) {
  let response;
  try {
    response = await fetch(`/api/${path}`, { method, body, headers: { "X-Sayso-Key": key() } });
  } catch {
    throw new Failure(t("offline"), 0);
  }
  if (response.ok) return response.status === 204 ? null : response.json();
  const isOurs = response.headers.get("Content-Type")?.startsWith("text/plain");
  throw new Failure(isOurs ? await response.text() : response.statusText, response.status);
}

export const openFeed = () => new WebSocket(`${location.origin.replace("http", "ws")}/api/feed`, ["sayso", key()]);

export const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
