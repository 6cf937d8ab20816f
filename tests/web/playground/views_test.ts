// Each view, used as a student would, against the native engine's counts for the same operations.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { FIRST_STORE, newStore, put, remove, writesOf } from '../../../tools/playground/page/journal';
import type { State } from '../../../tools/playground/page/protocol';
import { count, counted, percent, shown, size, sum, tableName, times, word } from '../../../tools/playground/page/text';
import { lesson, mainJob, type Native, type Student } from './harness';

async function showsNativeTree(student: Student, native: Native, moment?: State): Promise<void> {
  const { tree, live_keys, files } = moment ?? (await native.ask('state'));
  assert.ok(tree);
  assert.equal(await student.tile('live keys'), count(live_keys ?? NaN));
  assert.equal(
    await student.tile('write amplification'),
    times((tree.log_bytes + tree.flush_bytes + tree.compaction_bytes) / tree.user_bytes),
  );
  assert.equal(await student.tile('read amplification'), counted(tree.runs.length, 'run'));
  assert.deepEqual(
    await student.page.locator('.tree .number').allTextContents(),
    tree.tables.map((table) => `#${table.number}`),
  );
  await student.sees(
    `${counted(tree.flushes, 'flush', 'flushes')} and ${counted(tree.compactions, 'compaction')}`,
    `${size(tree.table_bytes + sum(files.filter((file) => file.writes).map((file) => file.bytes)))} on disk`,
  );
}

mainJob('writes, steps and pours leave the tree that the native engine has', async (student, native) => {
  await native.run(...FIRST_STORE);
  await showsNativeTree(student, native);

  await student.press('Put', 'Delete');
  await native.run(put('peach', 'orange'), remove('peach'));
  assert.deepEqual(
    (await student.rows('The end of the WAL')).slice(-2).map((row) => row.slice(1)),
    [
      ['peach', 'orange'],
      ['peach', 'tombstone'],
    ],
  );

  // One press shows one event, with the tree as it was right after it.
  for (let compacted = false; !compacted; ) {
    for (const event of (await native.send('pour scattered 50000 step')).events) {
      await student.press('Step');
      assert.ok((await student.page.locator('.narration').innerText()).includes(event.reason));
      assert.deepEqual(
        await student.page.locator('.tree .number').allTextContents(),
        event.state?.tree?.tables.map((table) => `#${table.number}`),
      );
      assert.equal(await student.page.locator('.tree .made').count(), event.outputs.length);
      compacted ||= event.event === 'compaction';
    }
  }
  for (const series of ['overwrites', 'deletes', 'ascending']) {
    await student.set('Writes', series);
    await student.press('Pour 1,000');
    await native.run(`pour ${series} 1000`);
    await showsNativeTree(student, native);
  }

  await student.press('Empty the store');
  await student.button('Play').click();
  // The page presses Pause itself, since Play would not wait for a slow test.
  await student.page.waitForFunction(() => {
    const pause = [...document.querySelectorAll('button')].find((button) => button.textContent === 'Pause');
    const flushed = document.querySelector('.narration .flush') !== null;
    if (flushed) pause?.click();
    return flushed;
  });
  await student.settle();
  const paused = await student.tile('live keys');
  await native.run(newStore());
  // The page shows the tree as of the flush, which came before the last put.
  const { events } = await native.send(`pour ascending ${Number(paused) + 1} step`);
  assert.ok(events[0]?.state);
  await showsNativeTree(student, native, events[0].state);
});

mainJob('a lookup shows the native trace, and a false positive is real', async (student, native) => {
  await native.run(...FIRST_STORE);
  await student.press('Look up');
  await student.set('Key', 'melon');
  const { steps } = await native.ask('trace', word('melon'), 'filters');
  const positions = steps.flatMap((step) => step.probe?.positions ?? []);
  assert.ok(positions.length > 0);
  assert.deepEqual(
    (await student.page.locator('.path .chip').allTextContents()).map((text) => Number(text.split(' ')[0])),
    positions,
  );
  await student.page.getByLabel('Use filters').uncheck();
  await student.settle();
  const reads = sum((await native.ask('trace', word('melon'), 'plain')).steps.map((step) => step.block_reads));
  assert.ok(reads > 1);
  await student.sees(`melon is absent. That took ${reads} block reads; with filters, 0.`);

  const { on, off } = await native.ask('measure');
  await student.sees(`filters off ${count(off.block_reads)} filters on ${count(on.block_reads)} `);
  await student.press('Find a false positive');
  const key = shown((await native.ask('false-positive', 0)).key_hex ?? '');
  await student.sees(`${key} is absent. That took 1 block read`);
  assert.match(native.command('explain', 'playground.db', key), /a false positive/);

  await student.set('Key', 'lime');
  await student.sees('lime is yellow');
  await student.press('Open the block');
  assert.match(await student.page.locator('.marked').innerText(), /lime\s+yellow/);
});

