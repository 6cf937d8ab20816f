// The page's start, in a browser that has opened nothing else.
import { test } from 'node:test';
import { inTime, LAUNCHERS, NEEDS_FIREFOX, PAGE, Student } from './harness';

/**
 * Beside the page's first worker, starts one that reads the clock while this thread is busy, and then draws a random
 * number on this thread. That freezes a page that has drawn none in about half of all runs.
 */
function raceWithFirstWorker(): void {
  window.Worker = new Proxy(Worker, {
    construct(Real, [address]: [string]) {
      window.Worker = Real;
      document.body.hidden = true; // A paint would draw a number too early.
      const source = 'postMessage(0); for (let i = 0; i < 3e7; i++); Date.now()';
      new Real(URL.createObjectURL(new Blob([source]))).onmessage = () => {
        for (let i = 0; i < 2e8; i++); // So would a wait by the clock.
        crypto.getRandomValues(new Uint8Array(1));
        document.body.hidden = false;
      };
      return new Real(address);
    },
  });
}

void test('in Firefox, the page starts when a worker is the first to read the clock', NEEDS_FIREFOX, async () => {
  const browser = await LAUNCHERS.firefox();
  try {
    const student = new Student(await browser.newPage());
    await student.page.addInitScript(raceWithFirstWorker);
    await inTime(async () => {
      await student.visit(PAGE);
      await student.press('Put');
      await student.sees('live keys');
    });
  } finally {
    await browser.close();
  }
});
