// The labs. None holds its answer: `check` is given a fresh engine that has run the lab's setup, does the experiment
// that the question describes, and reports what happened.
import type { Asker } from './engine';
import { newStore, put, remove } from './journal';
import { readsOf, writeAmplification } from './figures';
import type { Place } from './place';
import type { Tree } from './protocol';
import { count, counted, hexOf, percent, shown, sum, word } from './text';
import { versionsBetween } from './versions';

export interface Lab {
  id: string;
  title: string;
  /** What the student needs to know, given the tree that the setup leaves; the question; and how to try it. */
  premise: (tree: Tree) => string;
  question: string;
  trial: string;
  /** The part of the playground that is shown, and how it starts. */
  bench: 'write' | 'lookup' | 'tune' | 'bloom' | 'merge' | 'snapshot' | 'crash';
  place?: Place;
  /** More of how it starts, which a reset also restores. What the student has typed stays. */
  reset?: Place;
  /** What may follow the digits of a prediction.  */
  unit?: RegExp;
  setup: string[];
  /** How far off a prediction may be, as a share of the answer. */
  tolerance: number;
  check: (engine: Asker) => Promise<{ answer: number; why: string }>;
  source: string;
}

export async function treeOf(engine: Asker) {
  const { tree } = await engine.ask('state');
  if (!tree) throw new Error('the store is not open');
  return tree;
}

async function run(engine: Asker, ...lines: string[]): Promise<void> {
  for (const line of lines) await engine.send(line);
}

const SEEDS = Array.from({ length: 64 }, (_, i) => `seed-${i + 1}`);

