// Runs an exported game in headless Chromium as if it were a process: `driver.js URL -- ARGUMENTS`.
// The game's console is this program's output, and the game's exit code is this program's.
// page.js is the other half, which the game's tests call.

const path = require("node:path");
const { chromium } = require("playwright-core");

const [url, ...gameArguments] = process.argv.slice(2);
const { CHROMIUM, PROFILE, SCREENSHOTS, WINDOW } = process.env;
// Not `--headless`, whose audio driver warns at each sound on the web.
const ENGINE_ARGUMENTS = ["--fixed-fps", "60", ...(WINDOW ? [] : ["--display-driver", "headless"])];

// Without threads the engine never frees its own physics tasks, and says so as any game ends.
const ENGINE_LEAK = /Pages in use exist at exit in PagedAllocator: N16WorkerThreadPool5GroupE/;

// Brings another tab to the front, and returns once the browser has told the page that it is hidden.
async function hide(browser, page) {
  // Playwright has every page believe that it is in front, and only its own session can end that.
  const { delegate } = page._connection.toImpl(page);
  const session = delegate._mainFrameSession._client;
  await session.send("Emulation.setFocusEmulationEnabled", { enabled: false });
  await (await browser.newPage()).bringToFront();
  await page.waitForFunction(() => document.hidden, null, { polling: 20 });
}

// Opens the game in a new tab, and returns its exit code when it has ended.
async function play(browser, args, role) {
  const page = await browser.newPage();
  let end;
  const ended = new Promise((resolve) => (end = resolve));
  const fail = (reason) => {
    console.log(`ERROR: ${reason}`);
    end(1);
  };
  page.on("console", (message) => {
    const text = message.text();
    // The page catches an abort while the game starts.
    if (text.startsWith("Aborted(")) {
      fail(text);
    } else if (!ENGINE_LEAK.test(text)) {
      console.log(text);
    }
  });
  page.on("pageerror", (error) => fail(error.stack));
  page.on("crash", () => fail("the tab crashed"));
  await page.exposeFunction("endGame", (code) => end(code));
  await page.exposeFunction("playInNewTab", (args) => play(browser, args, "relaunch"));
  await page.exposeFunction("hidePage", () => hide(browser, page));
  await page.exposeFunction("saveScreenshot", async (name) => {
    await page.screenshot({ path: path.join(SCREENSHOTS, `${name}.png`), timeout: 120_000 });
  });
  const settings = JSON.stringify({ args, role, engine: ENGINE_ARGUMENTS, hasWindow: !!WINDOW });
  await page.goto(`${url}?${encodeURIComponent(settings)}`, { waitUntil: "commit" });
  const code = await ended;
  // As a player closes a tab: the page hears of it, and gets no further frame.
  await Promise.all([page.waitForEvent("close"), page.close({ runBeforeUnload: true })]);
  return code;
}

async function main() {
  const browser = await chromium.launchPersistentContext(PROFILE, {
    executablePath: CHROMIUM,
    viewport: { width: 960, height: 540 },
    // A test is over before optimised code would pay for its compilation. An unoptimised template
    // fills the usual stack with a few nested GDScript calls.
    args: ["--js-flags=--liftoff-only --stack-size=6000", "--enable-unsafe-swiftshader"],
  });
  browser.setDefaultTimeout(120_000);
  await browser.addInitScript({ path: path.join(__dirname, "page.js") });
  process.exitCode = await play(browser, gameArguments, "first");
  await browser.close();
}

main();
