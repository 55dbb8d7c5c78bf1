// Messages on their way to Sayso. They go in order, and keep their id when they are tried again.

import { call, newId } from "./api.js";

const RETRY_AFTER = 2000;

// Previews of the pictures sent from this tab, by entry key. Sayso keeps no original to show later.
export const thumbnails = new Map();

export const thumbnail = (file) => (/^image\/(png|jpeg|gif|webp)$/.test(file.type) ? URL.createObjectURL(file) : null);

export function outbox(onChange) {
  const waiting = [];
  let isSending = false;

  async function flush() {
    if (isSending) return;
    isSending = true;
    for (let message; (message = waiting.find((it) => !it.isRefused)); ) {
      try {
        await post(message);
        remove(message);
      } catch (error) {
        Object.assign(message, { problem: error.message, isRefused: !error.isPassing });
        onChange();
        if (error.isPassing) await new Promise((resolve) => setTimeout(resolve, RETRY_AFTER));
      }
    }
    isSending = false;
  }

  function add(text, files = []) {
    const id = newId();
    waiting.push({ id, key: `in-${id}`, text, files });
    thumbnails.set(`in-${id}`, files.map(thumbnail));
    onChange();
    flush();
  }

  function remove(message) {
    if (waiting.includes(message)) waiting.splice(waiting.indexOf(message), 1);
    onChange();
  }

  addEventListener("beforeunload", (event) => waiting.length && event.preventDefault());
  return { waiting, add, remove };
}

function post({ id, text, files }) {
  const form = new FormData();
  form.append("id", id);
  form.append("text", text);
  for (const file of files) form.append("file", file);
  return call("POST", "messages", form);
}