mainJob('a table shows the parts, entries and filter of the native file', async (student, native) => {
  await student.press('Put');
  await student.set('Key', 'apple');
  await student.press('Delete', 'Flush', /^0+\d+\.sst/);
  await native.run(...FIRST_STORE, put('peach', 'orange'), remove('apple'), 'flush');
  const { entries } = await native.ask('block', word(tableName((await native.tree()).tables[0]?.number ?? 0)), 32);
  assert.equal(entries[0]?.kind, 'delete');
  assert.deepEqual(
    await student.rows('Entries'),
    entries.map((entry) => [
      `#${entry.sequence ?? 0}`,
      shown(entry.key_hex),
      entry.value_hex ? shown(entry.value_hex) : 'tombstone',
    ]),
  );

  await student.press('Write', 'Start over', 'Open a table');
  await native.run(...FIRST_STORE);
  const file = tableName((await native.tree()).tables.at(-1)?.number ?? 0);
  await student.set('File', file);
  const { parts } = JSON.parse(native.command('inspect', `playground.db/${file}`, '--json')) as {
    parts: { kind: string; offset: number; entries?: number; set_bits?: number; bits?: number }[];
  };
  assert.equal(await student.page.locator('.bytes button').count(), parts.length);
  await student.press('Next part');
  await student.sees(`Data block at byte ${count(parts[2]?.offset ?? 0)}`);
  assert.equal((await student.rows('Entries')).length, parts[2]?.entries);
  const { bits = 0, set_bits = 0 } = parts.find((part) => part.kind === 'filter') ?? {};
  await student.sees(`${count(bits)} bits, ${percent(set_bits / bits)} of them set`);
});

mainJob('each setting rebuilds the store that the native engine builds', async (student, native) => {
  await student.press('Tune');
  let settings = {};
  for (const [label, change] of [
    ['Bits per key', { bits: 4 }],
    ['Filter', { filter: 'ribbon' }],
    ['Budget', { budget: 'uniform' }],
    ['Memtable', { memtable: 65536 }],
    ['Merging', { merging: 'off' }],
    ['Compression', { compression: 'lz4' }],
  ] as const) {
    await student.set(label, String(Object.values(change)[0]));
    await student.press('Rebuild with these');
    await native.run(newStore((settings = { ...settings, ...change })), ...writesOf(FIRST_STORE));
    const [{ on, lookups }, tree] = [await native.ask('measure'), await native.tree()];
    assert.equal(await student.tile('reads per 1,000 absent keys'), count((1000 * on.block_reads) / lookups), label);
    assert.equal(await student.tile('of filters in memory'), size(tree.filter_bytes), label);
    assert.deepEqual(
      (await student.rows("Each run's filter")).map((row) => row[3]),
      tree.runs.map((run) => percent(run.predicted_rate)),
    );
  }
  assert.equal((await student.rows('Trials')).length, 7);
  const dots = (await native.ask('what-if')).choices.filter((choice) => choice.false_positives > 0);
  assert.deepEqual(
    await student.page.locator('.chart title').allTextContents(),
    dots.map(
      (dot) =>
        `${dot.filter} at ${dot.asked_bits} bits: ${percent(dot.observed_rate)} measured, ${percent(dot.predicted_rate)} predicted`,
    ),
  );
});

mainJob('crashes, damage and snapshots end as they do natively', async (student, native) => {
  await native.run(...FIRST_STORE);
  const { memtable_entries } = await native.tree();
  await student.press('Break it', 'Kill the process', 'Write');
  await student.sees('The store has crashed');
  await student.press('Break it', 'Recover');
  await student.sees(`replayed ${memtable_entries} writes from the WAL.`);
  await student.press('Write 20 keys', 'Cut the power');
  await student.sees('torn tail');
  await student.press('Recover');
  await native.run('crash 0', 'recover', 'pour scattered 20', 'crash 100');
  const recovery = await native.ask('recover');
  await student.sees(
    `replayed ${recovery.recovered_writes} writes from the WAL, and dropped a torn tail of ${recovery.dropped_log_bytes} bytes`,
  );

  await student.press('Take a snapshot', 'Overwrite it', 'Overwrite it', 'Compact all');
  const { sequence } = await native.tree();
  await native.run(
    'snapshot',
    put('lime', `version ${sequence + 1}`),
    put('lime', `version ${sequence + 2}`),
    'compact',
  );
  assert.deepEqual(
    (await student.rows('Versions')).map((row) => [row[1], row[3]]),
    [
      [`version ${sequence + 2}`, 'now'],
      ['yellow', 'snapshot'],
    ],
  );
  await student.press('Release the snapshot', 'Compact all');
  await native.run('release', 'compact');
  assert.equal((await student.rows('Versions')).length, 1);

  const file = word(tableName((await native.tree()).tables[0]?.number ?? 0));
  const { offset = 0, size: length = 0 } = (await native.ask('layout', file)).parts[1] ?? {};
  await native.run(`flip ${file} ${offset + Math.floor(length / 2)}`);
  await student.press('Flip a byte', 'Verify');
  await student.sees('bad checksum', ...(await native.ask('verify')).findings.map((finding) => finding.message));
  await student.press('Repair');
  await student.sees('At risk', ...(await native.ask('repair')).findings.map((finding) => finding.message));
  await student.press('Verify');
  await student.sees('nothing is wrong');
  await student.press('Write');
  await showsNativeTree(student, native);
});

