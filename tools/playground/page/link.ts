// A place and a journal as the part of an address after "#", and back:
//
//   #sum=1x2y3z&view=labs&lab=snapshot&guess-snapshot=2&store=new 16384 ...,put 0x6b 0x76,flush
//
// The sum comes first and covers the store, which comes last. So a link that was cut short anywhere is known as such.
import { FIRST_STORE, isLinkable } from './journal';
import { LABS, placeInLab } from './labs';
import { VIEW_IDS, type Place } from './place';
import { digest } from './text';

/** All that makes up the screen. */
export interface Scene {
  place: Place;
  journal: string[];
  /** If an event of the last change is on show: how many of them follow it. */
  eventsLeft?: number;
}

const sumOf = (store: string, lab?: string) => digest(`${lab ?? ''} ${store}`);

export function linkTo({ place, journal, eventsLeft }: Scene): string {
  const store = journal.join();
  const fields = Object.entries({ sum: sumOf(store, place.lab), ...place, step: eventsLeft?.toString(), store });
  return `#${new URLSearchParams(fields.filter((field): field is [string, string] => field[1] !== undefined)).toString()}`;
}

const CHECKS: Record<string, (value: string) => boolean> = {
  view: (value) => VIEW_IDS.some((id) => id === value),
  lab: (value) => LABS.some(({ id }) => id === value),
  file: (value) => /^(\d+\.(sst|wal)|MANIFEST)$/.test(value),
};

/** Gives what can be used of a link, and says what is wrong with the rest. It has no journal if the link has no store. */
export function readLink(
  hash: string,
  canLoad: (line: string) => boolean,
): Partial<Scene> & { place: Place; problem?: string } {
  const { sum, store, step, ...fields }: Place = Object.fromEntries(new URLSearchParams(hash.replace(/^#/, '')));
  const unknown = Object.keys(fields).filter(
    (name) => Object.hasOwn(CHECKS, name) && !CHECKS[name]?.(fields[name] ?? ''),
  );
  const place = Object.fromEntries(Object.entries(fields).filter(([name]) => !unknown.includes(name)));
  const refuse = (cause: string) => ({
    place: { view: place.view },
    problem: `${cause}, so its store was not restored.`,
  });
  const problem =
    unknown.length > 0 ? `This link names a ${unknown.join(' and a ')} that the page does not have.` : undefined;

  if (sum !== undefined ? sum !== sumOf(store ?? '', fields.lab) : /^#su?$/.test(hash))
    return refuse('This link has been cut short or changed');
  const lab = LABS.find(({ id }) => id === place.lab);
  const whole = lab && sum === undefined ? { ...placeInLab(lab), ...place } : place;
  if (store === undefined) return { place: whole, journal: hash.length > 1 ? lab?.setup : FIRST_STORE, problem };
  const journal = store.split(',');
  if (journal.some((line) => line.startsWith('load-file') && !canLoad(line)))
    return refuse('This address was made from a file, which the page does not keep');
  if (!isLinkable(journal.filter((line) => !line.startsWith('load-file')))) return refuse('This link cannot be read');
  return { place: whole, journal, eventsLeft: /^\d+$/.test(step ?? '') ? Number(step) : undefined, problem };
}
