// Stores a signed-in user's take in IndexedDB until the server has acknowledged it.
// Computers may be shared, so it is encrypted with a key that only that user's pages contain.
// A record is { account, until (expiry time in ms), iv, sealed (AES-GCM ciphertext) }.

const RETENTION_MS = 24 * 3600 * 1000;
const NEWLINE = 10;

/**
 * The element whose `dataset` has the account ID, encryption key and upload URL. Null if anonymous.
 */
const container = document.getElementById("pending-takes");

/** Resolves to whether the take was stored. Storage may be full or disabled. */
export async function savePendingTake(fields, file) {
  if (!container) return false;
  try {
    const iv = crypto.getRandomValues(new Uint8Array(12));
    const plaintext = await new Blob([JSON.stringify(fields), "\n", file]).arrayBuffer();
    const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, await importKey(), plaintext);
    const record = { account: fields.account, until: Date.now() + RETENTION_MS, iv, sealed };
    await runTransaction((store) => store.put(record, fields.id));
    return true;
  } catch {
    return false;
  }
}

export function deletePendingTake(id) {
  return runTransaction((store) => store.delete(id)).catch(() => {});
}

/** Deletes the expired takes of all users, and uploads the current user's takes, oldest first. */
export async function uploadPendingTakes() {
  const ownRecords = [];
  for (const id of await runTransaction((store) => store.getAllKeys()).catch(() => [])) {
    const record = await runTransaction((store) => store.get(id));
    if (record?.until < Date.now()) await deletePendingTake(id);
    else if (record && record.account === container?.dataset.account) ownRecords.push(record);
  }
  for (const record of ownRecords.sort((a, b) => a.until - b.until)) await uploadRecord(record);
}

async function uploadRecord({ iv, sealed }) {
  const { requiresReload, uploadWithRetry } = await import("./upload.js");
  const plaintext = new Uint8Array(await crypto.subtle.decrypt({ name: "AES-GCM", iv }, await importKey(), sealed));
  const separatorIndex = plaintext.indexOf(NEWLINE);
  const fields = JSON.parse(new TextDecoder().decode(plaintext.subarray(0, separatorIndex)));
  const file = new Blob([plaintext.subarray(separatorIndex + 1)]);
  const response = await uploadWithRetry(container.dataset, fields, file, (error) => showNotice("waiting", error));
  if (requiresReload(response)) return;
  await deletePendingTake(fields.id);
  showNotice(fields.assignment && response.handed_in === false ? "not_handed_in" : response.type, response);
}

function showNotice(name, { message = "" }) {
  const notice = container.querySelector("template").content.querySelector(`[data-notice=${name}]`).cloneNode(true);
  notice.querySelector("[data-message]")?.replaceChildren(message);
  container.querySelector("[role=status]").replaceChildren(notice);
}

function importKey() {
  const bytes = Uint8Array.from(container.dataset.key.match(/../g), (pair) => parseInt(pair, 16));
  return crypto.subtle.importKey("raw", bytes, "AES-GCM", false, ["encrypt", "decrypt"]);
}

/** Calls `action` with the object store. Resolves to its request's result after the commit. */
function runTransaction(action) {
  return new Promise((resolve, reject) => {
    const openRequest = indexedDB.open("hardop");
    openRequest.onupgradeneeded = () => openRequest.result.createObjectStore("takes");
    openRequest.onerror = () => reject(openRequest.error);
    openRequest.onsuccess = () => {
      const transaction = openRequest.result.transaction("takes", "readwrite");
      const request = action(transaction.objectStore("takes"));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
      openRequest.result.close();
    };
  });
}
