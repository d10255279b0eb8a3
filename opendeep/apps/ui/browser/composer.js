// The question box, the uploads and the settings. page.py binds Gradio's controls to `window.opendeep`.

const NEVER_KEPT = ["api_key"];
const OF_ONE_TAB = ["kind", "scope", "columns", "whose_model", "model", "api_key", "base_url"]; // a key must not meet another tab's address
const LONGEST_SENT = 100000; // far over the limit, but short enough to reach the server and be refused with the reason

let names = [];
let usual = [];
let shown = []; // the controls' values, as this tab last saw them
let kind = "ask";
let pending; // a click that needs the controls' values, which only Gradio can hand over
let revises; // the turn whose report the next instruction changes, if it is not the last
let isSending = false;
let isFollowing = false; // from another tab's change until the user acts here, since what this tab shows may lag behind
const uploading = new Set(); // each promises whether all its files were taken

function submit(what) {
  pending = what;
  trigger("submit");
}

function focusQuestion() {
  if (matchMedia("(pointer: fine)").matches) questionBox().focus();
}

function prompt() {
  const isRevision = kind === "research" && main.querySelector(".has-report");
  for (const button of main.querySelectorAll("[data-do=revise]")) button.classList.toggle("chosen", Boolean(isRevision) && turnOf(button) === revises);
  const usually = view.screen === "thread" && kind === "ask" ? "follow_up" : "placeholder";
  const name = isRevision ? (main.querySelector(".chosen") ? "revise_chosen" : "revise") : ({ check: "paste_a_text", table: "which_rows" })[kind] ?? usually;
  if (view.words[name]) questionBox().placeholder = view.words[name];
  // "Both" was chosen for the files that were there, and does not pass to the next one.
  if (names.length && !part("files").querySelector(".file")) document.querySelector("#scope [value=files]:not(:checked)")?.click();
  const budget = view.budgets?.[kind === "research" ? shown[names.indexOf("preset")] : kind] ?? {};
  for (const [limit, most] of Object.entries(budget)) document.querySelector(`#budget_${limit} input`)?.setAttribute("placeholder", most);
}

function upload(files) {
  if (!uploading.size) clearNotices();
  const batch = uploadEach(files).finally(() => uploading.delete(batch));
  uploading.add(batch);
}

async function uploadEach(files) {
  let areTaken = true;
  for (const file of files) {
    if (file.size > view.most_bytes) {
      areTaken = false;
      notify(view.too_large.replace("{name}", () => file.name));
      continue;
    }
    const progress = notify(`${view.words.uploading} ${file.name}…`, "progress");
    const reply = await fetch(`uploads/${encodeURIComponent(file.name)}`, { method: "PUT", body: file }).catch(() => null);
    if (!reply?.ok) notify(reply ? await reply.text() : view.words.offline);
    areTaken &&= Boolean(reply?.ok);
    await look();
    progress.remove();
  }
  return areTaken;
}

// A question about a file must not overtake it, nor go on without it: it would be searched on the web.
async function sendAfterUploads(what, choices) {
  if (what.kind === "check" && what.question.length > view.most_characters) return void notify(view.too_long);
  if (what.kind !== "check" && what.question?.length > LONGEST_SENT) what = { ...what, question: what.question.slice(0, LONGEST_SENT) };
  const areTaken = (await Promise.all(uploading)).every(Boolean);
  if (!part("files").querySelector(".file")) choices.scope = "sources"; // the switch is hidden
  const isChosen = !what.action && what.kind === "research" && main.querySelector(".chosen");
  const isDone = areTaken && (await act(what.action ?? "send", { ...what, choices, ...(isChosen && { revises }) }));
  if (isDone && isChosen) revises = null;
  prompt();
  return isDone;
}

