// Reads one frame. `read` gives its text and controls in order; `describe` says what one control is now.
(() => {
  const ROLES = {
    link: "link", button: "button", tab: "button", menuitem: "button", option: "button",
    checkbox: "checkbox", switch: "checkbox", menuitemcheckbox: "checkbox", radio: "radio", menuitemradio: "radio",
  };
  const INPUTS = {
    submit: "button", button: "button", reset: "button", image: "button",
    checkbox: "checkbox", radio: "radio", password: "password", file: null, hidden: null,
  };
  const TAGS = { BUTTON: "button", SUMMARY: "button", SELECT: "list", TEXTAREA: "field" };
  const UNREAD = new Set(["SCRIPT", "STYLE", "NOSCRIPT", "TEMPLATE", "IFRAME", "svg"]);

  const short = (text, most) => {
    const letters = [...String(text ?? "").slice(0, 5000).replace(/\s+/g, " ").trim()];
    return (letters.slice(0, most).join("") + (letters.length > most ? "…" : "")).toWellFormed();
  };

  function kindOf(node) {
    if (node.tagName === "INPUT") return node.type in INPUTS ? INPUTS[node.type] : "field";
    if (node.tagName === "A" && node.hasAttribute("href")) return "link";
    if (node.isContentEditable) return "field";
    return TAGS[node.tagName] ?? ROLES[node.getAttribute("role")] ?? null;
  }

  function ownText(label) {
    return [...label.childNodes].filter((it) => !it.labels).map((it) => it.textContent).join(" ");
  }

  // What a person would read on it comes before what only its markup claims.
  function labelOf(node, kind) {
    const named = (node.getAttribute("aria-labelledby") ?? "").split(/\s+/);
    const candidates = [
      ["field", "password", "list"].includes(kind) ? "" : node.innerText,
      kind === "button" && node.tagName === "INPUT" ? node.value || node.alt || node.type : "",
      [...(node.labels ?? [])].map(ownText).join(" "),
      node.getAttribute("aria-label"),
      named.map((id) => node.getRootNode().getElementById?.(id)?.textContent ?? "").join(" "),
      ...["placeholder", "title"].map((name) => node.getAttribute(name)),
      node.querySelector("img[alt]")?.alt,
      node.getAttribute("name"),
    ];
    return candidates.map((it) => short(it, 80)).find(Boolean) ?? "";
  }

  function targetOf(node) {
    const sends = node.form && !["button", "reset"].includes(node.type);
    // `form.action` would be a field of that name, if there is one.
    const written = sends
      ? node.getAttribute("formaction") ?? node.form.getAttribute("action") ?? ""
      : node.getAttribute("href");
    return written === null || !URL.canParse(written, node.baseURI) ? "" : new URL(written, node.baseURI).href;
  }

  function stateOf(node, kind) {
    if (node.disabled) return "(disabled)";
    if (kind === "password") return node.value ? "(filled)" : "";
    if (kind === "field") return (node.value ?? node.innerText) ? `= ${short(node.value ?? node.innerText, 80)}` : "";
    if (kind === "list") {
      const labels = (options) => [...options].map((it) => it.label).join(" | ");
      return `= ${short(labels(node.selectedOptions), 80)} (of ${short(labels(node.options), 200)})`;
    }
    return node.checked || node.getAttribute("aria-checked") === "true" ? "(checked)" : "";
  }

  function describe(node) {
    const kind = kindOf(node) ?? "button";
    const takesText = ["field", "password", "list"].includes(kind);
    return { kind, label: labelOf(node, kind), takes_text: takesText, target: targetOf(node).slice(0, 2000) };
  }

  function childrenOf(node) {
    if (node.tagName === "SLOT") return node.assignedNodes({ flatten: true });
    if (node.tagName === "DETAILS" && !node.open) return node.querySelectorAll(":scope > summary");
    return (node.shadowRoot ?? node).childNodes;
  }

  function read(mostControls, mostText) {
    const parts = [];
    const nodes = [];
    let room = mostText;

    function visit(node, parentStyle) {
      if (room <= 0 || nodes.length >= mostControls) return;
      if (node.nodeType === Node.TEXT_NODE && parentStyle.visibility === "visible") {
        const text = node.data.slice(0, room).replace(/\s+/g, " ").toWellFormed();
        room -= text.length;
        parts.push(text);
      }
      if (node.nodeType !== Node.ELEMENT_NODE || UNREAD.has(node.tagName)) return;
      const style = getComputedStyle(node);
      if (style.display === "none") return;
      const clickable = node.onclick || (style.cursor === "pointer" && parentStyle.cursor !== "pointer");
      const plain = node.tagName !== "LABEL" && !node.querySelector("a[href], button, input, select, textarea");
      const kind = kindOf(node) ?? (clickable && plain && node.tagName !== "INPUT" ? "button" : null);
      const gap = /^(inline|contents|table-cell)/.test(style.display) && node.tagName !== "BR" ? "" : "\n";
      parts.push(gap, /^H[1-6]$/.test(node.tagName) ? "# " : "");
      if (!kind) {
        for (const child of childrenOf(node)) visit(child, style);
      } else if (style.visibility === "visible" && node.getClientRects().length) {
        nodes.push(node);
        parts.push({ ...describe(node), state: stateOf(node, kind) });
      }
      parts.push(style.display === "table-cell" ? " | " : gap);
    }

    if (document.body) visit(document.body, getComputedStyle(document.documentElement));
    return { parts, nodes, cut: room <= 0 || nodes.length >= mostControls };
  }

  return { read, describe };
})()
