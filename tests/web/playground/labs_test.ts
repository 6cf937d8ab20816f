// The labs, and the links that restore them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { newStore, put } from '../../../tools/playground/page/journal';
import { LABS } from '../../../tools/playground/page/labs';
import { word } from '../../../tools/playground/page/text';
import { lesson, mainJob, PAGE } from './harness';

mainJob('each lab judges a prediction by the answer that the native engine gives', async (student, native) => {
  await student.press('Labs');
  assert.equal(await student.page.getByRole('region', { name: 'The tour’s questions' }).locator('details').count(), 8);
  await student.press(/^Lab 1/);
  for (const lab of LABS) {
    await native.run(...lab.setup);
    await student.sees(lab.premise(await native.tree()));
    const { answer, why } = await lab.check(native);
    assert.ok(answer > 0, lab.id);
    for (const [guess, verdict] of [
      [3 * answer, 'Not quite.'],
      [answer, lab.tolerance ? 'Close enough.' : 'Right.'],
    ] as const) {
      await student.set('Your prediction', String(guess));
      await student.press('Check');
      await student.sees(`${verdict} The engine’s answer is ${Number(answer.toFixed(1))}. ${why}`);
    }
    assert.match((await student.page.locator('main pre').textContent()) ?? '', /#include/, lab.source);
    if (lab !== LABS.at(-1)) await student.press('Next lab');
  }
});

mainJob('a link restores a lab, its store and the prediction', async (student) => {
  await student.visit(`${PAGE}#view=labs&lab=merge`);
  await student.set('Your prediction', '5');
  await student.press('Next key', 'Next key', 'Next key', 'Next key');
  await student.sees('10 entries gave 4 keys. That is the end of the store.');

  await student.press('All labs', /^Lab 7/);
  await student.set('Your prediction', '2');
  await student.press('Take a snapshot', 'Overwrite it', 'Compact all', 'Check', 'Copy link');
  const before = await student.page.locator('main').innerText();
  assert.match(before, /Right\.[^]*sees yellow/);
  await student.visit(student.page.url());
  assert.equal(await student.page.locator('main').innerText(), before);

  await student.press('Tune');
  await student.travel(-1);
  assert.equal(await student.page.locator('main').innerText(), before);
});

void test(
  'keys stay text, whether typed or from a link',
  lesson(async (student) => {
    const key = '"><img src=x onerror=alert(1)></script>';
    const link = (fields: Record<string, string>) => `${PAGE}#${new URLSearchParams(fields).toString()}`;
    const store = [newStore(), put(key, key), put('W'.repeat(3000), '\u202e\u001b[2J'), 'flush', put(key, key)].join();
    await student.visit(link({ store, key, held: key, from: '', item: key, items: `+${key}`, guess: key, file: key }));
    for (const view of ['Write', 'Look up', 'Open a table', 'Break it', 'Bloom filter']) {
      await student.press(view);
      await student.sees(key);
      if (view === 'Open a table') await student.sees('\\u{202e}\\u{1b}[2J');
      assert.equal(await student.page.locator('img').count(), 0);
      assert.equal(await student.page.evaluate(() => document.documentElement.scrollWidth), 1280);
    }
    await student.press('Write');
    await student.set('Key', 'k'.repeat(70_000));
    await student.press('Put');
    assert.match(await student.page.getByRole('alert').innerText(), /65535|65,535/);

    for (const bad of [
      'nonsense',
      `${newStore()},pour scattered 9999999`,
      `${newStore()},load-file ${word('words.txt')}`,
    ]) {
      await student.visit(link({ store: bad, view: 'no such view' }));
      await student.sees('was not restored', 'The tree');
    }
  }),
);
