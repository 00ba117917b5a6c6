// Opens a report in Chromium, prints what it shows as JSON, and leaves screenshots beside it.
// Usage: node look.cjs CHROMIUM PAGE
const { chromium } = require("playwright-core");
const { pathToFileURL } = require("url");

function survey() {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const spills = (text) =>
    text.getBBox().width > text.parentNode.querySelector("rect").getBBox().width;
  return {
    title: document.title,
    foreign: all("script, img").length,
    parts: Object.fromEntries(all("main > [id]").map((part) => [part.id, part.textContent])),
    visited: all(".diagram .visited .name").map((name) => name.textContent),
    taken: all(".diagram .edge.taken").length,
    spilled: all(".diagram text").filter(spills).map((text) => text.textContent),
  };
}

(async () => {
  const [executablePath, path] = process.argv.slice(2);
  const browser = await chromium.launch({
    executablePath,
    chromiumSandbox: process.getuid() !== 0,
    args: ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
           "--disable-component-update", "--disable-sync"],
  });
  const page = await browser.newPage({ viewport: { width: 1200, height: 1600 } });
  const requests = [], errors = [];
  page.on("request", (request) => requests.push(request.url()));
  page.on("console", (message) => errors.push(message.text()));
  await page.goto(pathToFileURL(path).href);
  const seen = { ...(await page.evaluate(survey)), requests, errors };
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    seen[colorScheme] = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    await page.screenshot({ path: `${path}.${colorScheme}.png` });
  }
  await page.setViewportSize({ width: 400, height: 800 });
  seen.scrolls = await page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
  await browser.close();
  console.log(JSON.stringify(seen));
})();
