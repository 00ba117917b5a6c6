// What a person has typed and not sent. It lasts as long as the tab, through reloads.

const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const chosen = () => location.hash.slice(1);
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

// For each run: {drafts: {"FIELD ABOUT": text}, comments: [{tree, path, side, line, text}]}.
const recall = (run = chosen()) =>
  JSON.parse(sessionStorage.getItem(run)) ?? { drafts: {}, comments: [] };

function remember(change, run = chosen()) {
  const kept = recall(run);
  change(kept);
  sessionStorage.setItem(run, JSON.stringify(kept));
}

const draftKey = (field) => `${field.id} ${field.dataset.about}`;

function keepDraft(field) {
  remember(({ drafts }) => {
    if (field.value) drafts[draftKey(field)] = field.value;
    else delete drafts[draftKey(field)];
  });
}

// A draft goes only into the field that it was typed for. One whose question has gone is set aside,
// where it can be read and copied but not sent.
function restoreDrafts() {
  const { drafts } = recall();
  for (const field of all("article [data-about]")) {
    const text = drafts[draftKey(field)] ?? "";
    if (field.value !== text) field.value = text;
    delete drafts[draftKey(field)];
  }
  const orphans = Object.entries(drafts).filter(([key]) => key !== "words revision" || placed.has("onward"));
  if (byId("orphans").dataset.shown === JSON.stringify(orphans)) return;
  byId("orphans").dataset.shown = JSON.stringify(orphans);
  byId("orphans").replaceChildren(...orphans.map(([key, text]) => {
    const onclick = () => {
      remember((kept) => delete kept.drafts[key]);
      restoreDrafts();
    };
    return make("p", { className: "warning prose" },
      make("b", {}, "Not sent, as the run has moved on since you typed it: "), `${text} `,
      make("button", { type: "button", onclick }, "Discard"));
  }));
}

