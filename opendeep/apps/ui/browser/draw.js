// Puts the server's HTML into the page. It changes only what differs, so what is open, selected or typed stays.

const root = document.documentElement;
const main = element.querySelector("main");
const part = (name) => document.querySelector(`[data-part="${name}"]`);
const questionBox = () => document.querySelector("#question textarea");

const keepingState = {
  beforeNodeMorphed(present, wanted) {
    if (present.nodeName === "DETAILS" && present.className === wanted.className) wanted.open = present.open;
  },
  beforeAttributeUpdated: (name, node) => !(name === "value" && node.matches("input, textarea")),
};

// An element whose id changes is replaced, and so loses its state.
function fill(target, html) {
  if (target.drawn === html) return;
  target.drawn = html;
  Idiomorph.morph(target, html, { morphStyle: "innerHTML", callbacks: keepingState });
}

function draw(view) {
  const before = new Map([...main.children].map((section) => [section.dataset.key, section]));
  let added;
  for (const { key, stamp, html } of view.sections) {
    const section = before.get(key) ?? (added = main.appendChild(document.createElement("section")));
    before.delete(key);
    Object.assign(section.dataset, { key, stamp });
    if (html !== null) fill(section, html);
  }
  before.forEach((section) => section.remove());
  for (const [name, html] of Object.entries(view.parts)) fill(part(name), html);
  for (const time of main.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString(view.language, { dateStyle: "medium", timeStyle: "short" });
  }
  Object.assign(root.dataset, { screen: view.screen, busy: view.is_busy });
  root.lang = view.language;
  document.title = view.title ? `${view.title} · opendeep` : "opendeep";
  if (added && main.children.length > 1) added.scrollIntoView();
  else if (added) scrollTo(0, 0);
}

function notify(text, kind = "problem") {
  const line = Object.assign(document.createElement("p"), { textContent: text, className: kind, dir: "auto" });
  line.setAttribute("role", kind === "problem" ? "alert" : "status");
  line.onclick = () => line.remove();
  return part("notice").appendChild(line);
}

const clearNotices = () => part("notice").replaceChildren();
