// What is on screen belongs to one moment of the store, and each button does what it says.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { newStore, put } from '../../../tools/playground/page/journal';
import { count, tableName } from '../../../tools/playground/page/text';
import { lesson, linkWith } from './harness';

void test(
  'a step shows the figures of one moment',
  lesson(async (student) => {
    await student.press('Empty the store');
    for (let steps = 0; steps < 6; steps++) {
      await student.press('Step');
      const keys = await student.tile('live keys');
      await student.sees(`after ${keys} writes`, 'memtable 0 entries', 'There is no WAL');
    }
  }),
);

void test(
  'a click opens that table, or says why it is gone',
  lesson(async (student) => {
    while (!(await student.text()).includes('more event')) await student.press('Step');
    const box = student.page.locator('.tree .made');
    const file = tableName(Number((await box.locator('.number').textContent())?.slice(1)));
    await box.click();
    await student.settle();
    assert.equal(await student.value('File'), file);
    await student.sees(`${file} is gone: a compaction (level 0 is full) merged it into`);
    await student.seesNo('Inside one part');
  }),
);

void test(
  'no view meets a missing file during a pour',
  lesson(async (student) => {
    await student.page.evaluate(() =>
      new MutationObserver(() => {
        for (const alert of document.querySelectorAll('[role=alert]')) console.error(alert.textContent);
      }).observe(document.body, { subtree: true, childList: true }),
    );
    await student.button('Pour 200,000').click();
    await student.button('Stop').waitFor();
    for (const view of ['Open a table', 'Break it', 'Look up', 'Open a table']) {
      await student.button(view).click();
      await student.page.locator('.bytes, .path').first().waitFor();
    }
    await student.settle();
    await student.sees('Inside one part');
  }),
);

void test(
  'the properties, the footer and the manifest show their contents',
  lesson(async (student, native) => {
    const journal = [newStore(), put('apple', 'red'), put('pear', 'green'), 'flush', put('fig', 'purple')];
    await native.run(...journal);
    const { files, tree } = await native.ask('state');
    await student.visit(linkWith(journal, { view: 'table' }));
    await student.press('properties');
    await student.sees('keys apple – pear', 'sequences #1 to #2');
    const [, at = ''] = /Properties at byte ([\d,]+),/.exec(await student.text()) ?? [];
    await student.press('footer');
    await student.sees(`properties at byte ${at}`);
    await student.set('File', 'MANIFEST');
    await student.sees(`${tableName(tree?.tables[0]?.number ?? 0)}, in L0 apple – pear`, 'memtable size 16384');
    await student.seesNo('An SSTable');
    await student.set('File', files.find(({ name }) => name.endsWith('.wal'))?.name ?? '');
    await student.seesNo('An SSTable');
  }),
);

void test(
  'the iterator shows every key that it gives, and the last one in view',
  lesson(async (student) => {
    const newer = Array.from({ length: 45 }, (_, i) => [put('a', String(i)), put('z', String(i)), 'flush']).flat();
    const journal = [newStore({ merging: 'off' }), 'pour scattered 100', 'flush', ...newer];
    await student.visit(linkWith(journal, { view: 'lookup', from: 'b', moves: '3' }));
    await student.sees('3 entries gave 3 keys');
    await student.visit(linkWith(journal, { view: 'lookup', from: '', moves: '30' }));
    await student.press('Next key');
    await student.sees('75 entries gave 31 keys');
    assert.equal((await student.rows("Each run's entries")).length, 31);
    assert.ok(await student.hasInView('.marked td:first-child'));
  }),
);

void test(
  'overwrites, Flush and Compact all do what they say, or say why not',
  lesson(async (student) => {
    await student.press('Empty the store');
    await student.set('Writes', 'ascending');
    await student.press('Pour 1,000');
    await student.set('Writes', 'overwrites');
    await student.press('Pour 1,000');
    await student.sees('1,000 live keys after 2,000 writes');
    await student.press('Compact all');
    assert.equal(await student.tile('read amplification'), '1 run');
    assert.match(await student.text('[aria-label="Put and delete"]'), /Compaction: .* became/);

    await student.press('Empty the store', 'Compact all');
    await student.sees('nothing to compact');
    await student.press('Flush');
    await student.sees('nothing to flush');
    await student.press('Delete', 'Flush');
    await student.sees('only tombstones were left');
    for (let flushes = 1; flushes <= 7; flushes++) {
      await student.seesNo('Compaction:');
      await student.press('Put', 'Flush');
    }
    await student.sees('Compaction: level 0 is full');
  }),
);

void test(
  'Stop ends the pour, and the one that waits behind it',
  lesson(async (student) => {
    await student.press('Empty the store');
    await student.stop(() =>
      student.button('Pour 200,000').evaluate((button: HTMLElement) => {
        button.click();
        button.click();
      }),
    );
    assert.ok(Number((await student.tile('live keys')).replace(/,/g, '')) < 200_000);
  }),
);

void test(
  'Tune gives a prediction with an interval, which holds the measured reads',
  lesson(async (student, native) => {
    await student.press('Tune');
    const tile = await student.text('[aria-label="reads per 1,000 absent keys"]');
    const [measured = NaN, , , predicted = NaN, , low = NaN, high = NaN] = (tile.match(/[\d.]+/g) ?? []).map(Number);
    assert.ok(low < predicted && predicted < high && low <= measured && measured <= high, tile);

    // The interval must be neither too narrow nor idly wide.
    const misses: number[] = [];
    for (const filter of ['bloom', 'ribbon'])
      for (const bits of [2, 4, 7, 10, 13])
        for (const memtable of [4096, 16384, 65536]) {
          await native.run(newStore({ filter, bits, memtable }), 'pour scattered 3000');
          const { on, predicted_reads, deviation } = await native.ask('measure');
          misses.push(Math.abs(on.block_reads - predicted_reads) / deviation);
        }
    assert.ok(misses.filter((miss) => miss > 1.96).length <= 3 && misses.some((miss) => miss > 1), misses.join());
  }),
);

void test(
  'a second filter stops a false positive of the first, as it does natively',
  lesson(async (student, native) => {
    const journal = [newStore({ bits: 4 }), 'pour scattered 3000', 'compact'];
    await native.run(...journal);
    const { on, cached } = await native.ask('measure');
    assert.ok(cached.false_positives < on.false_positives / 10);
    await student.visit(linkWith(journal, { view: 'lookup' }));
    await student.press('Find a false positive');
    await student.sees(`first alone ${count(on.false_positives)} with second ${count(cached.false_positives)} `);
    await student.page.getByLabel('Use second filters').check();
    await student.settle();
    await student.sees('second filter: no', '0 block reads; without second filters, 1.');
    const key = await student.value('Key');
    assert.match(native.command('explain', 'playground.db', key), /second filter of .*: no/);
  }),
);
