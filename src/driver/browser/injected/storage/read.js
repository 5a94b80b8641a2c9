// Returns the web storage and the IndexedDB databases of the document's origin, in the format of a saved state.
// A value that JSON cannot represent is a `[type, content]` pair, which write.js decodes.

async function readStorage() {
  /** The file is read whole, so a larger database, which is a cache, is left out. */
  const MAX_DATABASE_CHARS = 16 << 20;
  const storage = {
    local: { ...localStorage },
    session: { ...sessionStorage },
    indexed_db: /** @type {object[]} */ ([]),
    /** The descriptions of what was left out. */
    omissions: /** @type {string[]} */ ([]),
  };

  /** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
  const waitForRequest = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });

  /** @param {any} value @param {unknown[]} ancestors @returns {Promise<unknown>} */
  async function encodeValue(value, ancestors) {
    const type = Object.prototype.toString.call(value).slice("[object ".length, -1);
    if (ancestors.includes(value)) throw new Error("a cycle");
    const encodeItems = (/** @type {Iterable<unknown>} */ items) =>
      Promise.all([...items].map((item) => encodeValue(item, [...ancestors, value])));
    const encodeBytes = (/** @type {Uint8Array} */ bytes) =>
      btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
    if (ArrayBuffer.isView(value)) {
      return ["View", [type, encodeBytes(new Uint8Array(value.buffer, value.byteOffset, value.byteLength))]];
    }
    if (value instanceof Blob) {
      const { name, lastModified } = /** @type {File} */ (value);
      const content = encodeBytes(new Uint8Array(await value.arrayBuffer()));
      return [type, { content, name, lastModified, type: value.type }];
    }
    if (["Null", "Boolean", "String"].includes(type)) return value;
    if (["Number", "BigInt", "Undefined"].includes(type)) return [type, String(value)];
    if (["Array", "Set", "Map"].includes(type)) return [type, await encodeItems(value)];
    if (type === "Object") return [type, await encodeItems(Object.entries(value).flat())];
    if (type === "Date") return [type, String(value.getTime())];
    if (type === "RegExp") return [type, [value.source, value.flags]];
    if (type === "ArrayBuffer") return [type, encodeBytes(new Uint8Array(value))];
    throw new Error(`a ${type}`);
  }

  /** @param {IDBDatabase} database @param {string} name */
  async function readStore(database, name) {
    const store = database.transaction(name).objectStore(name);
    const indexes = [...store.indexNames].map((indexName) => {
      const { name, keyPath, unique, multiEntry } = store.index(indexName);
      return { name, keyPath, unique, multiEntry };
    });
    const [keys, values] = await Promise.all([waitForRequest(store.getAllKeys()), waitForRequest(store.getAll())]);
    const records = [];
    for (const [index, key] of keys.entries()) {
      try {
        records.push([await encodeValue(key, []), await encodeValue(values[index], [])]);
      } catch (error) {
        const reason = /** @type {Error} */ (error).message;
        storage.omissions.push(`a record of the IndexedDB store "${name}", which contains ${reason}`);
      }
    }
    return { name, keyPath: store.keyPath, autoIncrement: store.autoIncrement, indexes, records };
  }

  for (const { name = "" } of await indexedDB.databases()) {
    const database = await waitForRequest(indexedDB.open(name));
    const stores = await Promise.all([...database.objectStoreNames].map((name) => readStore(database, name)));
    database.close();
    if (JSON.stringify(stores).length > MAX_DATABASE_CHARS) {
      storage.omissions.push(`the IndexedDB database "${name}", which exceeds 16 MiB`);
    } else storage.indexed_db.push({ name, version: database.version, stores });
  }
  return storage;
}
