// What the views say of a store with a flipped byte.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { newStore, put } from '../../../tools/playground/page/journal';
import { tableName, textOf, word } from '../../../tools/playground/page/text';
import { lesson, linkWith } from './harness';

void test(
  'with a damaged WAL or manifest, the open store gives its own answers and the damage is named',
  lesson(async (student, native) => {
    const journal = [newStore(), put('lime', 'green'), 'flush', put('lime', 'yellow'), put('plum', 'blue')];
    await native.run(...journal);
    const log = (await native.ask('state')).files.find(({ name }) => name.endsWith('.wal'))?.name ?? '';
    for (const [file, part] of [
      [log, 'record'],
      [log, 'label'],
      ['MANIFEST', 'manifest'],
    ] as const) {
      await student.visit(linkWith(journal, { view: 'break', key: 'lime' }));
      await student.set('File', file);
      await student.set('Part', part);
      await student.press('Flip a byte', 'Look up');
      await student.sees('lime is yellow', `${file} is damaged at byte`, '3 entries gave 2 keys');
      await student.press('Your own keys');
      await student.download(`${native.folder}/${part}`);
      assert.match(native.command('scan', `${part}/playground.db`), /lime\s+yellow\nplum\s+blue/);

      // Each flush writes a new manifest, and ends the WAL.
      await student.press('Write', 'Flush', 'Put', 'Flush', 'Put', 'Flush');
      assert.equal(await student.tile('live keys'), '3');
      await student.sees('There is no WAL');
      await student.seesNo('MANIFEST is damaged');
    }

    await student.visit(linkWith(journal, { view: 'break', file: log }));
    await student.press('Flip a byte', 'Kill the process', 'Recover');
    await student.sees('stopped at a damaged record', 'A read now sees green');
  }),
);

void test(
  'a key whose path avoids a damaged block gives its value',
  lesson(async (student, native) => {
    // Without filters, a lookup of "apple" would read the newer table's only block.
    const journal = [newStore(), put('apple', 'red'), 'flush', put('a', 'first'), put('z', 'last'), 'flush'];
    await native.run(...journal);
    const file = word(tableName((await native.tree()).tables[0]?.number ?? 0));
    const { parts } = await native.ask('layout', file);
    for (const { kind, offset, size, first_key_hex } of parts.sort((a, b) => a.kind.localeCompare(b.kind))) {
      if (['filter', 'properties', 'footer'].includes(kind)) continue; // Any lookup in the table's range needs these.
      await student.visit(linkWith([...journal, `flip ${file} ${offset + (size >> 1)}`], { view: 'lookup' }));
      await student.sees('apple is red', 'is damaged at byte');
      await student.page.getByLabel('Use second filters').check();
      await student.settle();
      await student.sees('apple is red');
      if (kind !== 'data') continue;
      await student.set('Key', textOf(first_key_hex ?? ''));
      assert.match(await student.text('[aria-label="Follow a key"]'), /bad checksum/);
    }
  }),
);
