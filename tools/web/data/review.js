// Reading a change, and commenting on its lines.

const shownTree = () => byId("changes")?.dataset.tree;
const isSame = (one, other) => ["tree", "path", "side", "line"].every((key) => one[key] === other[key]);
// Comments belong to the run that made the change, on whichever page it is shown.
const author = () => byId("changes")?.dataset.run ?? chosen();
const boxOf = (comment) => all(".comment").find((box) => isSame(box.comment, comment));
const loaded = new Map(); // what the person has asked for of each file, by tree and id
const written = () => recall(author()).comments.filter((comment) => comment.text.trim());

function describe({ tree, path, side, line, text }) {
  const where = !line ? path : side === "old" ? `${path}, removed line ${line}` : `${path}:${line}`;
  return `${where}${tree === shownTree() ? "" : " (as it was in an earlier round)"}: ${text.trim()}`;
}

// The words of a form, and after them the comments, if it sends those.
function withComments(form, text) {
  const comments = form.querySelector(".comments") ? written() : [];
  const items = comments.map((comment) => `- ${describe(comment).replaceAll("\n", "\n  ")}`);
  return [text, items.length && `Comments on the change:\n${items.join("\n")}`].filter(Boolean).join("\n\n");
}

function forget(comment) {
  remember((kept) => (kept.comments = kept.comments.filter((other) => !isSame(other, comment))), author());
  showComments();
}

const removal = (comment) => make("button", { type: "button", onclick: () => forget(comment) }, "Remove");

function listComments() {
  const comments = written();
  for (const list of all(".comments")) {
    list.replaceChildren(...comments.map((comment) => make("p", {}, `${describe(comment)} `, removal(comment))));
  }
  const count = comments.length ? ` (${comments.length} comment${comments.length > 1 ? "s" : ""})` : "";
  byId("decide").textContent = `${document.querySelector(".question") ? "Decide" : "What next"}${count} ↑`;
}

function commentBox(comment) {
  const oninput = ({ target }) => {
    remember(({ comments }) => (comments.find((other) => isSame(other, comment)).text = target.value), author());
    listComments();
  };
  const ariaLabel = `Your comment on ${comment.path}${comment.line ? `, line ${comment.line}` : ""}`;
  const field = make("textarea", { value: comment.text, oninput, ariaLabel, placeholder: ariaLabel });
  return make("div", { className: "comment", comment }, field, removal(comment));
}

function showComments() {
  const comments = recall(author()).comments.filter((comment) => comment.tree === shownTree());
  for (const box of all(".comment")) if (!comments.some((c) => isSame(c, box.comment))) box.remove();
  for (const comment of comments) {
    if (boxOf(comment)) continue;
    const file = all("#changes .file").find((other) => other.dataset.path === comment.path);
    const line = file?.querySelector(`[data-${comment.side}="${comment.line}"]`)?.parentNode;
    (line ?? file?.firstChild)?.after(commentBox(comment));
  }
  listComments();
}

function comment(file, line) {
  const number = line?.querySelector("[data-new]") ?? line?.querySelector("[data-old]");
  const side = line && !number.dataset.new ? "old" : "new";
  const place = { tree: shownTree(), path: file.dataset.path, side, line: Number(number?.dataset[side] ?? 0) };
  if (!boxOf(place)) remember(({ comments }) => comments.push({ ...place, text: "" }), author());
  showComments();
  boxOf(place).firstChild.focus();
}

// The files of a round, or one file, as the data of `source` names them.
async function fetchChange(source) {
  const { from, to, file = "", whole } = source.dataset;
  const round = source.closest(".round") ? "yes" : "";
  const query = { run: chosen(), from, to, file, round, whole: whole === undefined ? "" : "yes" };
  return (await ask("/change", query)).pieces.change;
}

// Lets `replace` put new lines in, while the person goes on typing a comment.
function underComments(replace) {
  const { parentNode: { comment }, selectionStart, selectionEnd } = document.activeElement;
  replace();
  showComments();
  const field = comment && boxOf(comment)?.firstChild;
  field?.focus();
  field?.setSelectionRange(selectionStart, selectionEnd);
}

async function loadFile(file, button) {
  if (file.id) loaded.set(`${shownTree()} ${file.id}`, button);
  const [shown] = make("div", { innerHTML: await fetchChange(button) }).children;
  underComments(() => file.replaceWith(Object.assign(shown, { open: true })));
}

// A verdict brings the same change again, with its findings.
function placeChange(html) {
  underComments(() => place("changes", html));
  for (const file of all("#changes .file")) {
    const button = loaded.get(`${shownTree()} ${file.id}`);
    if (button) reporting(loadFile)(file, button);
  }
}

async function loadRound(round) {
  if (round.open && !round.lastChild.firstChild) round.lastChild.innerHTML = await fetchChange(round);
}

function jump(target) {
  for (let at = target; at; at = at.parentElement?.closest("details")) at.open = true;
  target?.scrollIntoView();
}

function sift() {
  const words = byId("sift").value.toLowerCase();
  for (const item of all("#changes [data-path]")) item.hidden = !item.dataset.path.toLowerCase().includes(words);
  for (const heading of all("#changes .folder")) heading.hidden = Boolean(words);
}

function foldAll(button) {
  const open = button.textContent !== "Fold all";
  for (const file of all("#changes .file")) file.open = open;
  button.textContent = open ? "Fold all" : "Unfold all";
}

// Far down a long change, a button leads back to the decision.
function offerWayBack() {
  const form = document.querySelector(".question form, #next form:has(button)");
  byId("decide").hidden = !form || !shownTree() || form.getBoundingClientRect().bottom > 0;
  byId("decide").onclick = () => form.scrollIntoView({ block: "center" });
}

async function review(event) {
  const hit = (selector) => event.target.closest(selector);
  if (hit("#changes .line i, .remark")) comment(hit(".file"), hit(".line"));
  else if (hit("[data-file]")) await loadFile(hit(".file"), hit("[data-file]"));
  else if (hit("#fold")) foldAll(hit("#fold"));
  else if (hit(".jump")) {
    event.preventDefault(); // the address names the run
    jump(byId(hit(".jump").hash.slice(1)));
  }
}

