// Reports state that outlives the page and cannot be reset, so that the tab is not reused by another test.

const reportPersistentState = () => emitEvent("persistent-state");

for (const [owner, name] of [
  [globals.ServiceWorkerContainer?.prototype, "register"],
  [window, "fetchLater"],
  ...["moveBy", "moveTo", "resizeBy", "resizeTo"].map((name) => [window, name]),
  [Element.prototype, "requestFullscreen"],
]) {
  hookMethods(owner, [name], () => void reportPersistentState());
}
hookConstructor("SharedWorker", reportPersistentState);
