// The page's end of a worker.
import {
  parseReply,
  succeeded,
  type FromWorker,
  type NamedBytes,
  type Reply,
  type Results,
  type ToWorker,
} from './protocol';

// Firefox sets up its random numbers when a clock or a paint first needs them. If a worker begins that and the page
// then paints, each waits for the other for ever. So the page draws a number before it starts any worker.
crypto.getRandomValues(new Uint8Array(1));

const workerAddress = URL.createObjectURL(new Blob([BUILT.worker], { type: 'text/javascript' }));

let unanswered = 0;

/** Marks the body while any engine owes an answer, which tells a test when to look. */
function countUnanswered(change: number): void {
  unanswered += change;
  document.body.toggleAttribute('data-asking', unanswered > 0);
}

/** What the labs need of an engine. The tests give them a native one. */
export type Asker = Pick<Engine, 'ask' | 'send'>;

export class Engine {
  private readonly worker = new Worker(workerAddress);
  private readonly waiting: ((reply: FromWorker) => void)[] = [];

  constructor() {
    this.worker.onmessage = ({ data }: MessageEvent<FromWorker>) => {
      this.waiting.shift()?.(data);
      setTimeout(() => countUnanswered(-1));
    };
  }

  private post(message: ToWorker): Promise<FromWorker> {
    countUnanswered(1);
    this.worker.postMessage(message);
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  /** Gives a failure as a reply, where `send` throws it. */
  async attempt(line: string): Promise<Reply<unknown>> {
    const { lines, notes } = await this.post({ line });
    return parseReply(lines, notes);
  }

  async send(line: string): Promise<Reply<unknown>> {
    return succeeded(await this.attempt(line));
  }

  async ask<Name extends keyof Results>(name: Name, ...words: (string | number)[]): Promise<Results[Name]> {
    return (await this.send([name, ...words].join(' '))).result as Results[Name];
  }

  async upload(folder: string, upload: NamedBytes): Promise<void> {
    succeeded(parseReply((await this.post({ folder, upload })).lines));
  }

  async download(folder: string): Promise<NamedBytes[]> {
    const reply = await this.post({ download: folder });
    succeeded(parseReply(reply.lines));
    return reply.files;
  }

  /** Only once it owes no answer. */
  close(): void {
    this.worker.terminate();
  }
}
