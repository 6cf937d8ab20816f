// A student at the page in a headless browser, and the same engine built natively to compare with.
//
// The tests run in build/playground. PETAL_BUILD names the native build, CHROMIUM and FIREFOX the browsers if they
// are not on the PATH, and PETAL_PICTURES a folder for screenshots.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { chromium, firefox, type Browser, type BrowserContextOptions, type Locator, type Page } from 'playwright-core';
import { parseReply, succeeded, type Reply, type Results, type Tree } from '../../../tools/playground/page/protocol';

const build = resolve(process.env.PETAL_BUILD ?? '..');
export const PAGE = pathToFileURL(resolve('../playground.html')).href;

const PATIENCE = 60_000;

/** Fails if the whole of a test takes too long. Playwright would wait for ever for a script in a frozen page. */
export function inTime(work: () => Promise<void>): Promise<void> {
  const limit = 3 * PATIENCE;
  const late = pause(limit, undefined, { ref: false }).then(() => assert.fail(`no end after ${limit / 1000} s`));
  return Promise.race([work(), late]);
}

export class Native {
  readonly folder = mkdtempSync(join(tmpdir(), 'petal-playground-'));
  private readonly child = spawn(`${build}/tests/web/playground/playground_native`, {
    cwd: this.folder,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  private readonly output = createInterface({ input: this.child.stdout })[Symbol.asyncIterator]();

  async send(line: string): Promise<Reply<unknown>> {
    this.child.stdin.write(`${line}\n`);
    const lines: string[] = [];
    for (;;) {
      const next = await this.output.next();
      assert.ok(!next.done, `the native engine died on: ${line}`);
      if (next.value === '.') return succeeded(parseReply(lines));
      lines.push(next.value);
    }
  }

  async run(...lines: string[]): Promise<void> {
    for (const line of lines) await this.send(line);
  }

  async ask<Name extends keyof Results>(name: Name, ...words: (string | number)[]): Promise<Results[Name]> {
    return (await this.send([name, ...words].join(' '))).result as Results[Name];
  }

  async tree(): Promise<Tree> {
    const { tree } = await this.ask('state');
    assert.ok(tree);
    return tree;
  }

  /** Runs the petal command in the same folder. */
  command(...words: string[]): string {
    return execFileSync(`${build}/petal`, words, { cwd: this.folder, encoding: 'utf8', maxBuffer: 1 << 28 });
  }

  close(): void {
    this.child.stdin.end();
    rmSync(this.folder, { recursive: true });
  }
}

export class Student {
  constructor(
    readonly page: Page,
    private readonly downloads?: string,
  ) {}

  /** Waits until the page has nothing more to ask of the engine. */
  async settle(): Promise<void> {
    for (let quiet = 0; quiet < 2; ) {
      const busy = await this.page.evaluate(async () => {
        await new Promise((resume) => setTimeout(resume, 15));
        return !document.querySelector('main section') || !!document.querySelector('[aria-busy=true], [data-asking]');
      });
      quiet = busy ? 0 : quiet + 1;
    }
  }

  async visit(address: string): Promise<void> {
    await this.page.goto('about:blank');
    await this.page.goto(address);
    await this.settle();
  }

  async reload(): Promise<void> {
    await this.page.reload();
    await this.settle();
  }

  /** Back for -1, and Forward for 1. */
  async travel(by: number): Promise<void> {
    await this.page.evaluate(
      (steps) =>
        new Promise((resume) => {
          addEventListener('popstate', () => resume(undefined), { once: true });
          history.go(steps);
        }),
      by,
    );
    await this.settle();
  }

  async choose(file: string | [name: string, contents: string | Buffer]): Promise<void> {
    await this.page
      .getByLabel('A file of keys')
      .setInputFiles(
        typeof file === 'string' ? file : { name: file[0], mimeType: 'text/plain', buffer: Buffer.from(file[1]) },
      );
    await this.settle();
  }

  /** Unpacks the store that the page gives into `folder`, as playground.db. */
  async download(folder: string): Promise<void> {
    const archive = `${folder}/playground.tar`;
    mkdirSync(folder);
    if (this.downloads) {
      // Playwright hears of no download in Firefox. The file there is empty until it is whole.
      const arrived = `${this.downloads}/playground.tar`;
      await this.press('Download the store');
      for (const end = Date.now() + PATIENCE; !existsSync(arrived) || statSync(arrived).size === 0; ) {
        assert.ok(Date.now() < end, 'no download came');
        await pause(50);
      }
      renameSync(arrived, archive);
    } else {
      const [download] = await Promise.all([this.page.waitForEvent('download'), this.press('Download the store')]);
      await download.saveAs(archive);
    }
    execFileSync('tar', ['xf', archive, '-C', folder]);
  }

  button(name: string | RegExp, within: Page | Locator = this.page): Locator {
    return within.getByRole('button', { name, exact: true });
  }

  async press(...names: (string | RegExp)[]): Promise<void> {
    for (const name of names) {
      await this.button(name).first().click();
      await this.settle();
    }
  }

  async set(label: string, value: string): Promise<void> {
    const control = this.page.getByLabel(label, { exact: true });
    if (await control.evaluate((element) => element instanceof HTMLSelectElement)) await control.selectOption(value);
    else await control.fill(value);
    await this.settle();
  }

  async text(selector = 'main'): Promise<string> {
    return (await this.page.locator(selector).innerText()).replace(/\s+/g, ' ');
  }

  /** Fails unless the page's text has each of these. */
  async sees(...texts: string[]): Promise<void> {
    const all = await this.text('body');
    for (const text of texts) assert.ok(all.includes(text.replace(/\s+/g, ' ')), `"${text}" is not in: ${all}`);
  }

  async seesNo(...texts: string[]): Promise<void> {
    const all = await this.text('body');
    for (const text of texts) assert.ok(!all.includes(text), `"${text}" is in: ${all}`);
  }

  /** Starts a long task, and presses Stop as soon as that shows. The page does it, so that no test is too slow. */
  async stop(start: () => Promise<void>): Promise<void> {
    await this.page.evaluate(() =>
      new MutationObserver((_, observer) => {
        const stop = document.querySelector<HTMLElement>('.working button');
        stop?.click();
        if (stop) observer.disconnect();
      }).observe(document.body, { subtree: true, childList: true }),
    );
    await start();
    await this.settle();
  }

  /** Whether the top and the bottom of an element are on screen, and neither clipped nor covered. */
  hasInView(selector: string): Promise<boolean> {
    return this.page.locator(selector).evaluate((element) => {
      const { left, width, top, bottom } = element.getBoundingClientRect();
      return [top + 2, bottom - 2].every((y) => element.contains(document.elementFromPoint(left + width / 2, y)));
    });
  }

  value(label: string): Promise<string> {
    return this.page.getByLabel(label, { exact: true }).inputValue();
  }

  tile(label: string): Promise<string> {
    return this.page.getByRole('group', { name: label, exact: true }).locator('b').innerText();
  }

  rows(label: string): Promise<string[][]> {
    return this.page
      .getByRole('group', { name: label, exact: true })
      .locator('tbody tr')
      .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)));
  }
}

