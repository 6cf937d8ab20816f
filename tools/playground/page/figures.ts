// The few figures that are sums or ratios of the engine's counts.
import type { Measurement, Trace, Tree } from './protocol';
import { sum } from './text';

export const writtenBytes = (tree: Tree) => tree.log_bytes + tree.flush_bytes + tree.compaction_bytes;
export const writeAmplification = (tree: Tree) => writtenBytes(tree) / tree.user_bytes;
export const measuredRate = ({ on }: Measurement) => on.false_positives / (on.false_positives + on.filter_negatives);
export const readsOf = (trace: Trace) => sum(trace.steps.map((step) => step.block_reads));
