// A student at the page in headless Chromium, and the same engine built natively to compare with.
//
// The tests run in build/playground. PETAL_BUILD names the native build, CHROMIUM the browser if it is not on the
// PATH, and PETAL_PICTURES a folder for screenshots.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { chromium, type Browser, type BrowserContextOptions, type Locator, type Page } from 'playwright-core';
import { parseReply, type Reply, type Results, type Tree } from '../../../tools/playground/page/protocol';

const build = resolve(process.env.PETAL_BUILD ?? '..');
export const PAGE = pathToFileURL(resolve('../playground.html')).href;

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
      if (next.value === '.') return parseReply(lines);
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
  constructor(readonly page: Page) {}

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

  /** Fails unless the page's text has each of these. */
  async sees(...texts: string[]): Promise<void> {
    const all = (await this.page.locator('body').innerText()).replace(/\s+/g, ' ');
    for (const text of texts) assert.ok(all.includes(text.replace(/\s+/g, ' ')), `"${text}" is not in: ${all}`);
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

let browser: Promise<Browser> | undefined;

function launch(): Promise<Browser> {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  // No name resolves, so nothing leaves the machine.
  return chromium.launch({
    executablePath,
    args: ['--disable-gpu', '--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND'],
  });
}

export async function closeBrowser(): Promise<void> {
  await (await browser)?.close();
}

/** The body of a test. It also fails if the page throws, logs an error, opens a dialog or asks for anything. */
export function lesson(body: (student: Student, native: Native) => Promise<void>, options: BrowserContextOptions = {}) {
  return async () => {
    const context = await (
      await (browser ??= launch())
    ).newContext({ viewport: { width: 1280, height: 800 }, reducedMotion: 'reduce', ...options });
    const native = new Native();
    try {
      const page = await context.newPage();
      page.setDefaultTimeout(60_000);
      const faults: string[] = [];
      page.on('pageerror', (error) => faults.push(error.message));
      page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
      page.on('dialog', (dialog) => faults.push(dialog.message()));
      page.on(
        'request',
        (request) => request.url().startsWith(PAGE) || request.url().startsWith('blob:') || faults.push(request.url()),
      );
      const student = new Student(page);
      await student.visit(PAGE);
      await body(student, native);
      assert.deepEqual(faults, []);
    } finally {
      native.close();
      await context.close();
    }
  };
}
