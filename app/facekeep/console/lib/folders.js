// The files in what was dropped or picked, however deep.

/** @import { Entry } from "../components/uploads.js" */

/** @param {File[]} files */
export const picked = (files) =>
  files.map((file) => ({ file, path: file.webkitRelativePath || file.name }));

/**
 * Must be called during the drop, after which the browser hides its items.
 * @param {DataTransfer} transfer
 * @returns {Promise<Entry[]>}
 */
export async function dropped({ items, files }) {
  const roots = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return roots.length ? (await Promise.all(roots.map(walk))).flat() : picked([...files]);
}

/**
 * @param {any} entry A file's or a folder's.
 * @returns {Promise<Entry[]>}
 */
async function walk(entry) {
  if (entry.isFile) {
    return [{ path: entry.fullPath.slice(1), file: await new Promise(entry.file.bind(entry)) }];
  }
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    const batch = await new Promise(reader.readEntries.bind(reader));
    if (!batch.length) return found.flat();
    for (const child of batch) found.push(await walk(child));
  }
}
