// A request with its buttons. Values wrap and are never clipped, so nothing can hide off screen.

import { call, newId } from "./api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

export function card({ code, title, rows, choices, outcome }, note = "") {
  const problem = h("p", { class: "problem", role: "alert" });
  const buttons = h("fieldset", { class: "choices" }, choices.map(button));

  function button({ key, label }, index) {
    async function onclick(event) {
      if (event.detail > 1) return; // The second click of a pair may land on the next request.
      buttons.disabled = true;
      try {
        await call("POST", "answers", JSON.stringify({ id: newId(), code, choice: key }));
      } catch (error) {
        problem.textContent = error.message;
        buttons.disabled = false;
      }
    }
    return h("button", { type: "button", class: index === 0 && "primary", onclick }, label);
  }

  return h(
    "article",
    { class: `request ${outcome ? "closed" : "open"}`, "aria-label": `${title} #${code}` },
    h("header", {}, icon("requests"), h("h2", {}, title), h("code", {}, `#${code}`)),
    h("dl", {}, rows.map(row)),
    h(
      "footer",
      {},
      choices.length > 0 && buttons,
      outcome && h("p", { class: "outcome" }, outcome),
      note && h("p", { class: "quiet" }, note),
      problem,
    ),
  );
}

function row({ label, value, code, diff }) {
  const lines = diff.map(([kind, text]) => h("div", { class: kind }, text));
  const shown = lines.length ? h("dd", { class: "diff" }, lines) : h("dd", {}, code ? h("code", {}, value) : value);
  return [h("dt", {}, label), shown];
}