mainJob('a Bloom filter alone has the native bits, and the calculator the native figures', async (student, native) => {
  await student.press('Bloom filter', 'Clear');
  await student.set('Kind', 'counting');
  await student.sees('plum: no.');
  await student.press('Add', 'Add');
  await student.set('Item', 'pear');
  await student.press('Add');
  const filter = await native.ask(
    'bloom',
    'counting',
    128,
    3,
    word('pear'),
    ...['plum', 'plum', 'pear'].flatMap((item) => ['add', word(item)]),
  );
  await student.sees(
    'pear: maybe.',
    ...filter.positions.map((position) => `bit ${position} is set`),
    `${filter.fooled} of 10,000`,
  );
  assert.deepEqual(
    (await student.page.locator('.bits text').allTextContents()).map(Number),
    filter.cells.filter(Boolean),
  );
  await student.press('Remove');
  await student.sees('pear: no.');
  await student.press('Add 10 more', 'Find a false positive');
  await student.sees('a false positive.');

  await student.set('Rate (p), in %', '0.1');
  const { bits, probes } = await native.ask('solve', 1_000_000, 0, 0, 0.001);
  await student.sees(`${count(bits)} bits with ${probes} probes`);
  await student.set('Items (n)', 'many');
  await student.sees('Items (n) must be a positive whole number');
});

mainJob('a CSV is read as the command reads it, and the command opens the download', async (student, native) => {
  const rows = Array.from({ length: 12_000 }, (_, i) => `"Öl ${(i * 7919) % 12_007}, fein";${i}`);
  const csv = `${native.folder}/my words.csv`;
  writeFileSync(csv, `\ufeffname;number\r\n${rows.join('\r\n')}\r\n`);
  await student.press('Your own keys');
  await student.choose(csv);
  await native.run(newStore({ memtable: 262144, block: 4096, compression: 'lz4' }), `load-file ${word(csv)}`);
  const { on, off } = await native.ask('measure');
  await student.sees(
    'Stored 12,000 rows',
    `filters off ${count(off.block_reads)} filters on ${count(on.block_reads)} `,
  );

  // A file that is refused leaves the store as it was.
  const refused = async (name: string, buffer: Buffer, words: string) => {
    await student.choose([name, buffer]);
    await student.sees(words, `filters off ${count(off.block_reads)}`);
  };
  await refused('open.csv', Buffer.from('a,b\n1,2\n"3,4\n'), 'not loaded: open.csv');
  await refused('empty.txt', Buffer.alloc(0), 'has no keys');
  await refused('words.gz', execFileSync('gzip', { input: 'apple\n' }), 'unpack it first');
  writeFileSync(`${native.folder}/large.txt`, Buffer.alloc(17 << 20));
  await student.choose(`${native.folder}/large.txt`);
  await student.sees('the page takes up to 16 MiB');
  await student.press('Copy link');
  await student.sees('it has no link');

  await student.download(`${native.folder}/got`);
  native.command('verify', 'got/playground.db');
  native.command('load', 'loaded.db', csv);
  assert.equal(native.command('scan', 'got/playground.db'), native.command('scan', 'loaded.db'));

  await student.set('Key column', '2');
  await student.sees('Key: column 2');
});

void test(
  '200,000 keys go in while the page still answers, and every view works on them',
  lesson(async (student, native) => {
    await student.press('Empty the store');
    const nativeRun = native.run(newStore(), 'pour scattered 200000');
    await student.button('Pour 200,000').click();
    await student.button('Stop').waitFor();
    await student.button('Bloom filter').click();
    await student.page.getByRole('heading', { name: 'The calculator' }).waitFor();
    assert.ok(await student.button('Stop').isVisible(), 'the view changed only after the pour');
    await student.press('Write');
    await nativeRun;
    assert.equal(await student.tile('live keys'), '200,000');
    await showsNativeTree(student, native);

    const { on, off } = await native.ask('measure');
    for (const view of ['Write', 'Look up', 'Open a table', 'Tune', 'Break it']) {
      await student.press(view);
      if (view === 'Look up')
        await student.sees(`filters off ${count(off.block_reads)} filters on ${count(on.block_reads)} `);
      assert.equal(await student.page.getByRole('alert').count(), 0, view);
      assert.ok((await student.page.locator('body *').count()) < 3000, `${view} draws too much`);
    }
  }),
);
