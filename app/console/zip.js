// Packs files into an uncompressed zip, since that is how the API takes a folder.

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = value & 1 ? 0xedb88320 ^ (value >>> 1) : value >>> 1;
  return value;
});

function crc32(bytes) {
  let crc = -1;
  for (let at = 0; at < bytes.length; at++) crc = CRC_TABLE[(crc ^ bytes[at]) & 255] ^ (crc >>> 8);
  return ~crc;
}

const u16 = (...values) => Uint8Array.from(values.flatMap((value) => [value, value >>> 8]));
const u32 = (...values) => u16(...values.flatMap((value) => [value, value >>> 16]));
const VERSION = 20, UTF8_NAMES = 0x800, FIRST_DAY = 0x21;

/** `entries` are {path, file}: fewer than 65,536, and under 4 GB together. */
export async function zip(entries) {
  const body = [], directory = [];
  let offset = 0;
  for (const { path, file } of entries) {
    const name = new TextEncoder().encode(path);
    const crc = crc32(new Uint8Array(await file.arrayBuffer()));
    const shared = [u16(VERSION, UTF8_NAMES, 0, 0, FIRST_DAY), u32(crc, file.size, file.size), u16(name.length, 0)];
    body.push(u32(0x04034b50), ...shared, name, file);
    directory.push(u32(0x02014b50), u16(VERSION), ...shared, u16(0, 0, 0), u32(0, offset), name);
    offset += 30 + name.length + file.size;
  }
  const index = new Blob(directory);
  const end = [u32(0x06054b50), u16(0, 0, entries.length, entries.length), u32(index.size, offset), u16(0)];
  return new Blob([...body, index, ...end]);
}