export const LABS: Lab[] = [
  {
    id: 'flush',
    title: 'From memory to disk',
    premise: () =>
      'Writes gather in the memtable. A flush turns it into a sorted table, and keeps only the versions that someone could still read.',
    question:
      'The store is empty. You put the same key three times, put one other key, and flush. How many entries does the new table hold?',
    trial: 'Do it under “Put and delete”, and watch the WAL and the tree.',
    bench: 'write',
    setup: [newStore()],
    tolerance: 0,
    async check(engine) {
      await run(engine, put('peach', 'green'), put('peach', 'yellow'), put('peach', 'orange'), put('plum', 'blue'));
      const before = await treeOf(engine);
      await run(engine, 'flush');
      const { entries } = await treeOf(engine);
      return {
        answer: entries,
        why: `The memtable had ${before.memtable_entries} entries, since a write never changes an earlier one. The flush dropped the ${before.memtable_entries - entries} that a newer version hides.`,
      };
    },
    source: 'src/compaction/drop.h',
  },
  {
    id: 'bloom',
    title: 'A filter’s false positives',
    premise: () =>
      'This Bloom filter has 512 bits and 64 items. Each item sets one bit, and a stranger passes if its own bit happens to be set.',
    question:
      'Now give each item 6 probes in the same 512 bits. More bits are set, but a stranger must hit 6 of them. What percentage of strangers pass?',
    trial: 'Move “Probes per item”. Where is the rate lowest, and how full is the filter there?',
    bench: 'bloom',
    unit: /%$/,
    reset: { kind: 'classic', bits: '512', probes: '1', items: SEEDS.map((seed) => `+${seed}`).join('\n') },
    setup: [newStore()],
    tolerance: 0.5,
    async check(engine) {
      const withProbes = (probes: number) =>
        engine.ask('bloom', 'classic', 512, probes, '0x', ...SEEDS.flatMap((seed) => ['add', word(seed)]));
      const [one, six, many] = [await withProbes(1), await withProbes(6), await withProbes(16)];
      return {
        answer: (100 * six.fooled) / six.strangers,
        why: `With 6 probes ${percent(six.fill)} of the bits are set, and the rate is that share to the sixth power. One probe gave ${percent(one.fooled / one.strangers)}, and 16 give ${percent(many.fooled / many.strangers)}. The best number leaves about half of the bits set.`,
      };
    },
    source: 'src/bloom/classic.c',
  },
  {
    id: 'reads',
    title: 'The cost of “not here”',
    premise: (tree) =>
      `Merging is off, so ${count(tree.entries)} keys lie in ${tree.tables.length} tables of level 0. Each table spans nearly the whole alphabet, and has many blocks and an index.`,
    question: 'With filters off, how many blocks does a lookup of the absent key “melon” read?',
    trial: 'Switch “Use filters” off. Try a stored key too.',
    bench: 'lookup',
    place: { key: 'melon', filters: 'on', second: 'off' },
    setup: [newStore({ merging: 'off' }), 'pour scattered 1000', 'flush'],
    tolerance: 0,
    async check(engine) {
      const reads = async (how: string) => readsOf(await engine.ask('trace', word('melon'), how));
      return {
        answer: await reads('plain'),
        why: `Nothing ends the search for an absent key early, so it reads one block in each run whose range covers it. With filters it took ${counted(await reads('filters'), 'read')}.`,
      };
    },
    source: 'src/tree/lookup.c',
  },
  {
    id: 'budget',
    title: 'What a bit buys',
    premise: (tree) =>
      `This store’s filters are set to 4 bits per key. Over its ${tree.runs.length} runs, they are expected to waste about ${count(1000 * tree.predicted_rate)} reads on 1,000 absent keys.`,
    question: 'You double the memory, to 8 bits per key. How many times fewer reads are wasted?',
    trial: 'Set “Bits per key” to 8 and rebuild. Then try a ribbon filter, and a shared budget.',
    bench: 'tune',
    unit: /([×x]|times)$/,
    reset: { trials: undefined },
    setup: [newStore({ bits: 4, budget: 'uniform', memtable: 65536 }), 'pour scattered 9000'],
    tolerance: 0.3,
    async check(engine) {
      const before = await engine.ask('measure');
      await run(engine, newStore({ bits: 8, budget: 'uniform', memtable: 65536 }), 'pour scattered 9000');
      const after = await engine.ask('measure');
      return {
        answer: before.on.block_reads / after.on.block_reads,
        why: `On ${count(after.lookups)} absent keys, the reads fell from ${count(before.on.block_reads)} to ${count(after.on.block_reads)}. Each further bit divides the rate by the same factor, which is why the chart’s lines are nearly straight.`,
      };
    },
    source: 'src/filter/blocked.h',
  },
  {
    id: 'amplification',
    title: 'The price of merging',
    premise: () =>
      'Write amplification is the bytes written to disk for each byte that you gave. The WAL and the flush each write a key once, and every compaction that it meets writes it again.',
    question: 'You pour 10,000 scattered keys into this empty store. What is the write amplification?',
    trial: 'Step through a few compactions. Then reset the store and pour 10,000, first scattered and then in order.',
    bench: 'write',
    unit: /([×x]|times)$/,
    place: { series: 'scattered' },
    setup: [newStore()],
    tolerance: 0.25,
    async check(engine) {
      await run(engine, 'pour scattered 10000');
      const scattered = await treeOf(engine);
      await run(engine, newStore(), 'pour ascending 10000');
      return {
        answer: writeAmplification(scattered),
        why: `Scattered keys overlap all that is stored, so ${counted(scattered.compactions, 'compaction')} rewrote old tables again and again. Keys in order overlap nothing, and give ${writeAmplification(await treeOf(engine)).toFixed(1)}.`,
      };
    },
    source: 'src/compaction/levels.c',
  },
  {
    id: 'merge',
    title: 'The merging iterator',
    premise: () =>
      'The older table, #2, has apple, cherry, fig and lime. The newer, #4, has banana, a new lime and a tombstone for cherry. The memtable has a tombstone for apple, a new cherry and a tombstone for pear.',
    question: 'How many keys does a scan of the whole store give?',
    trial: 'Press “Next key” until the end, and see which entry wins each time.',
    bench: 'merge',
    place: { from: '' },
    reset: { moves: '1' },
    setup: [
      newStore({ merging: 'off' }),
      put('apple', 'red'),
      put('cherry', 'red'),
      put('fig', 'purple'),
      put('lime', 'green'),
      'flush',
      put('banana', 'yellow'),
      put('lime', 'yellow'),
      remove('cherry'),
      'flush',
      remove('apple'),
      put('cherry', 'black'),
      remove('pear'),
    ],
    tolerance: 0,
    async check(engine) {
      const { entries } = await engine.ask('scan', '0x', 100);
      const tree = await treeOf(engine);
      return {
        answer: entries.length,
        why: `Of ${tree.entries + tree.memtable_entries} entries, it gave ${entries.map((entry) => shown(entry.key_hex)).join(', ')}. For each key the newest entry wins, and if that is a tombstone the key is skipped.`,
      };
    },
    source: 'src/entry/merging_iterator.c',
  },
  {
    id: 'snapshot',
    title: 'A snapshot holds the past',
    premise: () =>
      'The key “lime” has been written twice. A snapshot sees the store as it was when the snapshot was taken.',
    question:
      'You take a snapshot, overwrite “lime” three times, and compact everything. How many versions of it are left?',
    trial: 'Do that below. Then release the snapshot, and compact again.',
    bench: 'snapshot',
    place: { held: 'lime' },
    setup: [newStore(), put('lime', 'green'), 'flush', put('lime', 'yellow')],
    tolerance: 0,
    async check(engine) {
      const versions = async () =>
        sum(
          (await versionsBetween(engine, await engine.ask('state'), hexOf('lime'), hexOf('lime'))).map(
            (source) => source.entries.length,
          ),
        );
      await run(engine, 'snapshot', put('lime', 'one'), put('lime', 'two'), put('lime', 'three'), 'compact');
      const answer = await versions();
      await run(engine, 'release', 'compact');
      return {
        answer,
        why: `Compaction keeps the newest version, and the newest that each snapshot can see. No reader can ask for the others. After the release, another compaction left ${await versions()}.`,
      };
    },
    source: 'src/tree/mvcc_iterator.h',
  },
  {
    id: 'crash',
    title: 'A power cut',
    premise: (tree) =>
      `The memtable and the WAL hold ${tree.memtable_entries} writes, and none was synced. In the WAL, each is a record of about ${count(tree.log_bytes / tree.memtable_entries)} bytes with its own checksum.`,
    question:
      'The power fails, and the last 100 bytes of the WAL never reach the disk. How many writes does recovery bring back?',
    trial: 'Cut the power, look at the end of the WAL, and recover.',
    bench: 'crash',
    place: { torn: '100' },
    setup: [newStore(), 'pour scattered 20'],
    tolerance: 0,
    async check(engine) {
      await run(engine, 'crash 100');
      const { recovered_writes, dropped_log_bytes } = await engine.ask('recover');
      return {
        answer: recovered_writes,
        why: `Recovery replays whole records, in order. It dropped the ${dropped_log_bytes} bytes that were left of a torn one, so no write is half done. A synced write would have been safe.`,
      };
    },
    source: 'src/wal/replay.h',
  },
  {
    id: 'second',
    title: 'A second opinion',
    premise: (tree) =>
      `This table’s filter has only 4 bits per key, so about ${count(10_000 * tree.predicted_rate)} of 10,000 absent keys fool it. On disk the table has a second filter, with another seed, whose rate is ${percent(tree.second_filter_rate)}.`,
    question:
      'The store loads the second filter, and asks it after each “maybe”. How many of the 10,000 keys fool both?',
    trial:
      'Find a false positive, and switch “Use second filters” on. Then try a stored key, and see “The second filter” below.',
    bench: 'lookup',
    place: { key: 'melon', filters: 'on', second: 'off' },
    setup: [newStore({ bits: 4, budget: 'uniform', memtable: 1048576 }), 'pour scattered 5000', 'compact'],
    tolerance: 0.5,
    async check(engine) {
      const { on, cached } = await engine.ask('measure');
      return {
        answer: cached.false_positives,
        why: `The first filter let ${count(on.false_positives)} through, and the second stopped ${count(cached.second_filter_negatives)} of those. The two err independently, so their rates multiply. It takes memory only once false positives have paid for loading it.`,
      };
    },
    source: 'src/table/second_filter.h',
  },
];

/** The place at the start of a lab. `bench` names the lab that the store belongs to. */
export const placeInLab = (lab: Lab): Place => ({
  view: 'labs',
  lab: lab.id,
  bench: lab.id,
  ...lab.place,
  ...lab.reset,
});
