// Evaluated in the page. It marks each control that an agent may use, and gives those and the HTML of what is visible.
(maxControls) => {
  const CONTROLS = "a[href], button, summary, select, input, [onclick], [role=tab], [role=button], [role=link], " +
    "[role=menuitem], [role=option], [role=radio], [role=checkbox], [role=switch]";
  const SEARCH = /search|filter|query|find|look ?up|keyword|such(e|en)|recherch|busca|cerca|zoek|поиск|搜索|查询|検索|검색/i;
  const CHANGES = new RegExp("^\\W*(delete|remove|buy|purchase|pay|donate|check ?out|(un)?subscribe|sign ?(up|in|out)|" +
    "log ?(in|out)|register|vote|send|post|save|upload|confirm|cancel|order now|place order|book now|add to)\\b", "i");
  const TICKED = ["checkbox", "radio"], PRESSED = ["button", "submit", "image"];
  const line = (text) => (text || "").replace(/\s+/g, " ").trim().slice(0, 200);
  const isShown = (node) =>
    node.checkVisibility({ visibilityProperty: true }) || getComputedStyle(node).display === "contents";
  const isField = (node) => node.matches("textarea, input") && ![...TICKED, ...PRESSED, "hidden", "reset"].includes(node.type);

  function labelOf(node) {
    const own = node.matches("select, input") ? (PRESSED.includes(node.type) ? node.value || node.alt : "") : node.innerText;
    const beside = [...(node.labels?.[0]?.childNodes || [])].filter((part) => !part.contains(node));
    const spoken = node.ariaLabel || line(beside.map((part) => part.textContent).join("")) || node.title || node.placeholder;
    return line(/[\p{L}\p{N}]/u.test(own) ? own : spoken || node.rel || own || node.querySelector("img")?.alt || node.name);
  }

  function isSearchBox(node) {
    if (!node.matches("input") || !["search", "text"].includes(node.type)) return false;
    const said = [node.name, node.id, node.role, labelOf(node), node.placeholder, node.form?.getAttribute("action")];
    return node.type === "search" || ["q", "s"].includes(node.name) || !!node.closest("search, [role=search]") ||
      SEARCH.test(said.join(" "));
  }

  function kindOf(node, label) {
    const form = node.form, fields = form ? [...form.querySelectorAll("textarea, input")].filter(isField) : [];
    if (node.disabled || node.ariaDisabled === "true" || fields.some((field) => field.type === "password")) return "";
    const posts = (node.getAttribute("formmethod") || form?.getAttribute("method") || "").toLowerCase() === "post";
    if (isField(node)) return isSearchBox(node) && !posts ? "search box" : "";
    if (node.matches("select")) return "menu";
    if (TICKED.includes(node.type)) return node.type;
    if (node.matches("a[href]") && node.role !== "tab" && !/^(#|javascript:)/.test(node.getAttribute("href"))) {
      const isOrder = CHANGES.test(label) && label.split(" ").length < 4;
      return /^https?:/.test(node.href) && !node.hasAttribute("download") && !isOrder ? "link" : "";
    }
    const submits = form && ["submit", "image"].includes(node.type);
    if (CHANGES.test(label) || (submits && (posts || (fields.length && !fields.some(isSearchBox))))) return "";
    return node.role === "tab" ? "tab" : "button";
  }

  const controls = [], pointer = (node) => node && getComputedStyle(node).cursor === "pointer";
  const all = [...document.querySelectorAll("body *")];
  for (const node of all) {
    node.removeAttribute("data-opendeep");
    if (controls.length >= maxControls || !isShown(node)) continue;
    if (!node.matches(CONTROLS) && !(pointer(node) && !pointer(node.parentElement) && !node.querySelector(CONTROLS))) continue;
    const label = labelOf(node), kind = kindOf(node, label);
    if (!kind || !(label || kind === "search box" || kind === "menu")) continue;
    node.setAttribute("data-opendeep", controls.length);
    node.removeAttribute("target");
    const options = kind === "menu" ? [...node.options].slice(0, 1000).map((option) => line(option.label)) : [];
    const isOn = node.checked || node.ariaSelected === "true" || node.ariaExpanded === "true";
    const value = kind === "menu" ? options[node.selectedIndex] : kind === "search box" ? node.value : isOn && "selected";
    controls.push({ kind, label: label || kind, options, value: line(value || "") });
  }

  // The copy belongs to a document that loads nothing and runs nothing.
  const copy = document.implementation.createHTMLDocument().importNode(document.documentElement, true);
  [...copy.querySelectorAll("body *")].forEach((twin, place) => {
    const node = all[place];
    if (node?.matches("option")) twin.toggleAttribute("selected", node.selected);
    else if (node && !isShown(node) && !node.closest("select, math, .katex, mjx-container")) twin.remove();
  });
  return { html: copy.outerHTML, controls };
}
