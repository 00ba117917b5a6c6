// Uses the page in Chromium as a person would, and prints what it saw.
// Standard input gives {chromium, url, runs: {name: id}, screenshot?}.
const { readFileSync } = require("node:fs");
const { chromium } = require("playwright-core");

const given = JSON.parse(readFileSync(0));
const seen = { complaints: [] };

async function visit(page, run) {
  await page.click(`#run-${run}`);
  await page.locator("#summary", { hasText: run }).waitFor();
}

const reach = (page, state) => page.locator(".diagram .here", { hasText: state }).waitFor();

async function use(page) {
  await page.goto(given.url);
  await page.locator(".question h3").waitFor();
  seen.title = await page.title();
  seen.groups = await page.locator("#runs h2").allTextContents();

  await visit(page, given.runs.marked);
  seen.marked = await page.locator("article").textContent();
  seen.injected = await page.locator(".injected, u").count();
  await page.click("#decline");
  await reach(page, "cancelled");

  await visit(page, given.runs.planned);
  // Key by key: `j` and `k` also move between runs.
  await page.locator("#words").pressSequentially("Just keep it short");
  await page.click("#decline");
  await page.locator(".question", { hasText: "The second plan" }).waitFor();

  await visit(page, given.runs.wanted);
  seen.card = await page.locator(".question").textContent();
  // By keyboard alone: past the order's text, to the first button.
  await page.locator("#approve:enabled").waitFor();
  await page.focus("#skip");
  for (const key of ["Enter", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await reach(page, "delivered");
  await page.locator("#publish").waitFor();
  seen.delivered = await page.locator("article").textContent();
  if (given.screenshot) {
    await page.locator("#toast:empty").waitFor({ state: "attached" });
    await page.mouse.move(0, 0);
    await page.screenshot({ path: given.screenshot });
  }

  await page.click("#publish");
  await page.locator(".question", { hasText: "remote.git" }).waitFor();
  await page.click("#approve");
  await page.locator("#summary .badge", { hasText: "success" }).waitFor();

  await visit(page, given.runs.slow);
  await page.locator(".activity", { hasText: "writing" }).waitFor();
  await page.fill("#advice", "Keep the <b>old</b> name");
  await page.keyboard.press("Enter");
  await page.locator("#toast", { hasText: "Sent" }).waitFor();
  page.once("dialog", (dialog) => dialog.accept());
  await page.click("#stop");
  await reach(page, "cancelled");

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  seen.light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  seen.dark = await background();

  await page.click("#check");
  seen.setup = await page.locator("#report table").textContent();
}

async function main() {
  const args = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
    "--disable-background-networking", "--disable-component-update", "--disable-sync"];
  // Chromium's own sandbox does not start as root.
  const browser = await chromium.launch({
    executablePath: given.chromium, args, chromiumSandbox: process.getuid() !== 0,
  });
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 1000 } });
    page.setDefaultTimeout(90000);
    page.on("pageerror", (error) => seen.complaints.push(String(error)));
    page.on("console", (line) => line.type() === "error" && seen.complaints.push(line.text()));
    await use(page);
  } finally {
    console.log(JSON.stringify(seen));
    await browser.close();
  }
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
