// The versions of some keys, wherever they lie: read from the WAL and from each run's tables.
import type { Asker } from './engine';
import { logOf } from './figures';
import type { Entry, Hex, State } from './protocol';
import { tableName, word } from './text';

export interface Source {
  name: string;
  entries: Entry[];
}

/** Newest source first. Both bounds are inclusive. */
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
  const log = logOf(state);
  const memtable = { name: 'memtable', files: log ? [log.name] : [] };
  return Promise.all(
    [memtable, ...runs].map(async ({ name, files }) => {
      const results = await Promise.all(files.map((file) => engine.ask('versions', word(file), ...bounds)));
      const entries = results.flatMap((result) => result.entries);
      return { name, entries: entries.sort((a, b) => (b.sequence ?? 0) - (a.sequence ?? 0)) };
    }),
  );
}
