// The few facts that follow from the engine's replies.
import type { Measurement, State, Trace, Tree } from './protocol';
import { sum } from './text';

export const writtenBytes = (tree: Tree) => tree.log_bytes + tree.flush_bytes + tree.compaction_bytes;
export const writeAmplification = (tree: Tree) => writtenBytes(tree) / tree.user_bytes;
export const measuredRate = ({ on }: Measurement) => on.false_positives / (on.false_positives + on.filter_negatives);
/** The WAL in use. The engine leaves an old one lying if its header is damaged. */
export const logOf = ({ files, tree }: State) =>
  tree?.memtable_entries === 0 ? undefined : files.filter((file) => file.name.endsWith('.wal')).at(-1);
export const readsOf = (trace: Trace) => sum(trace.steps.map((step) => step.block_reads));
