// The audit log, with filters.

import { call } from "./api.js";
import { h, list } from "./dom.js";
import { empty, ownOnly, page } from "./parts.js";
import { watch } from "./state.js";
import { capitalised, exactly, moment, t, term } from "./words.js";

const PAGE = 100;
const MOST = 2000;
const TYPING_PAUSE = 150;

export function audit(session) {
  let limit = PAGE;
  let asked = 0;
  let timer = null;
  const levels = [0, 1, 2, 3].map((value) => h("option", { value }, t(`level_${value}`)));
  const known = { tool: h("datalist", { id: "tools" }), person: h("datalist", { id: "persons" }) };
  const field = (name, control) => h("label", {}, t(name), control);
  const filters = h(
    "form",
    { class: "filters", role: "search", autocomplete: "off", oninput, onsubmit: (event) => event.preventDefault() },
    field("search", h("input", { name: "text", type: "search" })),
    field("level", h("select", { name: "level" }, h("option", { value: "" }, t("all_levels")), levels)),
    field("tool", h("input", { name: "tool", list: "tools" })),
    session.person.role === "owner" && field("person", h("input", { name: "person", list: "persons" })),
    Object.values(known),
  );
  const rows = h("div", { class: "panel entries" });
  const show = list(rows, entry, (it) => it.number);
  const nothing = empty("audit", "no_entries");
  const problem = h("p", { class: "problem", role: "alert" });
  const more = h("button", { hidden: true, onclick: () => load(limit + PAGE) }, t("more"));
  const element = page("audit", ownOnly(session), filters, problem, rows, nothing, more);

  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(load, TYPING_PAUSE, PAGE);
  }

  async function load(wanted = limit) {
    if (element.hidden) return;
    const turn = ++asked;
    limit = wanted;
    const query = new URLSearchParams([...new FormData(filters), ["limit", limit]]);
    const found = await call("GET", `audit?${query}`).catch((error) => error);
    if (turn !== asked) return;
    problem.textContent = found.message ?? "";
    if (found instanceof Error) return;
    show(found);
    nothing.hidden = found.length > 0;
    more.hidden = found.length < limit || limit >= MOST;
    for (const [name, options] of Object.entries(known)) suggest(options, found.map((it) => it[name]));
  }

  watch(["audited", "online"], load);
  return { element, shown: load };
}

function suggest(options, values) {
  const have = new Set([...options.children].map((it) => it.value));
  options.append(...[...new Set(values)].filter((it) => !have.has(it)).map((value) => h("option", { value })));
}

function entry(it) {
  const facts = {
    arguments: h("code", {}, it.arguments),
    reason: `${it.reason} (${it.source})`,
    person: `${it.person} · ${capitalised(it.platform)}`,
    decision: term("decision", it.decision),
    decider: it.decider,
    outcome: term("outcome", it.outcome),
    hash: h("code", {}, `#${it.number} ${it.hash}`),
  };
  return h(
    "details",
    {},
    h(
      "summary",
      {},
      h("time", { class: "quiet", title: exactly(it.time) }, moment(it.time)),
      h("span", { class: `pill level-${it.level}` }, `L${it.level}`),
      h("strong", {}, it.tool),
      h("code", { class: "quiet" }, it.arguments.slice(0, 200)),
      h("span", { class: "verdict" }, it.outcome === "ok" ? facts.decision : facts.outcome),
    ),
    h("dl", {}, Object.entries(facts).map(([name, value]) => [h("dt", {}, t(name)), h("dd", {}, value)])),
  );
}
