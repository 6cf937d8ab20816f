// The engine, on a thread of its own and with its files in memory. It answers each message once, in order.
import instantiate from 'engine-js';
import wasmBinary from 'engine-wasm';
import type { FromWorker, ToWorker } from './protocol';

let reply: FromWorker = { lines: [], notes: [], files: [] };
const ready = instantiate({
  wasmBinary,
  print: (line) => reply.lines.push(line),
  printErr: (line) => reply.notes.push(line),
});

function answer(engine: Awaited<typeof ready>, message: ToWorker): void {
  if ('line' in message) {
    const bytes = new TextEncoder().encode(`${message.line}\0`);
    const address = engine._malloc(bytes.length);
    engine.HEAPU8.set(bytes, address);
    engine._playground_answer(address);
    engine._free(address);
    return;
  }
  if ('upload' in message) {
    engine.FS.mkdir(message.folder);
    engine.FS.writeFile(`${message.folder}/${message.upload.name}`, message.upload.bytes);
  } else {
    const names = engine.FS.readdir(message.download).filter((name) => !name.startsWith('.'));
    reply.files = names.map((name) => ({ name, bytes: engine.FS.readFile(`${message.download}/${name}`) }));
  }
  reply.lines.push('{}');
}

self.onmessage = async ({ data }: MessageEvent<ToWorker>) => {
  try {
    answer(await ready, data);
  } catch (failure) {
    const cause = failure instanceof Error ? failure.message : String(failure);
    reply.lines.push(JSON.stringify({ error: `the engine stopped (${cause}); reload the page` }));
  }
  self.postMessage(reply);
  reply = { lines: [], notes: [], files: [] };
};