function markdownOf(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data.replace(/\s+/g, " ");
  if (node.nodeType !== Node.ELEMENT_NODE || node.matches("style, script, svg, pre")) return "";
  const inner = [...node.childNodes].map(markdownOf).join("");
  if (node.matches("a[href^='http']")) return `[${inner.replace(/\s+/g, " ")}](<${node.href}>)`;
  if (node.matches("sup") || node.style?.verticalAlign === "super") return `<sup>${inner}</sup>`;
  if (node.matches("td, th")) return `${inner.replace(/\s+/g, " ").trim()} | `;
  if (node.matches("tr")) return `| ${inner.trim()}\n${node.rowIndex ? "" : `${"|---".repeat(node.cells.length)}|\n`}`;
  if (node.matches("li")) {
    const number = [...node.parentElement.children].indexOf(node) + (node.parentElement.start ?? NaN);
    return `\n${number ? `${number}.` : "-"} ${inner.trim()}`;
  }
  if (node.matches("h1, h2, h3, h4, h5, h6")) return `\n\n${"#".repeat(node.tagName[1])} ${inner.trim()}\n\n`;
  return node.matches("p, div, br, ul, ol, table, blockquote") ? `\n\n${inner}\n\n` : inner;
}

// Those kept from an earlier visit count only while the server's own are the same.
function keptValues() {
  const kept = stored(KEPT);
  return kept && JSON.stringify(kept.usual) === JSON.stringify(usual) ? kept.values : usual;
}

window.opendeep = {
  // Returns the controls' values.
  async start(controls, values) {
    while (view.login === undefined) await look().then(() => view.login ?? new Promise((go) => setTimeout(go, 200)));
    [names, usual] = [controls, values];
    shown = keptValues();
    kind = shown[names.indexOf("kind")];
    prompt();
    focusQuestion();
    const dock = document.querySelector("#dock"); // it grows with the files, and must not cover the thread's end
    new ResizeObserver(() => root.style.setProperty("--dock-height", `${dock.offsetHeight}px`)).observe(dock);
    return shown;
  },
  // Stores only what this tab has changed, since another may have changed the rest.
  keep(values) {
    if (!names.length) return;
    const isChanged = (at) => !NEVER_KEPT.includes(names[at]) && JSON.stringify(values[at]) !== JSON.stringify(shown[at]);
    if (!isFollowing) stored(KEPT, { usual, values: keptValues().map((kept, at) => (isChanged(at) ? values[at] : kept)) });
    shown = values;
    kind = values[names.indexOf("kind")];
    prompt();
  },
  // Returns the controls' values after another tab has changed the settings.
  follow(values) {
    shown = keptValues().map((kept, at) => (OF_ONE_TAB.includes(names[at]) ? values[at] : kept));
    return shown;
  },
  // Returns what the question box and the mode are to show.
  async send(typed, values) {
    const choices = Object.fromEntries(names.map((name, at) => [name, values[at]]));
    const what = pending ?? { kind: choices.kind, question: typed };
    const wasTyped = !pending || Boolean(pending.rows_file);
    pending = null;
    if (isSending) return [{ __type__: "update" }, choices.kind];
    isSending = true;
    const isDone = await sendAfterUploads(what, choices).finally(() => (isSending = false));
    return [isDone && wasTyped && questionBox().value === typed ? "" : questionBox().value, what.kind ?? choices.kind];
  },
  stop: () => void act("stop"),
};

addEventListener("storage", ({ key, newValue }) => {
  if (key !== KEPT || !newValue || !names.length) return;
  isFollowing = true;
  trigger("select");
});
for (const action of ["input", "click"]) addEventListener(action, () => (isFollowing = false), true);
document.addEventListener("change", ({ target }) => {
  if (!target.matches("#attach input")) return;
  upload([...target.files]);
  target.value = "";
});
// Plain text from the clipboard has lost its links, so a text to check is pasted as Markdown.
document.addEventListener("paste", (event) => {
  if (kind !== "check" || event.target !== questionBox()) return;
  const copied = new DOMParser().parseFromString(event.clipboardData.getData("text/html"), "text/html");
  const plain = event.clipboardData.getData("text/plain");
  if ([...copied.querySelectorAll("a[href^='http']")].every((link) => plain.includes(link.getAttribute("href")))) return;
  event.preventDefault();
  const box = questionBox();
  box.setRangeText(markdownOf(copied.body).replace(/ *\n\s*\n\s*/g, "\n\n").trim(), box.selectionStart, box.selectionEnd, "end");
  box.dispatchEvent(new Event("input", { bubbles: true }));
});
document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  upload([...event.dataTransfer.files]);
});
