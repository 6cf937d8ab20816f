// The versions of some keys, wherever they lie: read from the WAL and from each run's tables.
import type { Asker } from './engine';
import type { Entry, Hex, State } from './protocol';
import { tableName, word } from './text';

const MOST_RUNS = 40;

export interface Source {
  name: string;
  entries: Entry[];
}

/** Newest source first. Both bounds are inclusive. Only the newest MOST_RUNS runs that overlap them are read. */
export async function versionsBetween(engine: Asker, state: State, from: Hex, to?: Hex): Promise<Source[]> {
  const bounds = to === undefined ? [`0x${from}`] : [`0x${from}`, `0x${to}`];
  const tables = (state.tree?.tables ?? []).filter(
    (table) => table.largest_hex >= from && (to === undefined || table.smallest_hex <= to),
  );
  const runs = (state.tree?.runs ?? [])
    .map((run, index) => ({
      name: run.name,
      files: tables.filter((table) => table.run === index).map((table) => tableName(table.number)),
    }))
    .filter((run) => run.files.length > 0);
  // The memtable holds what the WAL does.
  const memtable = {
    name: 'memtable',
    files: state.files.map((file) => file.name).filter((name) => name.endsWith('.wal')),
  };
  return Promise.all(
    [memtable, ...runs.slice(0, MOST_RUNS)].map(async ({ name, files }) => {
      const results = await Promise.all(files.map((file) => engine.ask('versions', word(file), ...bounds)));
      const entries = results.flatMap((result) => result.entries);
      return { name, entries: entries.sort((a, b) => (b.sequence ?? 0) - (a.sequence ?? 0)) };
    }),
  );
}
