// Copies user:// to the browser's storage as soon as this frame ends, and returns the copy's number.
// Godot's own copy waits for the next frame, which a hidden tab never gets, and does not tell its end.
(() => {
  if (typeof FS === "undefined" || !FS.syncfs) {
    return null;
  }
  const copies = (FS.checkpointCopies ??= { asked: 0, begun: 0, ended: 0, error: "" });
  // A copy that has not begun will take these writes too. So slow storage builds up no queue.
  if (copies.asked > copies.begun) {
    return copies.asked;
  }
  const number = ++copies.asked;
  const copy = async (tries) => {
    const error = await new Promise((done) => FS.syncfs(false, done)).catch((thrown) => thrown);
    // This is no refusal by the browser: the game has removed one of its files meanwhile.
    return error?.name === "ErrnoError" && tries > 1 ? copy(tries - 1) : error;
  };
  const describe = (error) => [error.name, error.message].filter(Boolean).join(": ") || "unknown error";
  copies.last = Promise.resolve(copies.last)
    .then(() => {
      copies.begun = number;
      return copy(100);
    })
    .then((error) => Object.assign(copies, { ended: number, error: error ? describe(error) : "" }));
  return number;
})();
