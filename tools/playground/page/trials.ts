// The settings that Tune has tried, with their figures. They are kept in the place, and so in links:
//
//   DIGEST;new 16384 ...:RUNS:WRITE_AMPLIFICATION:TABLE_BYTES:FILTER_BYTES:RATE:READS_PER_1000;...
//
// The digest is of the store's writes, since only trials of the same writes can be compared.
import { measuredRate, writeAmplification } from './figures';
import { isLinkable, writesOf } from './journal';
import type { Measurement } from './protocol';
import type { Store } from './store';
import { digest } from './text';

export interface Trial {
  /** The first line of its journal, which has the settings. */
  start: string;
  figures: number[];
}

const digestOf = (store: Store) => digest(writesOf(store.journal).join());

export function trialOf(
  { journal: [start = ''], state: { tree } }: Store,
  measurement: Measurement,
): Trial | undefined {
  const reads = (1000 * measurement.on.block_reads) / measurement.lookups;
  const rate = measuredRate(measurement);
  return (
    tree && {
      start,
      figures: [tree.runs.length, writeAmplification(tree), tree.table_bytes, tree.filter_bytes, rate, reads],
    }
  );
}

/** Settings that are tried again keep their row. */
export const withTrial = (trials: Trial[], trial?: Trial): Trial[] => [
  ...new Map([...trials, ...(trial ? [trial] : [])].map((each) => [each.start, each])).values(),
];

export const writeTrials = (trials: Trial[], store: Store) =>
  [digestOf(store), ...trials.map(({ start, figures }) => [start, ...figures].join(':'))].join(';');

/** Gives those of this store's writes, or counts those of other writes as dropped. */
export function readTrials(text: string | undefined, store: Store): { trials: Trial[]; dropped: number } {
  const [writes, ...rows] = (text ?? '').split(';');
  const trials = rows
    .map((row) => row.split(':'))
    .map(([start = '', ...figures]) => ({ start, figures: figures.map(Number) }))
    .filter(({ start }) => isLinkable([start]));
  return writes === digestOf(store) ? { trials, dropped: 0 } : { trials: [], dropped: trials.length };
}
