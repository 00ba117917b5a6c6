// All HTML comes escaped from rfsm. This script only fetches it, places it and posts forms.

const token = new URLSearchParams(location.search).get("token");
const article = document.querySelector("article");
const runLinks = () => all("#runs a");
const placed = new Map(); // the HTML that each element was last given
const FILTERS = ["search", "project", "state"];
const REPORTS = { setup: "Set-up", stats: "Stats" };
const STEADY_MS = 500; // how long a new question shows before it can be answered
const SILENCE_MS = 5000; // after so long with no answer, what the page shows may be false
const TYPING_MS = 1500; // keys that follow so closely were meant for a field that has just gone
const ONWARD_MS = 15000;
const SILENT = "rfsm serve is not answering, so this may be out of date. Runs go on without it.";

let seen = {}; // the versions of the run and of its change
let filters = JSON.parse(sessionStorage.getItem("filters")) ?? {};
let field, typedAt; // where and when the person last typed
let turn = 0;
let onwardTurn = 0;
let timer, onwardTimer, silenceTimer, toastTimer;

async function ask(path, query, form) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, {
    method: form ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}` },
    body: form && JSON.stringify(form),
  }).catch(() => {
    throw new Error(SILENT);
  });
  if (response.ok) return response.json();
  if (response.status !== 400) throw new Error(await response.text());
  const { error } = await response.json();
  throw new Error([error.message, error.hint].filter(Boolean).join(": "));
}

function toast(text, failed) {
  Object.assign(byId("toast"), { textContent: text, className: failed ? "failed" : "" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), failed || text.length > 60 ? 15000 : 4000);
}

const reporting = (work) => (...args) => work(...args).catch((error) => toast(error.message, true));

// A question that arrives under a click that was meant for the last one must not be answered by it.
function enableButtons() {
  const stale = document.body.classList.contains("stale");
  for (const button of all("form button[name]")) button.disabled = stale || Boolean(button.closest(".fresh"));
}

function steady(element) {
  element.classList.add("fresh");
  clearTimeout(element.timer);
  element.timer = setTimeout(() => {
    element.classList.remove("fresh");
    enableButtons();
  }, STEADY_MS);
}

function warn(text, stale = false) {
  byId("offline").hidden = !text;
  if (byId("offline").textContent !== text) byId("offline").textContent = text;
  document.body.classList.toggle("stale", stale);
  enableButtons();
}

function localise(time) {
  const date = new Date(time.dateTime);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  time.textContent = date.toLocaleString([], { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
  time.title = date.toLocaleString([], { dateStyle: "full", timeStyle: "long" });
}

const viewOf = (scroller) => ({ left: scroller.scrollLeft, given: scroller.given });

// The diagram follows the lit state, until the person scrolls it themselves.
function keepView(scroller, before) {
  const lit = scroller.querySelector(".here")?.getBoundingClientRect();
  if (before && Math.abs(before.left - before.given) > 1) {
    scroller.scrollLeft = before.left;
    scroller.given = -2;
    return;
  }
  const frame = scroller.getBoundingClientRect();
  if (lit) scroller.scrollLeft += lit.left + lit.width / 2 - frame.left - frame.width / 2;
  scroller.given = scroller.scrollLeft;
}

// Replaces an element's content, but keeps what the person has opened, scrolled or focused.
function place(id, html) {
  if (placed.get(id) === html) return;
  const element = document.querySelector(`[data-piece=${id}]`);
  const again = placed.has(id);
  const folds = () => all("details", element).filter((fold) => fold.id || !fold.closest(".round"));
  const opened = new Map(again ? folds().map((fold, i) => [fold.id || i, fold]) : []);
  const scrolled = again ? all(".scroll", element).map(viewOf) : [];
  const active = element.contains(document.activeElement) ? document.activeElement : {};

  element.innerHTML = html;
  placed.set(id, html);
  folds().forEach((fold, i) => {
    const old = opened.get(fold.id || i);
    if (old?.matches(".round")) fold.replaceWith(old); // what it has loaded stays true
    else if (old) fold.open = old.open;
  });
  all(".scroll", element).forEach((scroller, i) => keepView(scroller, scrolled[i]));
  all("time", element).forEach(localise);
  if (id === "project") element.value = filters.project ?? "";
  if (id === "question") steady(element);
  // Typing must not run on into the answer to another question.
  const twin = byId(active.id);
  if (twin && twin.dataset.about === active.dataset.about && !(id === "question" && twin.matches("button"))) {
    twin.focus({ preventScroll: true });
  }
}

function placeAll({ pieces }) {
  for (const [id, html] of Object.entries(pieces)) {
    if (id === "changes") placeChange(html);
    else place(id, html);
  }
  if (Object.keys(pieces).some((id) => ["question", "onward"].includes(id))) {
    restoreDrafts();
    showComments();
    offerWayBack();
  }
  enableButtons();
}

async function refreshOnward() {
  clearTimeout(onwardTimer);
  const mine = ++onwardTurn;
  const view = await ask("/onward", { run: chosen() }).catch(() => null);
  if (mine !== onwardTurn) return;
  if (view) placeAll(view);
  onwardTimer = setTimeout(refreshOnward, document.hidden ? 20 * ONWARD_MS : ONWARD_MS);
}

function show(view) {
  article.hidden = !view.version;
  placeAll(view);
  if (view.version && view.version !== seen.version) refreshOnward();
  seen = { version: view.version ?? "", change: view.change ?? seen.change ?? "" };
  warn(view.problem ?? "");

  document.title = view.waiting ? `(${view.waiting}) rfsm` : "rfsm";
  byId("menu").textContent = view.waiting ? `Runs (${view.waiting})` : "Runs";
  const [first] = runLinks();
  byId("welcome").hidden = Boolean(chosen() || first || FILTERS.some((name) => filters[name]));
  if (!chosen() && first) location.replace(first.hash);
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++turn;
  const run = Object.hasOwn(REPORTS, chosen()) ? "" : chosen();
  silenceTimer ??= setTimeout(() => warn(SILENT, true), SILENCE_MS);
  const view = await ask("/view", { run, ...seen, ...filters }).catch((error) => error);
  if (mine !== turn) return;
  silenceTimer = clearTimeout(silenceTimer);
  timer = setTimeout(refresh, document.hidden ? 5000 : 1000);
  if (view instanceof Error) warn(view.message, true);
  else show(view);
}

async function showReport() {
  const name = chosen();
  if (!Object.hasOwn(REPORTS, name)) return;
  byId("report").firstElementChild.textContent = REPORTS[name];
  byId("since").hidden = name !== "stats";
  place("report", "<p class=soft>Looking…</p>");
  const query = { project: filters.project ?? "", since: byId("since").value };
  const view = await (name === "stats" ? ask("/stats", query) : ask("/setup", {}, {}));
  if (name === chosen()) placeAll(view);
}

function navigate() {
  byId("report").hidden = !Object.hasOwn(REPORTS, chosen());
  byId("menu").ariaExpanded = "false";
  article.hidden = true;
  for (const element of all("[data-piece]", article)) {
    element.replaceChildren();
    placed.delete(element.dataset.piece);
  }
  seen = {};
  onwardTurn++;
  reporting(showReport)();
  refresh();
}

function filter(change) {
  filters = { ...filters, ...change };
  sessionStorage.setItem("filters", JSON.stringify(filters));
  refresh();
}

async function send(form, action) {
  const [here, commented] = [chosen(), author()];
  const fields = { ...Object.fromEntries(new FormData(form)), action };
  const speaks = ["decline", "revise"].includes(action);
  if (speaks) fields.text = withComments(form, fields.text);
  let done = await ask("/act", {}, fields);
  while (done.ask && confirm(done.ask)) done = await ask("/act", {}, { ...fields, digest: done.digest });
  if (done.said) toast(done.said);
  if (speaks || ["approve", "steer", "answer"].includes(action)) {
    remember((kept) => {
      for (const draft of all("[data-about]", form)) delete kept.drafts[draftKey(draft)];
    }, here);
    if (speaks && form.querySelector(".comments")) remember((kept) => (kept.comments = []), commented);
  }
  restoreDrafts();
  showComments();
  if (done.run !== fields.run) location.hash = done.run;
  else refreshOnward();
  // The button is about to go, and the keyboard's place must not go with it.
  if (action !== "steer") document.querySelector("main").focus({ preventScroll: true });
}

async function submit(event) {
  event.preventDefault();
  const { target: form, submitter: button } = event;
  const unsent = button.value === "approve" && form.querySelector(".comments") && written().length;
  const doubt = unsent ? "Approve it as it is? Your comments are not sent." : button.dataset.confirm;
  if (form.ariaBusy || (doubt && !confirm(doubt))) return;
  form.ariaBusy = "true";
  await reporting(send)(form, button.value);
  form.ariaBusy = null;
  refresh();
}

function step(event) {
  const by = { j: 1, k: -1 }[event.key];
  const typing = event.target.matches("input, textarea, select") || (field?.isConnected === false &&
    event.timeStamp - typedAt < TYPING_MS);
  if (typing) typedAt = event.timeStamp;
  if (event.target.matches("input, textarea")) field = event.target;
  if (!by || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const links = runLinks();
  links[links.findIndex((link) => link.hash === location.hash) + by]?.click();
}

function typed({ target }) {
  if (target.matches("[data-about]")) keepDraft(target);
  if (target.id === "sift") sift();
  if (FILTERS.includes(target.id)) filter({ [target.id]: target.value, limit: 0 });
  if (chosen() === "stats" && ["project", "since"].includes(target.id)) reporting(showReport)();
}

function clicked({ target }) {
  if (target.id === "skip") document.querySelector("main").focus();
  if (target.id === "menu") target.ariaExpanded = String(target.ariaExpanded !== "true");
  if (target.id === "more") filter({ limit: 4 * (filters.limit || 40) });
  if (target.matches(".brand a") && target.hash === location.hash) reporting(showReport)();
}

addEventListener("hashchange", navigate);
addEventListener("submit", submit);
addEventListener("keydown", step);
addEventListener("input", typed);
addEventListener("click", clicked);
addEventListener("click", reporting(review));
addEventListener("toggle", ({ target }) => target.matches(".round") && reporting(loadRound)(target), true);
addEventListener("scroll", offerWayBack, { passive: true });
addEventListener("resize", () => all("#diagram .scroll").forEach((it) => keepView(it, viewOf(it))));
document.addEventListener("visibilitychange", refresh);
for (const name of FILTERS) byId(name).value = filters[name] ?? "";
navigate();
