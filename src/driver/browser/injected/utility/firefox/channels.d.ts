// The BiDi channel that `backend/bidi/preload.rs` passes to the utility world.

/** Gives the driver the JSON text of a `DocumentInfo`, and a handle to this world's `eval`. */
declare function announceUtilityWorld(message: [string, (source: string) => unknown]): void;
