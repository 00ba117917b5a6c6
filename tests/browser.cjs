// Chromium for tests/browser.py. Each line of input is [method, ...arguments] of a Playwright page,
// and each line of output {value} or {error}. Usage: node browser.cjs CHROMIUM
const { createInterface } = require("node:readline");
const { chromium } = require("playwright-core");

async function open(browser) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 1000 }, timezoneId: "Asia/Tokyo" });
  const heard = { complaints: [], requests: [], dialogs: [] };
  page.setDefaultTimeout(90000);
  page.on("pageerror", (error) => heard.complaints.push(String(error)));
  page.on("console", (line) => line.type() === "error" && heard.complaints.push(line.text()));
  page.on("request", (request) => heard.requests.push(request.url()));
  page.on("dialog", (dialog) => heard.dialogs.push(dialog.message()) && dialog.accept());
  return Object.assign(page, {
    heard: () => heard,
    keys: (text) => page.keyboard.type(text),
    key: (key) => page.keyboard.press(key),
    texts: (selector) => page.locator(selector).allTextContents(),
    see: (selector, hasText) => page.locator(selector, { hasText }).first().waitFor(),
  });
}

async function main() {
  const browser = await chromium.launch({
    executablePath: process.argv[2],
    chromiumSandbox: process.getuid() !== 0, // which does not start as root
    args: ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
      "--disable-component-update", "--disable-sync"],
  });
  const page = await open(browser);
  for await (const line of createInterface({ input: process.stdin })) {
    const [method, ...args] = JSON.parse(line);
    try {
      const value = await page[method](...args);
      console.log(JSON.stringify({ value: ["goto", "reload", "screenshot"].includes(method) ? null : value }));
    } catch (error) {
      console.log(JSON.stringify({ error: error.message }));
    }
  }
  await browser.close();
}

main();
