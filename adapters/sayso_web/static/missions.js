// Missions as graphs. The server says in which column and row each step belongs.

import { fill, h, list, svg } from "./dom.js";
import { icon } from "./icons.js";
import { empty, ownOnly, page } from "./parts.js";
import { state, watch } from "./state.js";
import { capitalised, t } from "./words.js";

// A step's box, and the gaps between two, in pixels.
const WIDTH = 176;
const HEIGHT = 84;
const ACROSS = 44;
const DOWN = 14;

const left = (column) => column * (WIDTH + ACROSS);
const top = (row) => row * (HEIGHT + DOWN);

export function missions(session) {
  const panels = h("div", { class: "stack" });
  const nothing = empty("missions", "no_missions");
  const show = list(panels, panel, ({ view }) => view.id);
  watch(["missions"], () => {
    show(state.missions);
    state.missions.forEach((mission, index) => draw(panels.children[index], mission));
    nothing.hidden = state.missions.length > 0;
  });
  return { element: page("missions", ownOnly(session), panels, nothing) };
}

// A panel outlives its content, so that a wide graph stays where it was scrolled to.
const panel = ({ view }) =>
  h("article", { class: "panel mission" }, h("header"), h("div", { class: "wide", tabindex: 0, role: "group", "aria-label": view.title }));

function draw({ children: [header, frame] }, { view, graph, elsewhere }) {
  const done = new Set(view.steps.filter((it) => it.state === "done").map((it) => it.id));
  const facts = [
    t("progress", { done: done.size, count: view.steps.length }),
    elsewhere && t("started_by", { ...elsewhere, platform: capitalised(elsewhere.platform) }),
  ];
  fill(
    header,
    h("h2", {}, view.title),
    h("span", { class: `pill ${view.state}` }, t(`state_${view.state}`)),
    h("span", { class: "quiet" }, facts.filter(Boolean).join(" · ")),
  );
  const [width, height] = [Math.max(left(graph.columns) - ACROSS, 0), Math.max(top(graph.rows) - DOWN, 0)];
  const edges = graph.edges.map(({ source, path }) => svg("path", { class: done.has(source) && "done", d: curve(path) }));
  fill(
    frame,
    h(
      "div",
      { class: "graph", style: { width: `${width}px`, height: `${height}px` } },
      svg("svg", { class: "edges", width, height, "aria-hidden": "true" }, edges),
      h("ol", {}, view.steps.map((it) => step(it, graph.spots[it.id]))),
    ),
  );
}

function step({ id, task, state, depends_on }, [column, row]) {
  const style = { left: `${left(column)}px`, top: `${top(row)}px`, width: `${WIDTH}px`, height: `${HEIGHT}px` };
  const about = [t(`state_${state}`), depends_on.length && t("after", { steps: depends_on.join(", ") })].filter(Boolean).join(", ");
  return h(
    "li",
    { class: `step ${state}`, style, title: `${id} (${about})\n${task}` },
    h("h3", {}, icon(state), h("span", {}, id)),
    h("p", {}, task),
    h("span", { class: "unseen" }, about),
  );
}

function curve(path) {
  const points = path.map(([column, row]) => [left(column), top(row) + HEIGHT / 2]);
  const bends = points.slice(1).map(([x, y], index) => {
    const from = points[index][1];
    return `H${x - ACROSS}C${x - ACROSS / 2} ${from} ${x - ACROSS / 2} ${y} ${x} ${y}`;
  });
  return `M${points[0][0] + WIDTH} ${points[0][1]}${bends.join("")}`;
}
