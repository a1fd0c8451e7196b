// What driver.js puts into each page before the game starts. Tests call `driver` through
// JavaScriptBridge.

if (location.search) {
  const settings = JSON.parse(decodeURIComponent(location.search.slice(1)));

  // With no window, frames follow each other as fast as they can. They can also be held back.
  let waiting = [];
  let holds = 0;
  const channel = new MessageChannel();
  const nextScreenFrame = requestAnimationFrame.bind(window);
  const runFrame = () => {
    if (holds === 0) {
      const due = waiting;
      waiting = [];
      due.forEach((callback) => callback(performance.now()));
    }
  };
  channel.port1.onmessage = runFrame;
  const schedule = () =>
    settings.hasWindow ? nextScreenFrame(runFrame) : channel.port2.postMessage(null);
  window.requestAnimationFrame = (callback) => {
    if (waiting.push(callback) === 1) {
      schedule();
    }
  };
  const holdFramesDuring = async (work) => {
    holds += 1;
    await work();
    holds -= 1;
    schedule();
  };

  // The engine throws and never exits if a game ends before its audio code has loaded.
  const addModule = Worklet.prototype.addModule;
  Worklet.prototype.addModule = function (...source) {
    const loading = addModule.apply(this, source);
    holdFramesDuring(() => Promise.allSettled([loading]));
    return loading;
  };

  // Emscripten's file system and Godot's, once the game has handed them over.
  let files = null;
  let godotFiles = null;
  const copyFiles = async (direction) => {
    while (godotFiles._syncing || files.syncFSRequests > 0) {
      await new Promise((resolve) => setTimeout(resolve, 5));
    }
    await new Promise((resolve) => files.syncfs(direction === "from the browser", resolve));
  };

  // An argument can ask for a browser that is broken from the start.
  if (settings.args.includes("without IndexedDB")) {
    indexedDB.open = () => {
      throw new DOMException("Site data is blocked", "SecurityError");
    };
  }

  const put = IDBObjectStore.prototype.put;
  IDBObjectStore.prototype.put = function (...entry) {
    if (driver.isStorageFull) {
      throw new DOMException("The quota has been exceeded", "QuotaExceededError");
    }
    return put.apply(this, entry);
  };

  // Godot takes any display server for the web's when the canvas changes size, and reads past the
  // end of the headless one.
  const canvas = Object.assign(document.createElement("canvas"), { width: 0, height: 0 });

  window.driver = {
    config: {
      ...(settings.hasWindow ? {} : { canvas, canvasResizePolicy: 0 }),
      args: [...settings.engine, ...settings.args.map(String)],
      async onExit(code) {
        // A process that has ended has left its files on the disk.
        if (files) {
          await copyFiles("to the browser");
        }
        endGame(code);
      },
    },
    exitCode: null,
    isStorageFull: false,

    // Makes res://generated a folder that can be written, and that a relaunch sees.
    attach(emscriptenFiles, godotFileSystem) {
      [files, godotFiles] = [emscriptenFiles, godotFileSystem];
      godotFiles.deinit = () => {};
      files.mkdirTree("/userfs/generated");
      files.symlink("/userfs/generated", "/generated");
      if (settings.role === "first") {
        const paths = files.readdir("/generated").map((name) => `/generated/${name}`);
        paths.filter((path) => files.isFile(files.stat(path).mode)).forEach((path) => files.unlink(path));
      }
    },

    relaunch(args) {
      holdFramesDuring(async () => {
        await copyFiles("to the browser");
        driver.exitCode = await playInNewTab(args);
        await copyFiles("from the browser");
      });
    },

    // The same, but this tab does not read what the other has stored.
    playBeside(args) {
      holdFramesDuring(async () => {
        await copyFiles("to the browser");
        driver.exitCode = await playInNewTab(args);
      });
    },

    // The page is hidden as by a change of tab, gets no further frame, and is closed a second later.
    async hideAndClose() {
      holds += 1;
      await hidePage();
      if (!document.hidden) {
        console.log("ERROR: the page was not hidden");
      }
      setTimeout(() => endGame(0), 1000);
    },

    screenshot(name) {
      holdFramesDuring(() => saveScreenshot(name));
    },

    // The tab gets no further frame, and is closed after this many milliseconds.
    closeTab(delay) {
      holds += 1;
      setTimeout(() => endGame(0), delay);
    },

    // Loads the page again, and gives the game other arguments.
    reload(args) {
      holds += 1;
      history.replaceState(null, "", `?${encodeURIComponent(JSON.stringify({ ...settings, args }))}`);
      location.reload();
    },
  };
}
