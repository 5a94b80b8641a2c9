// Verifies an upload, and drops files on an element that opens no file chooser.

/** The file input that last received files. @type {HTMLInputElement | undefined} */
let uploadInput;
let hasPageReadFiles = false;
/** Holds the files to drop, because only an input can get files from the driver. @type {HTMLInputElement | undefined} */
let dropInput;

addListener(window, "tdscript:files-read", () => {
  hasPageReadFiles = true;
});
addListener(
  window,
  "input",
  (event) => {
    const [target] = event.composedPath();
    if (!(target instanceof HTMLInputElement && target.files?.length)) return;
    uploadInput = target;
    hasPageReadFiles = false;
  },
  true,
);

/** Returns why the files that were just set had no effect, if so. */
async function findMissingUploadEffect() {
  const input = uploadInput;
  uploadInput = undefined;
  await waitForInputHandlers();
  const isDiscarded = input?.isConnected && !input.files?.length && !hasPageReadFiles && !getSentData().length;
  return isDiscarded ? "the page discarded the files without reading them" : undefined;
}

/** Returns whether the page canceled the event. @param {Entry} entry @param {string} type @param {DataTransfer} dataTransfer */
function dispatchDragEvent(entry, type, dataTransfer) {
  const { x: clientX, y: clientY } = getCenter(entry);
  const options = { bubbles: true, cancelable: true, composed: true, clientX, clientY, dataTransfer };
  return !getElement(entry).dispatchEvent(new DragEvent(type, options));
}

/** @param {Iterable<File>} files */
function createFileTransfer(files) {
  const dataTransfer = new DataTransfer();
  for (const file of files) dataTransfer.items.add(file);
  return dataTransfer;
}

/** Opens a file chooser for the files to drop, if the element `id` accepts a drop. Needs user activation. @param {number} id */
function openDropChooser(id) {
  const entry = findRenderedEntry(id);
  // A button that opens no chooser is broken, even inside a drop zone.
  if (!entry || getElement(entry).closest("a[href], button, input")) return false;
  const dataTransfer = createFileTransfer([new File([], "file")]);
  dispatchDragEvent(entry, "dragenter", dataTransfer);
  if (!dispatchDragEvent(entry, "dragover", dataTransfer)) {
    dispatchDragEvent(entry, "dragleave", dataTransfer);
    return false;
  }
  dropInput = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  dropInput.click();
  return true;
}

/** Drops the chosen files on the element `id`. Returns why that had no effect, if so. @param {number} id */
function dropFiles(id) {
  const entry = findRenderedEntry(id);
  sendCommand("begin");
  hasPageReadFiles = false;
  if (entry) dispatchDragEvent(entry, "drop", createFileTransfer(dropInput?.files ?? []));
  return hasPageReadFiles ? undefined : "it opened no file chooser, and the page ignored the files dropped on it";
}
