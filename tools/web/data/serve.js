// All HTML comes escaped from rfsm. This script only fetches it, places it and posts forms.

const token = new URLSearchParams(location.search).get("token");
const byId = (id) => document.getElementById(id);
const article = document.querySelector("article");
const runLinks = () => [...document.querySelectorAll("#runs a")];
const placed = new Map(); // the HTML that each element was last given
const STEADY_MS = 500; // how long a new question shows before it can be answered

let version = "";
let turn = 0;
let timer;
let toastTimer;

async function ask(path, form) {
  const response = await fetch(path, {
    method: form ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}` },
    body: form && JSON.stringify(form),
  }).catch(() => {
    throw new Error("rfsm serve is not answering. Runs go on without it.");
  });
  if (response.ok) return response.json();
  if (response.status !== 400) throw new Error(await response.text());
  const { error } = await response.json();
  throw new Error([error.message, error.hint].filter(Boolean).join(": "));
}

// A question that arrives under a click that was meant for the last one must not be answered by it.
function steady(element) {
  for (const button of element.querySelectorAll("button")) {
    button.disabled = true;
    setTimeout(() => (button.disabled = false), STEADY_MS);
  }
}

// Replaces an element's content, but keeps what the person has opened, typed or focused.
function place(id, html) {
  if (placed.get(id) === html) return;
  const element = document.querySelector(`[data-piece=${id}]`);
  const all = (selector) => [...element.querySelectorAll(selector)];
  const again = placed.has(id);
  const opened = again ? all("details").map((details) => details.open) : [];
  const typed = again ? all("input[id], textarea").map((input) => [input.id, input.value]) : [];
  const focused = element.contains(document.activeElement) && document.activeElement.id;

  element.innerHTML = html;
  placed.set(id, html);
  all("details").forEach((details, i) => (details.open = opened[i] ?? details.open));
  for (const [input, value] of typed) if (byId(input)) byId(input).value = value;
  if (id === "question") steady(element);
  else if (focused) byId(focused)?.focus();
}

function warn(text) {
  byId("offline").hidden = !text;
  if (byId("offline").textContent !== text) byId("offline").textContent = text;
}

function toast(text, failed) {
  Object.assign(byId("toast"), { textContent: text, className: failed ? "failed" : "" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), failed ? 15000 : 4000);
}

function show(view, chosen) {
  for (const [id, html] of Object.entries(view.pieces)) place(id, html);
  version = view.version ?? "";
  article.hidden = !view.version;
  warn(view.problem ?? "");

  const waiting = document.querySelectorAll("#runs .waiting").length;
  document.title = waiting ? `(${waiting}) rfsm` : "rfsm";
  const [first] = runLinks();
  byId("welcome").hidden = Boolean(chosen || first);
  if (!chosen && first) location.replace(first.hash);
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++turn;
  const chosen = location.hash.slice(1);
  const query = chosen && chosen !== "setup" ? { run: chosen, seen: version } : {};
  try {
    const view = await ask(`/view?${new URLSearchParams(query)}`);
    if (mine === turn) show(view, chosen);
  } catch (error) {
    warn(error.message);
  }
  if (mine === turn) timer = setTimeout(refresh, document.hidden ? 5000 : 1000);
}

async function checkSetup() {
  byId("report").innerHTML = "<h1>Set-up</h1><p class=soft>Checking…</p>";
  try {
    byId("report").innerHTML = (await ask("/setup", {})).html;
  } catch (error) {
    byId("report").lastChild.textContent = error.message;
  }
}

function navigate() {
  const setup = location.hash === "#setup";
  byId("report").hidden = !setup;
  article.hidden = true;
  placed.clear();
  version = "";
  if (setup) checkSetup();
  refresh();
}

const DONE = {
  approve: "Approved.",
  decline: "Declined.",
  steer: "Sent to the writer.",
  answer: "Sent to the writer.",
  resume: "Resumed.",
  stop: "Stopped.",
  publish: "Nothing is pushed until you approve.",
};

async function submit(event) {
  event.preventDefault();
  const { target: form, submitter: button } = event;
  if (form.ariaBusy || (button.dataset.confirm && !confirm(button.dataset.confirm))) return;
  const fields = { ...Object.fromEntries(new FormData(form)), action: button.value };
  form.ariaBusy = "true";
  try {
    const run = await ask("/act", fields);
    form.reset();
    toast(DONE[fields.action]);
    if (run.run !== fields.run) location.hash = run.run;
    // The button is about to go, and the keyboard's place must not go with it.
    if (fields.action !== "steer") document.querySelector("main").focus({ preventScroll: true });
  } catch (error) {
    toast(error.message, true);
  }
  form.ariaBusy = null;
  refresh();
}

function step(event) {
  const by = { j: 1, k: -1 }[event.key];
  const typing = event.target.matches("input, textarea");
  if (!by || typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const links = runLinks();
  links[links.findIndex((link) => link.hash === location.hash) + by]?.click();
}

addEventListener("hashchange", navigate);
addEventListener("submit", submit);
addEventListener("keydown", step);
document.addEventListener("visibilitychange", refresh);
byId("skip").addEventListener("click", () => document.querySelector("main").focus());
byId("check").addEventListener("click", () => location.hash === "#setup" && checkSetup());
navigate();
