// What the user types and drops in: it is read as they meant it, and it lasts.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { lesson, PAGE } from './harness';

void test(
  'a typed number is the one meant, or is refused in the terms of its field',
  lesson(async (student) => {
    await student.press('Bloom filter');
    await student.set('Rate (p), in %', '0,1');
    await student.sees('Rate (p), in % must be a number');
    for (const rate of ['1,000', '100', '0']) {
      await student.set('Rate (p), in %', rate);
      await student.sees('above 0% and below 100%');
    }
    await student.set('Rate (p), in %', '1 %');
    for (const [typed, meant] of [
      ['1M', '1,000,000'],
      ['1,000', '1,000'],
      [' 2.5k', '2,500'],
    ] as const) {
      await student.set('Items (n)', typed);
      await student.sees(`${meant} items in`);
    }
    await student.set('Bits (m)', '5k');
    await student.sees('cannot have a rate of 1%. The lowest is 39.3%');

    await student.press('Break it');
    for (const typed of ['0,1', '1.000', '-5', 'abc', '2.5', '0', '', '1M']) {
      await student.set('Bytes lost', typed);
      await student.sees(typed === '1M' ? 'at most 999,999' : 'Bytes lost must be a positive whole number');
      assert.ok(await student.button('Cut the power').isDisabled(), typed);
    }
    await student.set('Bytes lost', '1,000');
    await student.press('Cut the power');
    assert.match(student.page.url(), /crash\+1000$/);

    await student.visit(`${PAGE}#view=labs&lab=bloom`);
    for (const typed of ['0,1', '-5', 'abc', '0x10']) {
      await student.set('Your prediction', typed);
      await student.sees('Your prediction must be a number');
    }
    await student.set('Your prediction', '2.5%');
    await student.press('Check');
    await student.sees('You predicted 2.5.');
  }),
);

void test(
  'a file’s header, key, encoding and bad rows have controls, and its summary lasts',
  lesson(async (student) => {
    await student.press('Your own keys');
    await student.choose(['twice.csv', 'key,value\na,1\nb,2\na,3\nb,4\n']);
    await student.sees('Stored 2 keys from 4 rows');
    await student.press('Write', 'Your own keys');
    await student.sees('Stored 2 keys from 4 rows', 'Header: line 1 (key, value)');

    const refused = async (name: string, contents: string | Buffer, control: string) => {
      await student.choose([name, contents]);
      const problem = await student.page.getByRole('alert').innerText();
      assert.ok(problem.includes(`“${control}`) && !problem.includes('--'), problem);
    };
    await refused('bare.csv', 'ann,oslo\nbob,rome\n', 'First row: is data');
    await student.set('First row', '--no-header');
    await student.sees('Stored 2 rows', 'Header: none');

    await refused('users.jsonl', '{"id":"ann"}\n{"id":"bob"}\n{"id":"cy"}\n', 'Key column');
    await student.set('Key column', 'id');
    await student.press('Read it again');
    await student.sees('Stored 3 rows', 'Key: field "id"');

    await refused('blank.csv', 'key,value\na,1\n,2\n', 'Bad rows: skip them');
    await student.set('Bad rows', '--skip-bad');
    await student.sees('Stored 1 row', 'Skipped: 1 bad row');

    await refused('old.csv', Buffer.from('key,value\ncaf\xe9 \x80,1\n', 'latin1'), 'Encoding: Windows-1252');
    await student.set('Encoding', '--encoding windows-1252');
    await student.sees('Stored 1 row', 'café €');

    await student.choose(['numbers.csv', 'name,3,2\nann,x,y\n']);
    await student.set('First row', '--header');
    await student.page.getByLabel('Key column').selectOption({ label: '3' });
    await student.settle();
    await student.sees('Key: column 2, "3"');
  }),
);

void test(
  'removing an absent item makes no false negatives in a filter of another shape',
  lesson(async (student) => {
    await student.press('Bloom filter');
    await student.set('Kind', 'counting');
    for (const item of ['plum', 'quince', 'date', 'olive', 'peach', 'grape']) {
      await student.set('Item', item);
      await student.press('Remove');
    }
    await student.press('Find a false positive', 'Remove');
    await student.sees('Removing what was never added has made');
    for (const [slider, value] of [
      ['Counters', '32'],
      ['Probes per item', '1'],
      ['Counters', '128'],
    ] as const) {
      await student.set(slider, value);
      await student.seesNo('Removing what was never added');
      assert.equal(await student.tile('items'), '8');
    }
    await student.set('Item', 'plum');
    await student.press('Remove');
    await student.sees('nothing to remove');
  }),
);

void test(
  'inputs outlast a change of view, a repair and a lab’s reset',
  lesson(async (student) => {
    const inputs = [
      ['Write', 'Key', 'apple'],
      ['Write', 'Value', 'ripe'],
      ['Tune', 'Filter', 'ribbon'],
      ['Bloom filter', 'Probes (k)', '4'],
    ] as const;
    for (const [view, label, value] of inputs) {
      await student.press(view);
      await student.set(label, value);
    }
    await student.press('Break it', 'Kill the process', 'Write', 'Repair');
    for (const [view, label, value] of inputs) {
      await student.press(view);
      assert.equal(await student.value(label), value);
    }
    await student.press('Labs', /^Lab 3/);
    await student.set('Your prediction', '3');
    await student.set('Key', 'fig');
    await student.press('Reset the lab’s store');
    assert.equal(await student.value('Key'), 'fig');
    await student.press('All labs', /^Lab 3/);
    assert.equal(await student.value('Your prediction'), '3');
  }),
);

void test(
  'messages end with their cause, and a lab shows no other store',
  lesson(async (student) => {
    await student.press('Look up', 'Find a false positive');
    await student.sees('to fool a filter');
    await student.press('Pick a stored key');
    await student.seesNo('to fool a filter');
    await student.press('Break it', 'Flip a byte', 'Verify', 'Repair');
    await student.seesNo('went from', 'is damaged');
    await student.press('Verify', 'Overwrite it');
    await student.seesNo('nothing is wrong');

    await student.press('Labs', /^Lab 8/);
    await student.set('Your prediction', '3');
    await student.press('Cut the power', 'Reset the lab’s store');
    await student.seesNo('The memtable is gone');
    await student.press('Write', 'Start over', 'Labs');
    await student.seesNo('Crash and recover');
    await student.press('Go back to the lab’s store');
    await student.sees('The memtable holds 20 entries');
  }),
);
