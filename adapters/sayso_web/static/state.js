// What Sayso has told the page, kept current across lost connections.

import { call, openFeed } from "./api.js";

const LONGEST_PAUSE = 5000;

export const state = { online: null, order: [], entries: [], preview: [], requests: [], missions: [] };

const watchers = [];

// Calls `update` whenever one of the named sections of the state has changed.
export function watch(sections, update) {
  watchers.push({ sections, update });
}

function apply(frame) {
  const known = new Map([...state.entries, ...(frame.entries ?? [])].map((it) => [it.id, it]));
  Object.assign(state, frame);
  state.entries = state.order.map((id) => known.get(id)).filter(Boolean);
  for (const { sections, update } of watchers) if (sections.some((name) => name in frame)) update();
}

export function connect(onSignedOut, pause = 250) {
  const socket = openFeed();
  socket.onmessage = ({ data }) => {
    pause = 250;
    apply({ ...JSON.parse(data), ...(state.online ? {} : { online: true }) });
  };
  socket.onclose = async () => {
    const failure = await call("GET", "session").then(() => null, (error) => error);
    if (failure?.status === 401) return onSignedOut();
    apply({ online: false });
    setTimeout(() => connect(onSignedOut, Math.min(pause * 2, LONGEST_PAUSE)), pause);
  };
}
