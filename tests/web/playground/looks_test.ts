// How the page looks and handles: at two widths, in light and dark, by keyboard, and with reduced motion.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { lesson, PAGE } from './harness';

/** What to press to reach each view in a telling state. */
const SCENES: Record<string, (string | RegExp)[]> = {
  write: ['Write', 'Step'],
  lookup: ['Look up', 'Find a false positive'],
  table: ['Open a table'],
  tune: ['Tune'],
  break: ['Break it', 'Take a snapshot', 'Overwrite it', 'Flip a byte', 'Verify'],
  bloom: ['Bloom filter'],
  keys: ['Your own keys'],
  labs: ['Labs'],
  lab: [/^Lab 6/],
};

/** Runs in the page. It lists text that is off the screen, or has a contrast below 4.5, errors, and controls with no name. */
function flaws(): string[] {
  const luminance = (colour: string) => {
    const [red = 0, green = 0, blue = 0] = (colour.match(/[\d.]+/g) ?? [])
      .map((part) => Number(part) / 255)
      .map((part) => (part <= 0.03928 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const background = (element: Element): string => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === 'rgba(0, 0, 0, 0)' && element.parentElement ? background(element.parentElement) : colour;
  };
  const found = document.documentElement.scrollWidth > innerWidth ? ['the page scrolls sideways'] : [];
  for (const element of document.querySelectorAll('body :not(script, noscript, svg *, option, .legend i)')) {
    const text = [...element.childNodes]
      .filter((node) => node instanceof Text)
      .map((node) => node.data)
      .join('')
      .trim();
    const ratio = luminance(getComputedStyle(element).color) / luminance(background(element));
    if (text && Math.max(ratio, 1 / ratio) < 4.5) found.push(`low contrast: ${text}`);
    if (text && !element.closest('.scroll, .track') && element.getBoundingClientRect().right > innerWidth)
      found.push(`cut off: ${text}`);
    if (element.matches('[role=alert]')) found.push(`an error: ${text}`);
    if (element.matches('button:empty:not([title]), :is(input, select):not(label *)'))
      found.push(`no name: ${element.className}`);
  }
  return found;
}

for (const width of [1280, 390]) {
  void test(
    `every view fits ${width} pixels, and can be read in light and dark`,
    lesson(
      async (student) => {
        const found: string[] = [];
        for (const [scene, presses] of Object.entries(SCENES)) {
          await student.press(...presses);
          if (scene === 'lab') {
            await student.set('Your prediction', '5');
            await student.press('Next key', 'Next key', 'Check');
          }
          for (const colorScheme of ['dark', 'light'] as const) {
            await student.page.emulateMedia({ colorScheme });
            found.push(...(await student.page.evaluate(flaws)).map((flaw) => `${scene}, ${colorScheme}: ${flaw}`));
            if (process.env.PETAL_PICTURES)
              await student.page.screenshot({
                path: `${process.env.PETAL_PICTURES}/${scene}-${width}-${colorScheme}.png`,
                fullPage: true,
              });
          }
          if (scene === 'break') await student.press('Write', 'Start over');
        }
        assert.deepEqual(found, []);
      },
      { viewport: { width, height: 800 } },
    ),
  );
}

void test(
  'on a phone each control has 44 pixels, and what a press did comes into view',
  lesson(
    async (student) => {
      for (const [scene, presses] of Object.entries(SCENES)) {
        await student.press(...presses);
        const small = await student.page
          .locator('button, select, .field input, .switch, summary')
          .evaluateAll((controls) =>
            controls
              .filter((control) => control.checkVisibility() && !control.closest('.track, .bytes'))
              .filter(
                (control) =>
                  Math.min(control.getBoundingClientRect().width, control.getBoundingClientRect().height) < 44,
              )
              .map((control) => control.textContent),
          );
        assert.deepEqual(small, [], scene);
      }
      await student.visit(PAGE);
      await student.press('Step');
      assert.ok(await student.hasInView('.narration'));
      await student.press('Compact all');
      assert.ok(await student.hasInView('.outcome'));
    },
    { viewport: { width: 390, height: 640 } },
  ),
);

void test(
  'Enter submits a prediction',
  lesson(async (student) => {
    await student.visit(`${PAGE}#view=labs&lab=flush`);
    await student.page.getByLabel('Your prediction').pressSequentially('2\n');
    await student.settle();
    await student.sees('Right.');
  }),
);

void test(
  'a table of one key has a label that opens it',
  lesson(async (student) => {
    await student.press('Empty the store', 'Put', 'Flush');
    assert.match(await student.text('.tree'), /#\d+ peach/);
    await student.press(/^#\d+ peach$/);
    await student.sees('Inside one part', 'orange');
  }),
);

void test(
  'the keyboard alone can write a key and look it up',
  lesson(async (student) => {
    const { keyboard } = student.page;
    const tabTo = async (name: string, key = 'Tab') => {
      const focused = () =>
        student.page.evaluate(() => (document.activeElement?.closest('label') ?? document.activeElement)?.textContent);
      for (let presses = 0; (await focused()) !== name; presses++) {
        assert.ok(presses < 40, `${key} never reaches ${name}`);
        await keyboard.press(key);
      }
      assert.equal(
        await student.page.evaluate(() => getComputedStyle(document.activeElement ?? document.body).outlineStyle),
        'solid',
      );
    };
    await tabTo('Key');
    await keyboard.type('papaya\n', { delay: 20 });
    await tabTo('Look up', 'Shift+Tab');
    await keyboard.press('Enter');
    await student.settle();
    await tabTo('Key');
    await keyboard.type('papaya', { delay: 20 });
    await student.settle();
    await student.sees('papaya is orange');
  }),
);

void test(
  'a new table moves into place, unless motion is to be reduced',
  lesson(async (student) => {
    await student.press('Step');
    const motion = () =>
      student.page
        .locator('.made')
        .evaluate((box) => [getComputedStyle(box).animationName, getComputedStyle(box).transitionProperty]);
    assert.deepEqual(await motion(), ['none', 'none']);
    await student.page.emulateMedia({ reducedMotion: 'no-preference' });
    assert.equal((await motion())[0], 'arrive');
  }),
);

void test(
  'the page carries the notice of everything in it',
  lesson(async (student) => {
    const notices = (await student.page.locator('footer').textContent()) ?? '';
    for (const holder of [
      'LZ4 - Fast LZ compression',
      'xxHash',
      'Yann Collet',
      'Jason Miller',
      'Emscripten',
      'Rich Felker',
      'Apache License',
    ])
      assert.ok(notices.includes(holder), holder);
  }),
);
