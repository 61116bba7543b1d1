// Run by page_test.go, which passes the gateways' addresses in the environment.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

/** @import { TestContext } from "node:test" */
/** @import { BrowserContextOptions, Page } from "playwright-core" */

/** @type {(name: string) => string} */
const given = (name) => process.env[name] ?? assert.fail(`${name} is not set; run make test-page`);
const busy = given("BUSY_URL"), markup = given("MARKUP");

const browser = await chromium.launch({
  executablePath: given("CHROMIUM"),
  args: ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
after(() => browser.close());

/**
 * Opens a page that must throw nothing, break no policy, and ask only its own gateway.
 * @type {(t: TestContext, url: string, options?: BrowserContextOptions) => Promise<Page>}
 */
async function open(t, url, options) {
  const page = await browser.newPage(options);
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content.Security.Policy|Trusted/i.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => {
    if (!request.url().startsWith(url.split("#")[0]) || request.url().includes(given("TOKEN"))) faults.push(request.url());
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/** Makes a call and returns its id. @type {(model: string) => Promise<string>} */
async function call(model) {
  const body = JSON.stringify({ model, messages: [{ role: "user", content: "hi" }] });
  const response = await fetch(`${busy}v1/chat/completions`, { method: "POST", body });
  await response.text();
  return response.headers.get("x-llmhost-call-id") ?? assert.fail("the answer has no call id");
}

/** @type {(page: Page, within: string, text: string | RegExp) => Promise<void>} */
const sees = (page, within, text) => page.locator(within).getByText(text).first().waitFor();

/** @type {(page: Page, id: string) => Promise<void>} */
async function search(page, id) {
  await page.getByRole("searchbox").fill(id);
  await page.keyboard.press("Enter");
}

test("an empty page says how to make a call, and folds unused routes away", async (t) => {
  const page = await open(t, given("EMPTY_URL"));
  await sees(page, "#routes", `OPENAI_BASE_URL=${given("EMPTY_URL")}v1`);
  await sees(page, "#plugins", "llm-retry");
  await sees(page, "#routes", "1 other route");
  assert.equal(await page.getByRole("article").count(), 1);
  await sees(page, "article", "Idle");
});

test("it updates by itself and keeps focus, selection and what is open", async (t) => {
  const first = await call("p/fine");
  const page = await open(t, `${busy}#call=${first}`);
  await sees(page, ".legend", "1 answered");
  await sees(page, "article", "Healthy");
  await sees(page, "#timeline", "Attempt 1");
  await page.getByText("Policy:").click();
  const link = page.getByRole("link", { name: first });
  await link.focus();
  await link.evaluate((element) => getSelection()?.selectAllChildren(element));

  for (let i = 0; i < 21; i++) await call("p/fine"); // Enough to push the first off the list.
  await sees(page, ".legend", "22 answered");
  assert.deepEqual(await page.evaluate(() => [document.activeElement?.textContent, String(getSelection())]), [first, first]);
  assert.ok(await page.getByText("initialDelayMs").isVisible());
  await sees(page, "#timeline", first);

  await page.getByRole("searchbox").click();
  await link.waitFor({ state: "detached" });
  await page.getByRole("link", { name: "7 d" }).click();
  await sees(page, ".plot", "Calls per 3 h");
  await sees(page, "#timeline", first);
});

test("a search by call id or request id shows the timeline", async (t) => {
  const id = await call("p/flaky");
  const page = await open(t, busy);
  await search(page, ` ${id} `);
  await sees(page, "#timeline", "Attempt 2");
  const steps = await page.locator(".steps li").allInnerTexts();
  assert.match(steps.join("|"), /^Attempt 1[^|]*SERVER \(HTTP 503\)[^|]*\|Wait[^|]*retry 1 of 5[^|]*\|Attempt 2[^|]*first chunk[^|]*$/);
  const starts = await page.locator(".steps rect:not(.track)").evaluateAll((bars) => bars.map((bar) => bar.getBoundingClientRect().x));
  assert.ok(starts.length === 3 && starts[0] <= starts[1] && starts[1] < starts[2], `the bars start at ${starts}`);
  assert.ok(page.url().endsWith(`call=${id}`));

  await search(page, "nobody&id=#");
  await sees(page, "#timeline", '"nobody&id=#" is no call id');
  await search(page, steps[0].match(/mock-\d+/)?.[0] ?? "");
  await sees(page, "#timeline", id);
  await page.getByRole("link", { name: "Close" }).click();
  await page.locator(".steps").waitFor({ state: "detached" });
});

test("a provider's and a client's text stays text, and fits a phone", async (t) => {
  await call("nowhere/m");
  const id = await call(`p/refused<i>${"W".repeat(100)}</i>`);
  const page = await open(t, `${busy}#call=${id}`, { viewport: { width: 375, height: 700 } });
  await sees(page, "#timeline", markup);
  await sees(page, "#recent", "refused<i>");
  assert.equal(await page.locator("main :is(img, script, b, i)").count(), 0);
  assert.equal(await page.title(), "llmhost status");
  await page.getByText("Policy:").click();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
  assert.equal(await page.getByRole("article").count(), 1);
});

test("it asks for the token, and keeps it only for the tab", async (t) => {
  const page = await open(t, given("LOCKED_URL"));
  /** @type {(token: string) => Promise<void>} */
  const enter = async (token) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
  };
  await enter("wrong");
  await sees(page, "#sign-in", "refused that token");
  assert.doesNotMatch(await page.content(), /llm-retry/);
  await enter(given("TOKEN"));
  await sees(page, "#plugins", "llm-retry");
  await page.reload();
  await sees(page, "#plugins", "llm-retry");
  assert.deepEqual(await page.evaluate(() => [Object.values(sessionStorage), localStorage.length, document.cookie]), [[given("TOKEN")], 0, ""]);
});

test("without a journal it shows routes and plugins, and says why", async (t) => {
  const page = await open(t, given("DAMAGED_URL"));
  await sees(page, "#notices", "the journal cannot be read");
  await sees(page, "article", "Policy:");
  await sees(page, "#plugins", "llm-retry");
});

test("it says when the gateway is unreachable, and recovers", async (t) => {
  const page = await open(t, busy);
  await sees(page, "#plugins", "llm-retry");
  await page.context().setOffline(true);
  await sees(page, "#notices", "Unreachable");
  await sees(page, "#plugins", "llm-retry");
  await page.context().setOffline(false);
  await page.getByText("Unreachable").waitFor({ state: "detached" });
});

test("it follows the system's light or dark scheme", async (t) => {
  const page = await open(t, busy, { colorScheme: "light" });
  const red = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)));
  assert.ok(await red() > 200);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.ok(await red() < 50);
});
