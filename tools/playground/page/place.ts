// Where the user is, and all that they have typed or chosen, as named pieces of text. With the journal it makes up
// the page's address.
import type { Model } from './model';

export type Place = Partial<Record<string, string>>;

export interface ViewProps {
  model: Model;
  place: Place;
  /** Changes some fields of the place. */
  go: (changes: Place) => void;
}

export const VIEW_IDS = ['write', 'lookup', 'table', 'tune', 'break', 'bloom', 'keys', 'labs'] as const;

/** Clears the fields that name something in one store, and mean nothing in another. */
export const NEW_STORE: Place = {
  file: undefined,
  offset: undefined,
  flipped: undefined,
  hunt: undefined,
  draft: undefined,
};

/** The value of a slider or a counter, within its bounds. Numbers that people type go through numbers.ts. */
export function numberIn(text: string | undefined, least: number, most: number, fallback: number): number {
  const number = Math.round(Number(text));
  return text && Number.isFinite(number) ? Math.min(Math.max(number, least), most) : fallback;
}
