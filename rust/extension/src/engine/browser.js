// Stores user:// in the browser. It is called with the saves' folder, and tells whether it is at work.
//
// Emscripten's own copy makes the stored folder equal to this tab's, which erases what another tab has
// saved. It also visits every stored file first, a frame for each, so that a reload can overtake it.
// This takes its place, for Godot's copies too: it writes only what this tab has changed.
((saveFolder) => {
  if (typeof FS === "undefined" || !FS.getMounts) {
    return false;
  }
  if (FS.checkpoints) {
    FS.checkpoints.saveFolder = saveFolder;
    return true;
  }
  const mount = FS.getMounts(FS.root.mount).find((each) => each.type.DB_STORE_NAME);
  if (!mount) {
    return false;
  }
  const IDBFS = mount.type;
  const copies = { saveFolder, asked: 0, begun: 0, ended: 0, error: "", refused: new Set() };
  FS.checkpoints = copies;

  // Emscripten's functions for local files call back at once.
  const resultOf = (work) => {
    let result;
    work((error, value) => {
      if (error) {
        throw error;
      }
      result = value;
    });
    return result;
  };
  const answerTo = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
  const localTimes = () => {
    const { entries } = resultOf((done) => IDBFS.getLocalSet(mount, done));
    return new Map(Object.entries(entries).map(([path, entry]) => [path, +entry.timestamp]));
  };
  const isSave = (path) => path.startsWith(`${copies.saveFolder}/`) && path.endsWith(".json");

  // The time of each file as this tab last read or stored it. What the game has written since the page
  // was opened may not be stored yet.
  let known = new Map(
    [...localTimes()].filter(([path, time]) => isSave(path) || time < performance.timeOrigin),
  );

  // The saves among `paths` that another tab has written since this one read them.
  const savedByOthers = async (store, paths) => {
    const saves = paths.filter(isSave);
    const stored = await Promise.all(saves.map((path) => answerTo(store.get(path))));
    return saves.filter((path, index) => stored[index] && +stored[index].timestamp !== known.get(path));
  };

  // A folder stays for as long as another tab's files are in it.
  const removeUnlessFilled = async (store, path) => {
    const below = IDBKeyRange.bound(`${path}/`, `${path}0`, false, true);
    if ((await answerTo(store.count(below))) === 0) {
      store.delete(path);
    }
  };

  const writeChanges = async (store, written, removed) => {
    const refused = await savedByOthers(store, [...written.keys(), ...removed]);
    const isAllowed = (path) => refused.every((save) => path !== save && path !== `${save}.bak`);
    for (const [path, entry] of written) {
      if (isAllowed(path)) {
        store.put(entry, path);
      }
    }
    for (const path of removed.filter(isAllowed)) {
      await removeUnlessFilled(store, path);
    }
    // Without this the browser commits only after one more frame.
    store.transaction.commit?.();
    return { refused, isAllowed };
  };

  const storeChanges = async () => {
    const database = await new Promise((resolve, reject) =>
      IDBFS.getDB(mount.mountpoint, (error, opened) => (error ? reject(error) : resolve(opened))),
    );
    const times = localTimes();
    const written = new Map();
    for (const [path, time] of times) {
      if (known.get(path) !== time) {
        written.set(path, resultOf((done) => IDBFS.loadLocalEntry(path, done)));
      }
    }
    // Files come before their folders.
    const removed = [...known.keys()].filter((path) => !times.has(path)).sort().reverse();
    if (written.size === 0 && removed.length === 0) {
      return;
    }

    const transaction = database.transaction([IDBFS.DB_STORE_NAME], "readwrite");
    const failure = new Promise((resolve) => {
      transaction.oncomplete = () => resolve(null);
      transaction.onabort = () => resolve(transaction.error ?? new Error("it was cancelled"));
    });
    let outcome;
    try {
      outcome = await writeChanges(transaction.objectStore(IDBFS.DB_STORE_NAME), written, removed);
    } catch (error) {
      if (!transaction.error) {
        transaction.abort();
      }
      throw error;
    }
    if (await failure) {
      throw await failure;
    }
    copies.refused = new Set(outcome.refused);
    for (const path of [...written.keys()].filter(outcome.isAllowed)) {
      known.set(path, times.get(path));
    }
    for (const path of removed.filter(outcome.isAllowed)) {
      known.delete(path);
    }
  };

  // One copy runs at a time, so that each finds `known` as the last has left it.
  let last = Promise.resolve();
  const inTurn = (work) => (last = last.then(work).then(() => null, (error) => error));

  const syncAll = IDBFS.syncfs;
  const readAll = async () => {
    await new Promise((resolve, reject) =>
      syncAll(mount, true, (error) => (error ? reject(error) : resolve())),
    );
    known = localTimes();
  };
  IDBFS.syncfs = (target, isRead, done) => {
    if (target === mount) {
      inTurn(isRead ? readAll : storeChanges).then(done);
    } else {
      syncAll(target, isRead, done);
    }
  };

  // Begins a copy as soon as this frame ends, and returns its number. Godot's own waits for the next
  // frame, which a hidden tab never gets, and does not tell its end.
  copies.start = () => {
    // A copy that has not begun will take these writes too. So slow storage builds up no queue.
    if (copies.asked === copies.begun) {
      const number = ++copies.asked;
      inTurn(() => {
        copies.begun = number;
        return storeChanges();
      }).then((error) => {
        const words = error ? [error.name, error.message].filter(Boolean) : [];
        copies.error = error ? words.join(": ") || "unknown error" : "";
        copies.ended = number;
      });
    }
    return copies.asked;
  };
  return true;
})
