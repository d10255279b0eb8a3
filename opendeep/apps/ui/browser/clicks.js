// What the buttons and forms in the server's HTML do. A button names its job in `data-do`.

let drawerOpener;

// While it is open the keyboard stays in it, and afterwards goes back to where it was.
function showDrawer(opener) {
  root.toggleAttribute("data-drawer", Boolean(opener));
  document.querySelectorAll("#app > :not(#drawer)").forEach((behind) => (behind.inert = Boolean(opener)));
  (opener ? part("drawer_head").querySelector("button") : drawerOpener)?.focus();
  drawerOpener = opener;
}

const jobs = {
  settings: (button) => showDrawer(drawerOpener ? null : button),
  attach: (button) => button.nextElementSibling.click(),
  remove: (button) => act("remove", { file: button.dataset.file }),
  example: (button) => submit({ kind: button.dataset.kind, question: button.textContent.trim() }),
  check: (button) => submit({ kind: "check", question: button.dataset.file, is_file: true }),
  fill: (button) => submit({ kind: "table", question: questionBox().value, rows_file: button.dataset.file }),
  resume: (button) => submit({ turn: button.closest(".turn").dataset.turn }),
  delete(button) {
    if (button.classList.contains("sure")) return act("delete", { thread: button.dataset.thread });
    button.classList.add("sure");
    button.setAttribute("aria-label", button.dataset.sure);
  },
  cite(button) {
    const card = button.closest(".turn").querySelector(`.source[data-number="${button.dataset.number}"]`);
    if (!card) return;
    card.classList.add("picked");
    button.classList.add("picked");
    card.focus({ preventScroll: true });
    if (getComputedStyle(card).position !== "fixed") card.scrollIntoView({ block: "nearest", behavior: "smooth" });
  },
  showClaim(button) {
    const claim = button.closest(".turn").querySelector(`.claim[data-number="${button.parentElement.dataset.number}"]`);
    claim?.scrollIntoView({ behavior: "smooth" });
    claim?.classList.add("picked");
  },
  section(button) {
    button.closest(".report").querySelectorAll("h3")[button.dataset.number].scrollIntoView({ behavior: "smooth" });
  },
  async copy(button) {
    const reply = await fetch(button.dataset.from).catch(() => null);
    if (!reply?.ok) return notify(reply ? await reply.text() : view.words.offline);
    await navigator.clipboard.writeText(await reply.text());
    const label = button.lastElementChild;
    label.usual ??= label.textContent;
    label.textContent = view.words.copied;
    setTimeout(() => (label.textContent = label.usual), 1500);
  },
  addQuestion({ form }) {
    form.querySelector("ol").append(form.querySelector("template").content.cloneNode(true));
    form.querySelector("li:last-of-type textarea").focus();
  },
  dropQuestion: (button) => button.closest("li").remove(),
};

const replies = {
  answers: (form) => ({ answers: form.getAll("answer") }),
  plan: (form) => ({ plan: { title: form.get("title"), brief: form.get("brief"), questions: form.getAll("question") } }),
  comment: (form) => ({ comment: form.get("wish") }),
};

function unpick() {
  document.querySelectorAll("#stage .picked").forEach((picked) => picked.classList.remove("picked"));
}

function filterHistory() {
  const wanted = main.querySelector(".history input")?.value.toLowerCase() ?? "";
  for (const row of main.querySelectorAll(".history li")) {
    row.hidden = !row.querySelector("b").textContent.toLowerCase().includes(wanted);
  }
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-do]");
  if (button || !target.closest(".picked")) unpick();
  if (button) jobs[button.dataset.do](button);
  else if (target.id === "app") showDrawer(null); // the shade behind the drawer
});
document.addEventListener("keydown", ({ key, isComposing, target }) => {
  if (key === "Enter" && target.matches(".claim")) target.click(); // a button could not run over several lines
  if (key !== "Escape" || isComposing) return;
  showDrawer(null);
  main.querySelector("[data-do].picked")?.focus({ preventScroll: true });
  unpick();
});
main.addEventListener("input", filterHistory);
main.addEventListener("submit", (event) => {
  event.preventDefault();
  event.stopPropagation();
  act("reply", replies[event.submitter.name](new FormData(event.target)));
});
root.dataset.clipboard = Boolean(navigator.clipboard);
