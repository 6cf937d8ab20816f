// The store that all the views share, and the playing of its events.
//
// One write can cause a flush and several compactions before it returns. The engine reports the tree after each, and
// these moments wait in a queue, to be shown one at a time. When the queue is empty, the page shows the present.
import { Engine } from './engine';
import { appended, MOST_WRITES, pouredIn, settingsOf } from './journal';
import type { EngineEvent, Results, State, Tree } from './protocol';
import { count, messageOf } from './text';

const POUR_CHUNK = 10_000; // Stop is obeyed between chunks.
const WORK_PER_REDRAW = 4; // A redraw scans the store, so a long pour first works this many times as long.
const KEPT_EVENTS = 50;
const WRITE_PAUSE = 110;
const EVENT_PAUSE = 1300;

export class Model {
  readonly engine = new Engine();
  journal: string[] = [];
  state: State = { version: '', files: [] };
  /** It changes whenever the store does, so that views know to ask again. */
  revision = 0;
  /** The event that is on show, and the tree before it. */
  moment?: { event: EngineEvent; before?: Tree };
  queued: EngineEvent[] = [];
  /** Newest first. */
  events: EngineEvent[] = [];
  playing = false;
  /** How many tasks are running or waiting. */
  busy = 0;
  progress?: { done: number; total: number };
  error = '';
  onChange = (): void => undefined;

  private stopping = false;
  private timer = 0;
  private tasks: Promise<unknown> = Promise.resolve();

  get settings() {
    return settingsOf(this.journal);
  }

  /** The tree that is on show. */
  get tree(): Tree | undefined {
    return this.moment?.event.tree ?? this.state.tree;
  }

  /** Runs tasks that change the store one after another. A failure is shown, and gives undefined. */
  task<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    this.busy++;
    this.onChange();
    const finished = this.tasks.then(async () => {
      this.error = '';
      this.stopping = false;
      try {
        return await work().finally(() => this.refresh());
      } catch (failure) {
        this.error = messageOf(failure);
        this.pause();
        return undefined;
      } finally {
        this.busy--;
        this.progress = undefined;
        this.revision++;
        this.onChange();
      }
    });
    this.tasks = finished;
    return finished;
  }

  private async refresh(): Promise<void> {
    this.state = await this.engine.ask('state');
  }

  /** Sends one change, and leaves its events in the queue. */
  private async send(line: string): Promise<unknown> {
    const [name, series = '', amount] = line.split(' ');
    if (name === 'pour' && pouredIn(this.journal) + Number(amount) > MOST_WRITES)
      throw new Error(`the playground stops at ${count(MOST_WRITES)} poured keys; start again with an empty store`);
    const { result, events } = await this.engine.send(line);
    this.journal = appended(
      this.journal,
      name === 'pour' ? `pour ${series} ${(result as Results['pour']).written}` : line,
    );
    if (name === 'new') [this.events, this.queued, this.moment] = [[], [], undefined];
    this.queued = this.queued.concat(events);
    return result;
  }

  private showNext(): void {
    const before = this.tree;
    const event = this.queued.shift();
    this.moment = event && { event, before };
    if (event) this.events = [event, ...this.events].slice(0, KEPT_EVENTS);
  }

  /** Skips what is queued, and shows the present. */
  catchUp(): void {
    this.events = [...this.queued.reverse(), ...this.events].slice(0, KEPT_EVENTS);
    this.queued = [];
    this.moment = undefined;
  }

  private async sendAll(lines: string[]): Promise<void> {
    const progress = { done: 0, total: pouredIn(lines) };
    let redrawAt = 0;
    for (const line of lines) {
      const [name, series = '', amount] = line.split(' ');
      if (name !== 'pour') await this.send(line);
      for (let left = name === 'pour' ? Number(amount) : 0; left > 0; left -= POUR_CHUNK) {
        if (this.stopping) return;
        await this.send(`pour ${series} ${Math.min(left, POUR_CHUNK)}`);
        progress.done += Math.min(left, POUR_CHUNK);
        if (progress.total <= POUR_CHUNK) continue;
        this.progress = progress;
        const start = performance.now();
        if (start >= redrawAt) {
          await this.refresh();
          this.catchUp();
          redrawAt = performance.now() + WORK_PER_REDRAW * (performance.now() - start);
        }
        this.onChange();
      }
    }
  }

  /** Makes any number of changes at full speed. It gives true if they were all made. */
  apply(lines: string[]): Promise<boolean | undefined> {
    this.pause();
    return this.task(async () => {
      await this.sendAll(lines).finally(() => this.catchUp());
      return !this.stopping;
    });
  }

  /** Makes one change, and gives its result. */
  change<Name extends keyof Results>(name: Name, ...words: (string | number)[]): Promise<Results[Name] | undefined> {
    this.pause();
    return this.task(
      async () => (await this.send([name, ...words].join(' ')).finally(() => this.catchUp())) as Results[Name],
    );
  }

  /** Makes one change, and shows the first event that it causes. */
  watch(line: string): Promise<unknown> {
    return this.task(async () => {
      this.catchUp();
      await this.send(line);
      this.showNext();
    });
  }

  /** Shows the next event. If none is queued, it first writes up to `most` keys, or until there is one. */
  step(series: string, most = 50_000): Promise<unknown> {
    return this.task(async () => {
      if (this.queued.length === 0) await this.send(`pour ${series} ${most} step`);
      this.showNext();
    });
  }

  play(series: string): void {
    this.pause();
    this.playing = true;
    const tick = async () => {
      const timer = this.timer;
      await this.step(series, Math.ceil(this.settings.memtable / 1500));
      if (this.playing && this.timer === timer)
        this.timer = window.setTimeout(() => void tick(), this.moment ? EVENT_PAUSE : WRITE_PAUSE);
    };
    this.timer = window.setTimeout(() => void tick());
    this.onChange();
  }

  pause(): void {
    clearTimeout(this.timer);
    this.playing = false;
    this.onChange();
  }

  stop(): void {
    this.stopping = true;
  }
}
