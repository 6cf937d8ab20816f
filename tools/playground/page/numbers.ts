// Numbers as people type them. The command's reader reads them, and a refusal speaks in the field's own terms.
import type { Asker } from './engine';
import { count, word } from './text';

export interface NumberField {
  label: string;
  /** Whole numbers run from 1 to `most`. Without that, any number from 0 will do. */
  most?: number;
  /** What may follow the digits, such as "%". */
  unit?: RegExp;
}

export async function readNumber(engine: Asker, { label, most, unit }: NumberField, typed: string): Promise<number> {
  const text = (unit ? typed.trim().replace(unit, '') : typed).trim();
  const { whole, number = whole } = await engine.ask('number', word(text));
  if (most === undefined) {
    if (number === undefined)
      throw new Error(`${label} must be a number from 0 up, such as 12 or 0.5, with a point for decimals.`);
    return number;
  }
  if (!whole) throw new Error(`${label} must be a positive whole number, such as 250, 1,000 or 1k.`);
  if (whole > most) throw new Error(`${label} must be at most ${count(most)}.`);
  return whole;
}
