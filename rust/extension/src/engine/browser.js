// Copies user:// to the browser's storage as soon as this frame ends, and returns the copy's number.
// Godot's own copy waits for the next frame, which a hidden tab never gets, and does not tell its end.
(() => {
  if (typeof FS === "undefined" || !FS.syncfs) {
    return null;
  }
  const copies = (FS.checkpointCopies ??= { asked: 0, ended: 0, error: "", last: Promise.resolve() });
  const number = ++copies.asked;
  const copy = () => new Promise((done) => FS.syncfs(false, done)).catch((error) => error);
  const describe = (error) => (error ? [error.name, error.message].filter(Boolean).join(": ") || "?" : "");
  copies.last = copies.last
    .then(copy)
    // A copy also fails if the game removes any of its files meanwhile.
    .then((error) => error && copy())
    .then((error) => Object.assign(copies, { ended: number, error: describe(error) }));
  return number;
})();
