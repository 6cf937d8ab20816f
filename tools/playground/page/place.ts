// Where the user is, and what they have typed there. It is all text, and with the journal it makes up a link:
//
//   #view=labs&lab=snapshot&guess=2&store=new 16384 ...,put 0x6b 0x76,flush
import type { Model } from './model';

export type Place = Partial<Record<string, string>>;

export interface ViewProps {
  model: Model;
  place: Place;
  /** Changes some fields of the place. */
  go: (changes: Place) => void;
}

export const placeOf = (hash: string): Place => Object.fromEntries(new URLSearchParams(hash.replace(/^#/, '')));

export function linkTo(place: Place, journal: string[]): string {
  const fields = Object.entries<string | undefined>({ ...place, store: journal.join(',') });
  const query = new URLSearchParams(fields.filter((field): field is [string, string] => field[1] !== undefined));
  return `${location.href.replace(/#.*/, '')}#${query.toString()}`;
}

/** A whole number from a place, within bounds. */
export function numberIn(text: string | undefined, least: number, most: number, fallback: number): number {
  const number = Math.round(Number(text));
  return text && Number.isFinite(number) ? Math.min(Math.max(number, least), most) : fallback;
}
