// The address and the history: they name what is on screen, and lose no work.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { FIRST_STORE, newStore } from '../../../tools/playground/page/journal';
import { lesson, linkWith, mainJob, PAGE, type Student } from './harness';

/** Opens the address anew, and then expects the same screen. */
async function addressNamesScreen(student: Student): Promise<void> {
  const screen = await student.text();
  await student.visit(student.page.url());
  assert.equal(await student.text(), screen);
  assert.equal(await student.page.getByRole('alert').count(), 0);
}

mainJob('a reload keeps the store, the view and what was typed', async (student) => {
  await student.set('Key', 'papaya');
  await student.press('Put', 'Pour 1,000');
  const screen = await student.text();
  await student.reload();
  assert.equal(await student.text(), screen);
  assert.equal(await student.value('Key'), 'papaya');
});

mainJob('Back and Forward keep each store with its prediction, and undo no writes', async (student) => {
  await student.press('Look up', 'Write', 'Pour 1,000');
  const own = await student.text();
  await student.travel(-2);
  assert.equal(await student.text(), own);

  await student.press('Labs', /^Lab 7/);
  await student.set('Your prediction', '2');
  await student.press('Take a snapshot', 'Overwrite it');
  const lab = await student.text();
  await student.press('Next lab');
  await student.travel(-1);
  assert.equal(await student.text(), lab);
  await student.travel(-2);
  assert.equal(await student.text(), own);
  await student.travel(2);
  assert.equal(await student.text(), lab);
});

void test(
  'the address restores a failed compaction, and a pour that met damage',
  lesson(async (student) => {
    await student.press('Break it', 'Flip a byte', 'Write', 'Compact all');
    assert.match(await student.page.getByRole('alert').innerText(), /checksum/);
    await student.press('Copy link');
    await addressNamesScreen(student);
    await student.press('Pour 10,000');
    assert.match(await student.page.getByRole('alert').innerText(), /checksum/);
    await addressNamesScreen(student);
  }),
);

void test(
  'the address restores the moment between a flush and its compaction',
  lesson(async (student) => {
    while (!(await student.text()).includes('more event')) await student.press('Step');
    await student.press('Copy link');
    await addressNamesScreen(student);
    await student.press('Step');
    await student.sees('Compaction:');
    await addressNamesScreen(student);
  }),
);

void test(
  'the address keeps the trials of Lab 4, and the settings that are yet to be tried',
  lesson(async (student) => {
    await student.visit(`${PAGE}#view=labs&lab=budget`);
    await student.set('Your prediction', '5');
    await student.set('Bits per key', '8');
    await student.press('Rebuild with these');
    await student.set('Filter', 'ribbon');
    await student.press('Copy link');
    assert.equal((await student.rows('Trials')).length, 2);
    await addressNamesScreen(student);
    assert.equal(await student.value('Filter'), 'ribbon');
    await student.press('Write', 'Put', 'Tune');
    await student.sees('other writes since 1 earlier trial');
  }),
);

void test(
  'a link that is cut short, or names what the page lacks, says so',
  lesson(async (student) => {
    await student.press('Pour 1,000', 'Copy link');
    const link = student.page.url();
    for (const end of [link.length - 1, link.lastIndexOf('%2C'), link.indexOf('store='), link.indexOf('#') + 7]) {
      await student.visit(link.slice(0, end));
      await student.sees('cut short');
    }
    await student.visit(`${PAGE}#view=labs&lab=mer`);
    await student.sees('names a lab that the page does not have');
    await student.visit(linkWith([newStore(), 'crash 0', 'flush']));
    await student.sees('was not restored');
  }),
);

void test(
  'a store from a file comes back with Back, and a reload says that it is gone',
  lesson(async (student) => {
    await student.press('Your own keys');
    await student.choose(['fruit.txt', 'apple\npear\n']);
    await student.press('Write', 'Start over');
    await student.travel(-1);
    assert.equal(await student.tile('live keys'), '2');
    await student.reload();
    await student.sees('made from a file, which the page does not keep');
  }),
);

void test(
  'a stopped rebuild or link leaves the store as it was',
  lesson(async (student) => {
    await student.press('Pour 10,000', 'Pour 10,000', 'Pour 10,000');
    const keys = await student.tile('live keys');
    await student.press('Tune');
    await student.set('Bits per key', '4');
    await student.stop(() => student.button('Rebuild with these').click());
    await student.press('Write');
    assert.equal(await student.tile('live keys'), keys);

    const link = linkWith([...FIRST_STORE, 'pour scattered 900000']);
    await student.stop(() => student.page.evaluate((address) => location.assign(address), link));
    assert.equal(await student.tile('live keys'), keys);
    await student.sees('was not restored');
    await addressNamesScreen(student);
  }),
);