/** The address of a page that starts with this store. */
export const linkWith = (journal: string[], fields: Record<string, string> = {}) =>
  `${PAGE}#${new URLSearchParams({ ...fields, store: journal.join() }).toString()}`;

const onPath = (program: string) =>
  spawnSync('sh', ['-c', `command -v ${program}`], { encoding: 'utf8' }).stdout.trim();
const firefoxPath = process.env.FIREFOX ?? (onPath('firefox-esr') || onPath('firefox'));
export const NEEDS_FIREFOX = { skip: !firefoxPath && 'skipped: there is no Firefox' };
const firefoxDownloads = mkdtempSync(join(tmpdir(), 'petal-playground-'));

// In both, no name resolves, so nothing leaves the machine.
export const LAUNCHERS = {
  chromium: () =>
    chromium.launch({
      executablePath: process.env.CHROMIUM ?? onPath('chromium'),
      args: ['--disable-gpu', '--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND'],
    }),
  // This channel is an unpatched Firefox, driven through WebDriver BiDi.
  firefox: () =>
    firefox.launch({
      channel: 'moz-firefox',
      executablePath: firefoxPath,
      downloadsPath: firefoxDownloads,
      firefoxUserPrefs: { 'network.dns.disabled': true, 'network.proxy.type': 0 },
    }),
};
const browsers: Partial<Record<keyof typeof LAUNCHERS, Promise<Browser>>> = {};

export async function closeBrowsers(): Promise<void> {
  for (const browser of Object.values(browsers)) await (await browser).close();
  rmSync(firefoxDownloads, { recursive: true });
}

type Body = (student: Student, native: Native) => Promise<void>;

/** One of the page's main jobs, which is tested in Firefox too. */
export function mainJob(name: string, body: Body): void {
  void test(name, lesson(body));
  void test(`in Firefox, ${name}`, NEEDS_FIREFOX, lesson(body, {}, 'firefox'));
}

/** The body of a test. It also fails if the page throws, logs an error, opens a dialog or asks for anything. */
export function lesson(body: Body, options: BrowserContextOptions = {}, kind: keyof typeof LAUNCHERS = 'chromium') {
  return async () => {
    const context = await (
      await (browsers[kind] ??= LAUNCHERS[kind]())
    ).newContext({ viewport: { width: 1280, height: 800 }, reducedMotion: 'reduce', ...options });
    const native = new Native();
    try {
      const page = await context.newPage();
      page.setDefaultTimeout(PATIENCE);
      const faults: string[] = [];
      page.on('pageerror', (error) => faults.push(error.message));
      page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
      page.on('dialog', (dialog) => faults.push(dialog.message()));
      page.on(
        'request',
        (request) => request.url().startsWith(PAGE) || request.url().startsWith('blob:') || faults.push(request.url()),
      );
      const student = new Student(page, kind === 'firefox' ? firefoxDownloads : undefined);
      await inTime(async () => {
        await student.visit(PAGE);
        await body(student, native);
      });
      assert.deepEqual(faults, []);
    } finally {
      native.close();
      await context.close();
    }
  };
}
