// The conversation.

import { card } from "./card.js";
import { composer } from "./composer.js";
import { fill, h, list } from "./dom.js";
import { icon } from "./icons.js";
import { markup } from "./markup.js";
import { outbox, thumbnails } from "./outbox.js";
import { empty } from "./parts.js";
import { scrolling } from "./scrolling.js";
import { state, watch } from "./state.js";
import { moment, t } from "./words.js";

export function chat(session) {
  const log = h("div", { class: "stack", role: "log", "aria-label": t("chat") });
  const unsent = h("div", { class: "stack" });
  const preview = h("div", { class: "message sayso prose preview", "aria-hidden": "true" });
  const working = h("div", { class: "working", role: "img", "aria-label": t("working"), hidden: true }, h("i"), h("i"), h("i"));
  const welcome = empty("chat", "welcome");
  const column = h("div", { class: "column stack" }, welcome, log, preview, working, unsent);
  const scroller = h("div", { class: "scroller" }, column);
  const showEntries = list(log, message);
  const showUnsent = list(unsent, pending, ({ id, problem }) => `${id} ${problem}`);
  const queue = outbox(update);
  const writing = composer(session, send);
  const scroll = scrolling(scroller, column);
  const focus = () => matchMedia("(pointer: fine)").matches && writing.input.focus();

  function send(text, files) {
    queue.add(text, files);
    scroll.toEnd();
  }

  function update() {
    const open = new Set(state.requests.map((it) => it.card.code));
    const arrived = new Set(state.entries.map((it) => it.key));
    showEntries(state.entries.map((it) => ({ ...it, isOpen: open.has(it.entry.card?.code) })));
    showUnsent(queue.waiting.filter((it) => it.problem || !arrived.has(it.key)));
    welcome.hidden = state.entries.length + queue.waiting.length > 0;
  }

  function pending(waiting) {
    const { key, text, files, problem } = waiting;
    function onclick() {
      queue.remove(waiting);
      writing.restore(waiting);
    }
    const note = problem
      ? h("p", { class: "problem", role: "alert" }, t("not_sent", { reason: problem }), h("button", { onclick }, t("take_back")))
      : h("p", { class: "when" }, t("sending"));
    return h("div", { class: "message person unsent" }, written(key, text, files), note);
  }

  log.addEventListener("click", ({ target }) => target.matches(".choices button") && focus());
  watch(["order", "entries", "requests"], update);
  watch(["preview", "conversation"], () => {
    fill(preview, markup(state.preview));
    working.hidden = !state.conversation.busy || state.preview.length > 0;
  });

  const ondragover = (event) => event.dataTransfer.types.includes("Files") && event.preventDefault();
  function ondrop(event) {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    writing.attach(event.dataTransfer.files);
  }
  const heading = h("h1", { class: "unseen" }, t("chat"));
  return {
    element: h("section", { class: "chat", ondragover, ondrop }, heading, scroller, writing.element),
    shown: focus,
  };
}

function message({ key, time, entry, isOpen }) {
  const isOwn = entry.author === "person";
  return h(
    "div",
    { class: `message ${entry.author}` },
    h("span", { class: "unseen" }, isOwn ? t("you") : "Sayso"),
    isOwn ? written(key, entry.text, entry.attachments) : said(entry, isOpen),
    h("time", { class: "when" }, moment(time)),
  );
}

function written(key, text, files) {
  const shown = files.map(({ name }, index) => {
    const src = thumbnails.get(key)?.[index];
    return src ? h("img", { class: "picture", src, alt: name }) : h("span", { class: "chip" }, icon("file"), h("span", {}, name));
  });
  return [h("div", { class: "chips" }, shown), text && h("div", { class: "bubble body" }, text)];
}

function said(entry, isOpen) {
  if (entry.card) return card({ ...entry.card, choices: isOpen ? entry.card.choices : [] });
  if (entry.offer) return offer(entry.offer);
  return entry.markup.length ? h("div", { class: "prose body" }, markup(entry.markup)) : h("div", { class: "plain body" }, entry.text);
}

function offer({ id, name, size_text, picture }) {
  const href = `/files/${id}`;
  return [
    picture && h("img", { class: "picture", src: href, alt: name }),
    h("a", { class: "chip", href, download: name }, icon("file"), h("span", {}, name), h("small", {}, size_text)),
  ];
}
