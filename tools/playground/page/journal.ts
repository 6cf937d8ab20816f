// A journal is the requests that changed the store, from its "new" on. The engine is deterministic, so replaying a
// journal gives the same tables again. That is how a link restores a store, and how Tune tries other settings on
// the same writes. A request that failed, as on damage, may have done part of its work, so it stays, with a mark.
import { sum, word } from './text';

export interface Settings {
  memtable: number;
  block: number;
  filter: string;
  bits: number;
  budget: string;
  merging: string;
  compression: string;
}

export const FAILS = ' fails';
export const MOST_WRITES = 1_000_000;
export const DEFAULTS: Settings = {
  memtable: 16384,
  block: 512,
  filter: 'bloom',
  bits: 10,
  budget: 'shared',
  merging: 'on',
  compression: 'none',
};

export function newStore(changes: Partial<Settings> = {}): string {
  const { memtable, block, filter, bits, budget, merging, compression } = { ...DEFAULTS, ...changes };
  return ['new', memtable, block, filter, bits, budget, merging, compression].join(' ');
}

export function settingsOf(journal: string[]): Settings {
  const [, memtable, block, filter = '', bits, budget = '', merging = '', compression = ''] = (
    journal[0] ?? newStore()
  ).split(' ');
  return { memtable: Number(memtable), block: Number(block), filter, bits: Number(bits), budget, merging, compression };
}

export const put = (key: string, value: string) => `put ${word(key)} ${word(value)}`;
export const remove = (key: string) => `delete ${word(key)}`;

export const FIRST_STORE = [
  newStore(),
  put('apple', 'red'),
  put('lime', 'green'),
  put('fig', 'purple'),
  'pour scattered 5200',
  put('lime', 'yellow'),
  remove('fig'),
  'pour scattered 540',
  put('kiwi', 'brown'),
];

/** Pours of one series that follow each other become one. */
export function appended(journal: string[], line: string): string[] {
  const [name, series, amount] = line.split(' ');
  const [lastName, lastSeries, lastAmount, lastFailed] = (journal.at(-1) ?? '').split(' ');
  if (name !== 'pour' || lastName !== name || lastSeries !== series || lastFailed || line.endsWith(FAILS))
    return [...journal, line];
  return [...journal.slice(0, -1), `pour ${series ?? ''} ${Number(lastAmount) + Number(amount)}`];
}

export const pouredIn = (journal: string[]) =>
  sum(journal.map((line) => Number(/^pour \w+ (\d+)/.exec(line)?.[1] ?? 0)));

/** Without crashes and damage, which name files that other settings would not make. */
export const writesOf = (journal: string[]) =>
  journal
    .filter((line) => !/^(new|crash|recover|flip|repair)\b/.test(line))
    .reduce<string[]>((writes, line) => appended(writes, line.replace(FAILS, '')), []);

const DATA = '0x[0-9a-f]*';
const LINKABLE_START =
  /^new (4096|16384|65536|262144|1048576) (64|512|4096) (bloom|ribbon|none) ([1-9]|1\d|2[0-4]) (shared|uniform) (on|off) (none|lz4)$/;
const LINKABLE_CHANGE = new RegExp(
  `^(put ${DATA} ${DATA}|delete ${DATA}|pour (scattered|ascending|overwrites|deletes) \\d{1,7}|flip ${DATA} \\d{1,9}` +
    '|crash \\d{1,6}|flush|compact|snapshot|release|recover|repair)( fails)?$',
);

/** Anyone can write a link, so it may hold only what the page's own controls can do. It never holds a user's file. */
export function isLinkable(journal: string[]): boolean {
  const [start = '', ...changes] = journal;
  return (
    LINKABLE_START.test(start) &&
    changes.every((line) => LINKABLE_CHANGE.test(line)) &&
    pouredIn(journal) <= MOST_WRITES
  );
}
