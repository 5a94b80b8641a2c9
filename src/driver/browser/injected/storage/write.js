// Restores what read.js returned, in a document of the same origin.

async function writeStorage(
  /** @type {{ local: Record<string, string>, session: Record<string, string>, indexed_db?: any[] }} */ storage,
) {
  for (const [key, value] of Object.entries(storage.local)) localStorage.setItem(key, value);
  for (const [key, value] of Object.entries(storage.session)) sessionStorage.setItem(key, value);

  const decodeBytes = (/** @type {string} */ text) => Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)).buffer;
  /** @type {(value: any) => any} */
  const decodeValue = (value) => (Array.isArray(value) ? decoders[value[0]](value[1]) : value);
  /** @type {Record<string, (content: any) => unknown>} */
  const decoders = {
    Array: (items) => items.map(decodeValue),
    ArrayBuffer: decodeBytes,
    BigInt,
    Blob: ({ content, type }) => new Blob([decodeBytes(content)], { type }),
    Date: (time) => new Date(Number(time)),
    File: ({ content, name, ...options }) => new File([decodeBytes(content)], name, options),
    Map: (entries) => new Map(entries.map(decodeValue)),
    Number,
    Object: (/** @type {any[]} */ items) =>
      Object.fromEntries(items.flatMap((key, index) => (index % 2 ? [] : [[key, decodeValue(items[index + 1])]]))),
    RegExp: ([source, flags]) => new RegExp(source, flags),
    Set: (items) => new Set(items.map(decodeValue)),
    Undefined: () => undefined,
    View: ([type, content]) => Reflect.construct(Reflect.get(window, type), [decodeBytes(content)]),
  };

  /** @param {IDBDatabase} database @param {any[]} stores */
  function createStores(database, stores) {
    for (const { name, keyPath, autoIncrement, indexes } of stores) {
      if (database.objectStoreNames.contains(name)) continue;
      const store = database.createObjectStore(name, { keyPath, autoIncrement });
      for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
    }
  }

  for (const { name, version, stores } of storage.indexed_db ?? []) {
    /** @type {IDBDatabase} */
    const database = await new Promise((resolve, reject) => {
      const request = indexedDB.open(name, version);
      request.onupgradeneeded = () => createStores(request.result, stores);
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
      request.onblocked = () => reject(new Error(`another tab has the IndexedDB database "${name}" open`));
    });
    for (const { name, keyPath, records } of stores) {
      await new Promise((resolve, reject) => {
        const transaction = database.transaction(name, "readwrite");
        transaction.oncomplete = resolve;
        transaction.onabort = () => reject(transaction.error);
        const store = transaction.objectStore(name);
        for (const [key, value] of records) {
          store.put(decodeValue(value), keyPath === null ? decodeValue(key) : undefined);
        }
      });
    }
    database.close();
  }
}
