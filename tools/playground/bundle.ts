// Puts the page, the worker, the engine and their notices into build/playground.html. It runs in build/playground,
// and takes the root of the repository as its argument.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { build, type BuildOptions } from 'esbuild';

const LARGEST_PAGE = 2_000_000;
const root = process.argv[2] ?? '../..';
const read = (path: string) => readFileSync(path, 'utf8');

async function bundle(name: string, options: BuildOptions = {}): Promise<string> {
  const entryPoints = [`tools/playground/page/${name}`];
  const result = await build({ entryPoints, bundle: true, minify: true, target: 'es2022', ...options, write: false });
  return result.outputFiles.map((file) => file.text).join('');
}

function copyrightComment(path: string): string {
  const comment = /\/\*([^]*?)\*\//.exec(read(path))?.[1] ?? '';
  if (!comment.includes('Copyright')) throw new Error(`${path} does not start with a copyright notice`);
  return comment.replace(/^ *\* ?/gm, '').trim();
}

// The paragraphs of Debian's copyright file that cover Emscripten's runtime and system libraries.
function emscriptenNotice(): string {
  const paragraphs = read('/usr/share/doc/emscripten/copyright').split(/\n\n+/);
  const wanted = paragraphs.filter((text) => /^Files:\s+\*\n|^License: Expat\n|^Files:[^:]*dlmalloc/.test(text));
  if (wanted.length < 2) throw new Error('the copyright file of emscripten has changed its form');
  return wanted.join('\n\n');
}

// Each is copied from the very package whose code is in the page.
function notices(): [string, string][] {
  const system = '/usr/share/emscripten/system/lib';
  return [
    ['LZ4', copyrightComment('lz4/lib/lz4.c')],
    ['xxHash', copyrightComment('wasm/include/xxhash.h')],
    ['Preact', read('node_modules/preact/LICENSE')],
    ['Emscripten, with dlmalloc', emscriptenNotice()],
    ['musl', read(`${system}/libc/musl/COPYRIGHT`)],
    [
      'compiler-rt',
      `Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.\n${read('/usr/share/common-licenses/Apache-2.0')}`,
    ],
  ];
}

// The files that the labs point to, so that they can be read with no network.
function sources(): Record<string, string> {
  const paths = [...read('tools/playground/page/labs.ts').matchAll(/source: '(.*)'/g)].map((match) => match[1] ?? '');
  return Object.fromEntries(paths.map((path) => [path, read(`${root}/${path}`)]));
}

function tourQuestions(): [string, string][] {
  const [lessons = '', rest = ''] = read(`${root}/docs/tour.md`).split('\n## Answers\n');
  const questions = [...lessons.matchAll(/\*\*Question:\*\* ([^]*?\?)/g)].map((match) => match[1] ?? '');
  const answers = rest.split(/^\d+\. /m).slice(1);
  if (answers.length !== questions.length) throw new Error('docs/tour.md needs one answer for each question');
  return questions.map((question, i) => [question, answers[i] ?? '']);
}

const worker = await bundle('worker.ts', {
  alias: { 'engine-js': './wasm/engine.js', 'engine-wasm': './wasm/engine.wasm' },
  loader: { '.wasm': 'binary' },
  plugins: [
    {
      // Emscripten writes a CommonJS module, in a folder whose package.json says otherwise.
      name: 'engine',
      setup(hooks) {
        hooks.onLoad({ filter: /wasm\/engine\.js$/ }, ({ path }) => ({
          contents: `${read(path).replace(/if \(typeof exports === 'object'[^]*$/, '')}\nexport default Module;`,
        }));
      },
    },
  ],
});
const built = { worker, notices: notices(), sources: sources(), tour: tourQuestions() };
const script = await bundle('main.tsx', { define: { BUILT: JSON.stringify(built) } });
if (/<!--|<\/script/i.test(script)) throw new Error('the script holds text that would end its element');

// The policy makes the browser itself refuse any request, and any script but this one.
const hash = createHash('sha256').update(script).digest('base64');
const policy = `default-src 'none'; script-src 'sha256-${hash}' 'wasm-unsafe-eval'; worker-src blob:; style-src 'unsafe-inline'; img-src data:; form-action 'none'; base-uri 'none'`;
const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Petal playground</title>
<link rel="icon" href="data:,">
<style>${await bundle('style.css')}</style>
<body>
<noscript>The playground runs Petal in your browser, which needs JavaScript.</noscript>
<script>${script}</script>
</body>
</html>
`;
const size = Buffer.byteLength(page);
if (size >= LARGEST_PAGE) throw new Error(`the page has ${size} bytes, and must stay under ${LARGEST_PAGE}`);
writeFileSync('../playground.html', page);
console.log(`build/playground.html: ${Math.round(size / 1000)} kB`);
