// One store: its engine, the journal that made it, and what the engine last said of it.
//
// One write can cause a flush and several compactions before it returns. While stepping, the engine reports its state
// after each, and these moments are shown one at a time. With none on show, the page shows the present.
import { Engine } from './engine';
import { appended, FAILS, settingsOf } from './journal';
import type { EngineEvent, Part, Reply, Results, State, Tree } from './protocol';
import { textOf, word } from './text';

export class Store {
  readonly engine = new Engine();
  journal: string[] = [];
  state: State = { version: '', files: [] };
  /** The first part that fails its checks, in each file with a flipped byte. */
  damage: [file: string, part: Part][] = [];
  /** The last change. Messages about it are drawn from here, so they end with the next. */
  last?: Reply<unknown> & { line: string };
  /** What the file reader said, if the store was made from a file. */
  loaded?: Reply<Results['load-file']> & { keys: number };
  /** The events that have been shown or skipped, oldest first, and those that are still to come. */
  events: EngineEvent[] = [];
  queued: EngineEvent[] = [];
  /** The event that is on show, and the tree before it. */
  moment?: { event: EngineEvent; state?: State; before?: Tree };

  get settings() {
    return settingsOf(this.journal);
  }

  /** The state that is on show. */
  get shown(): State {
    return this.moment?.state ?? this.state;
  }

  /** The last change's result, if it was this request and succeeded. */
  resultOf<Name extends keyof Results>(name: Name): Results[Name] | undefined {
    const { line = '', error, result } = this.last ?? {};
    return line.split(' ')[0] === name && error === undefined ? (result as Results[Name]) : undefined;
  }

  /** Makes one change, and queues its events. `state` is stale until `refresh`. */
  async send(line: string): Promise<void> {
    const [name, series = ''] = line.split(' ');
    const reply = await this.engine.attempt(line);
    this.last = { ...reply, line };
    this.queued = this.queued.concat(reply.events);
    const done = name === 'pour' ? `pour ${series} ${(reply.result as Results['pour']).written}` : line;
    if (!reply.refused) this.journal = appended(this.journal, reply.error === undefined ? done : done + FAILS);
    if (reply.error !== undefined) throw new Error(reply.error);
    if (name === 'load-file')
      this.loaded = {
        ...(reply as Reply<Results['load-file']>),
        keys: (await this.engine.ask('state')).live_keys ?? 0,
      };
  }

  async refresh(): Promise<void> {
    const state = await this.engine.ask('state');
    const flipped = new Set(this.journal.map((line) => textOf(/^flip 0x(\w*)/.exec(line)?.[1] ?? '')));
    const damage: Store['damage'] = [];
    for (const { name } of state.files.filter((file) => flipped.has(file.name))) {
      const part = (await this.engine.ask('layout', word(name))).parts.find(({ problem }) => problem);
      if (part) damage.push([name, part]);
    }
    [this.state, this.damage] = [state, damage];
  }

  /** Shows events until so many are left. `before` is the tree that was on show when they were queued. */
  showUntil(left: number, before = this.shown.tree): void {
    let moment: Store['moment'];
    for (const { state, ...event } of this.queued.splice(0, Math.max(this.queued.length - left, 0))) {
      moment = { event, state, before: moment?.state?.tree ?? before };
      this.events.push(event);
    }
    this.moment = moment;
  }

  /** Skips what is queued, and shows the present. */
  catchUp(): void {
    this.showUntil(0);
    this.moment = undefined;
  }

  /** The same store, for the views to draw while this one changes. */
  frozen(): Store {
    const copy = Object.assign(Object.create(Store.prototype) as Store, this);
    return Object.assign(copy, { events: [...this.events], queued: [...this.queued] });
  }
}
