// Pieces that several views share.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { t } from "./words.js";

export const empty = (name, key) =>
  h("div", { class: "empty", hidden: true }, icon(name), h("h2", {}, t(key)), h("p", {}, t(`${key}_more`)));

export const page = (name, ...content) =>
  h("section", { class: `page ${name}` }, h("div", { class: "column" }, h("h1", {}, t(name)), content));

export const ownOnly = ({ person, account }) =>
  person.role !== "owner" && h("p", { class: "quiet" }, t("own_only", { account }));
