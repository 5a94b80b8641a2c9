// The BiDi channels that `backend/bidi/preload.rs` passes to the main world.

/** Gives the driver a handle to this world's `eval`. */
declare function announceMainWorld(message: [string, (source: string) => unknown]): void;

/** Sends the JSON text of a `PageReport`, in order with the reports of causes. */
declare function sendPageReport(json: string): void;
