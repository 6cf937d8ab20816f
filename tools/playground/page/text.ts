// Keys, numbers and sizes as text.
import type { Hex } from './protocol';

export function hexOf(text: string): Hex {
  return Array.from(new TextEncoder().encode(text), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** Text as one word of a request. */
export const word = (text: string) => `0x${hexOf(text)}`;

export function bytesOf(hex: Hex): Uint8Array {
  return Uint8Array.from({ length: hex.length / 2 }, (_, i) => parseInt(hex.slice(2 * i, 2 * i + 2), 16));
}

export const textOf = (hex: Hex) => new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytesOf(hex));

/** A key or value for display: cut short, and with escapes for what is invisible or would reorder the line. */
export function shown(hex: Hex, longest = 40): string {
  if (hex === '') return '""';
  const characters = Array.from(textOf(hex.slice(0, 8 * (longest + 1))));
  const text = characters.slice(0, longest).join('') + (characters.length > longest ? '…' : '');
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (mark) => `\\u{${(mark.codePointAt(0) ?? 0).toString(16)}}`);
}

export const count = (number: number) => Math.round(number).toLocaleString('en-US');
export const counted = (number: number, one: string, many = `${one}s`) =>
  `${count(number)} ${number === 1 ? one : many}`;
export const times = (ratio: number) => (Number.isFinite(ratio) ? `${ratio.toFixed(ratio < 10 ? 2 : 1)}×` : '–');
export const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
export const tableName = (number: number) => `${String(number).padStart(6, '0')}.sst`;
export const messageOf = (failure: unknown) =>
  (failure instanceof Error ? failure.message : String(failure)).replaceAll('playground.db/', '');
/** A few characters that change with the text. It is FNV-1a. */
export const digest = (text: string) =>
  (Array.from(text).reduce((hash, mark) => Math.imul(hash ^ mark.charCodeAt(0), 0x1000193), 0x811c9dc5) >>> 0).toString(
    36,
  );
export const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export function size(bytes: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  const scaled = bytes / 1024 ** power;
  return `${scaled.toFixed(scaled < 100 && !Number.isInteger(scaled) ? 1 : 0)}\u00a0${units[power] ?? ''}`;
}

export function percent(rate: number): string {
  if (!Number.isFinite(rate)) return '–';
  if (rate === 0 || rate === 1) return `${100 * rate}%`;
  if (rate < 1e-6) return '<0.0001%';
  if (rate >= 0.9995) return '>99.9%';
  return `${rate >= 0.01 ? (100 * rate).toFixed(1) : (100 * rate).toPrecision(2)}%`;
}
