// A folder as a ustar archive: for each file a header of 512 bytes, and its contents padded to a multiple of that.
import type { NamedBytes } from './protocol';
import { sum } from './text';

const BLOCK = 512;

function header(path: string, size: number): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(BLOCK);
  const write = (offset: number, text: string) => bytes.set(new TextEncoder().encode(text), offset);
  const octal = (number: number, digits: number) => number.toString(8).padStart(digits, '0');
  write(0, path);
  write(100, octal(0o644, 7));
  write(108, octal(0, 7));
  write(116, octal(0, 7));
  write(124, octal(size, 11));
  write(136, octal(Math.floor(Date.now() / 1000), 11));
  write(148, '        0'); // The checksum counts its own field as spaces. The type follows: a plain file.
  write(257, 'ustar\u000000');
  write(148, `${octal(sum([...bytes]), 6)}\0`);
  return bytes;
}

export function tar(folder: string, files: NamedBytes[]): Blob {
  const parts = files.flatMap(({ name, bytes }) => [
    header(`${folder}/${name}`, bytes.length),
    bytes,
    new Uint8Array((BLOCK - (bytes.length % BLOCK)) % BLOCK),
  ]);
  return new Blob([...parts, new Uint8Array(2 * BLOCK)], { type: 'application/x-tar' });
}
