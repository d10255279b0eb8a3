// What the browser keeps for a visitor: their settings, and their edits to a plan. None of it passes to the next login.

const KEPT = "opendeep-choices";
const EDITS = "opendeep-edits";
const MAX_EDITS = 20;
const tabs = new BroadcastChannel("opendeep");

// Storage may be switched off, and then all lasts as long as the page.
function stored(name, value) {
  try {
    if (value) return localStorage.setItem(name, JSON.stringify({ ...value, version: 1, login: view.login }));
    const kept = JSON.parse(localStorage.getItem(name));
    if (kept?.version === 1 && (kept.login ?? "") === view.login) return kept;
    if (view.login !== undefined) localStorage.removeItem(name);
  } catch {}
  return null;
}

// A new page has no key, no choices and no report of the one before.
function startAfresh() {
  document.body.replaceChildren();
  history.replaceState(null, "", location.pathname);
  location.reload();
}

async function logOut() {
  try {
    [KEPT, EDITS].forEach((name) => localStorage.removeItem(name));
  } catch {}
  if (!(await fetch("logout").catch(() => null))) return notify(view.words.offline);
  tabs.postMessage("logged out");
  startAfresh();
}
tabs.onmessage = startAfresh;

const fieldsOf = (dialogue) => [...dialogue.querySelectorAll("input, textarea")];

function keepEdits(dialogue, values = fieldsOf(dialogue).map((field) => [field.name, field.value])) {
  const others = (stored(EDITS)?.all ?? []).filter(([key]) => key !== dialogue.dataset.edits).slice(-MAX_EDITS);
  stored(EDITS, { all: values ? [...others, [dialogue.dataset.edits, values]] : others });
}

function restoreEdits() {
  const dialogue = main.querySelector("[data-edits]");
  if (!dialogue || dialogue.isRestored) return;
  dialogue.isRestored = true;
  const values = new Map(stored(EDITS)?.all).get(dialogue.dataset.edits);
  if (!values) return;
  const row = dialogue.querySelector("template")?.content;
  dialogue.querySelector("ol")?.replaceChildren(...values.filter(([name]) => name === "question").map(() => row.cloneNode(true)));
  fieldsOf(dialogue).forEach((field, at) => (field.value = values[at][1]));
}

main.addEventListener("input", ({ target }) => target.closest("[data-edits]") && keepEdits(target.closest("[data-edits]")));
