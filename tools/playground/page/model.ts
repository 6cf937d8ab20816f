// The page's one model: the place, the store, and the work on that store. The views draw it, and address.ts writes it
// into the address.
//
// Changes and reads take turns at the engine. A change ends its turn by publishing the store, so a read always meets
// the very store that is on screen. A store that replaces another is built beside it, and takes its place only once
// it is whole.
import type { Engine } from './engine';
import { FAILS, FIRST_STORE, MOST_WRITES, newStore, pouredIn, writesOf, type Settings } from './journal';
import type { readLink, Scene } from './link';
import { NEW_STORE, type Place } from './place';
import type { NamedBytes } from './protocol';
import { Store } from './store';
import { count, messageOf, word } from './text';

const POUR_CHUNK = 10_000; // Stop is obeyed between chunks.
const WORK_PER_REDRAW = 4; // A redraw scans the store, so a long pour first works this many times as long.
const WRITE_PAUSE = 110;
const EVENT_PAUSE = 1300;

const newId = () => Math.random().toString(36).slice(2);

/** Runs pieces of work one after another. */
function queue() {
  let tail: Promise<unknown> = Promise.resolve();
  return <Result>(work: () => Promise<Result>): Promise<Result> => {
    const done = tail.then(work);
    tail = done.catch(() => undefined);
    return done;
  };
}

/** Cuts a long pour into chunks. */
function chunksOf(line: string): string[] {
  const [, series = '', amount = '0', rest = ''] = /^pour (\w+) (\d+)(.*)/.exec(line) ?? [];
  const whole = Math.ceil(Number(amount) / POUR_CHUNK) - 1;
  if (whole < 1) return [line];
  const chunks = Array.from({ length: whole }, () => `pour ${series} ${POUR_CHUNK}`);
  return [...chunks, `pour ${series} ${Number(amount) - whole * POUR_CHUNK}${rest}`];
}

export interface Upload extends NamedBytes {
  folder: string;
}

export class Model {
  private live = new Store();
  /** The store as it was last published. Each change gives a new object. */
  store = this.live.frozen();
  place: Place = {};
  /** Names the line of work, which a new store starts. */
  work = newId();
  /** The user's files. They are kept so that Back can restore a store that was made from one. */
  private readonly uploads: Upload[] = [];
  /** Why the last file was not loaded. */
  refusal?: { problem: string; upload?: Upload };
  error = '';
  playing = false;
  /** How many links are being restored, and how many tasks are running or waiting. */
  restoring = 0;
  busy = 0;
  progress?: { done: number; total: number };
  onChange = (): void => undefined;

  private stops = 0;
  private timer = 0;
  private readonly tasks = queue();
  private readonly turns = queue();

  get scene(): Scene {
    const { journal, moment, queued } = this.store;
    return { place: this.place, journal, eventsLeft: moment && queued.length };
  }

  go(changes: Place): void {
    const { view, lab } = this.place;
    this.place = { ...this.place, ...changes };
    this.error = '';
    // Only Write shows an earlier moment.
    if (view !== this.place.view || lab !== this.place.lab) {
      this.pause();
      void this.turns(() => {
        if (this.live.moment) this.publish(() => this.live.catchUp());
        return Promise.resolve();
      });
    }
    this.onChange();
  }

  /** Asks the engine about the store that is on screen. */
  read<Result>(ask: (engine: Engine, store: Store) => Promise<Result>): Promise<Result> {
    return this.turns(() => ask(this.live.engine, this.store));
  }

  private publish(show?: () => void): void {
    show?.();
    this.store = this.live.frozen();
    this.onChange();
  }

  /** Runs what the user asked for, after what they asked for earlier. A failure is shown, and gives undefined. */
  task<Result>(work: (stopped: () => boolean) => Promise<Result>): Promise<Result | undefined> {
    const stops = this.stops;
    this.busy++;
    this.onChange();
    return this.tasks(async () => {
      this.error = '';
      try {
        return await work(() => this.stops !== stops);
      } catch (failure) {
        this.error = messageOf(failure);
        this.pause();
        return undefined;
      } finally {
        this.busy--;
        this.progress = undefined;
        this.onChange();
      }
    });
  }

  /** Ends the pour or the rebuild that is running, and those that wait. */
  stop(): void {
    this.stops++;
  }

  private report(done: number, total: number): void {
    if (total > POUR_CHUNK) this.progress = { done, total };
    this.onChange();
  }

  // ---- Changing the store ----

  /** Takes one turn. With `eventsLeft` it then shows an event, and otherwise the present. */
  private edit(work: (store: Store) => Promise<void>, eventsLeft?: (queued: number) => number): Promise<void> {
    const inLab = this.place.view === 'labs' && this.place.lab !== undefined;
    return this.turns(async () => {
      const store = this.live;
      const { journal, shown } = store;
      try {
        await work(store);
      } finally {
        if (store.journal !== journal) await store.refresh();
        if (store.journal !== journal && !inLab) this.place = { ...this.place, bench: undefined };
        this.publish(() =>
          eventsLeft ? store.showUntil(eventsLeft(store.queued.length), shown.tree) : store.catchUp(),
        );
      }
    });
  }

  private checkRoomFor(writes: number): void {
    if (pouredIn(this.store.journal) + writes > MOST_WRITES)
      throw new Error(`the playground stops at ${count(MOST_WRITES)} poured keys; start again with an empty store`);
  }

  /** Makes one change. After a flush or a compaction, it shows what that did. */
  change(line: string): Promise<unknown> {
    this.pause();
    const send = (store: Store) => {
      store.catchUp();
      return store.send(line);
    };
    return this.task(() => this.edit(send, line === 'flush' || line === 'compact' ? () => 0 : undefined));
  }

  pour(series: string, total: number): Promise<unknown> {
    this.pause();
    return this.task(async (stopped) => {
      if (stopped()) return;
      this.checkRoomFor(total);
      const chunks = chunksOf(`pour ${series} ${total}`);
      this.report(0, total);
      for (let workEnded = performance.now(); chunks.length > 0 && !stopped(); ) {
        await this.edit(async (store) => {
          const until = performance.now() + WORK_PER_REDRAW * (performance.now() - workEnded);
          do {
            await store.send(chunks.shift() ?? '');
            this.report(total - pouredIn(chunks), total);
          } while (chunks.length > 0 && !stopped() && performance.now() < until);
          workEnded = performance.now();
        });
        await new Promise((resume) => setTimeout(resume)); // The views ask their questions meanwhile.
      }
    });
  }

  /** Shows the next event. If none is queued, it first writes up to `most` keys, or until there is one. */
  step(series: string, most = 50_000): Promise<unknown> {
    const write = async (store: Store) => {
      if (store.queued.length > 0) return;
      this.checkRoomFor(most);
      await store.send(`pour ${series} ${most} step`);
    };
    return this.task(() => this.edit(write, (queued) => Math.max(queued - 1, 0)));
  }

  play(series: string): void {
    this.pause();
    this.playing = true;
    const tick = async () => {
      const timer = this.timer;
      await this.step(series, Math.ceil(this.store.settings.memtable / 1500));
      if (this.playing && this.timer === timer)
        this.timer = window.setTimeout(() => void tick(), this.store.moment ? EVENT_PAUSE : WRITE_PAUSE);
    };
    this.timer = window.setTimeout(() => void tick());
    this.onChange();
  }

  pause(): void {
    clearTimeout(this.timer);
    this.playing = false;
    this.onChange();
  }

  // ---- Replacing the store ----

  addUpload(file: NamedBytes): Upload {
    const upload = { ...file, folder: `upload-${newId()}` };
    this.uploads.push(upload);
    return upload;
  }

  /** The file that a line of a journal loads, if this page has it. */
  uploadIn(line: string): Upload | undefined {
    return this.uploads.find(({ folder, name }) => line.split(' ')[1] === word(`${folder}/${name}`));
  }

  private async replay(store: Store, line: string): Promise<void> {
    const upload = line.startsWith('load-file') && this.uploadIn(line);
    if (upload) await store.engine.upload(upload.folder, upload);
    await store.send(line.replace(FAILS, '')).catch((failure: unknown) => {
      if (!line.endsWith(FAILS)) throw failure;
    });
  }

  /** Builds a store and puts it on screen, unless that is stopped. Either way, one of the two engines ends. */
  private async build(scene: Omit<Scene, 'place'>, stopped: () => boolean, arrive: () => void): Promise<boolean> {
    const lines = scene.journal.flatMap(chunksOf);
    // To show an event of a pour, its last write is stepped.
    const [, series, amount, rest = ''] = /^pour (\w+) (\d+)(.*)/.exec(lines.at(-1) ?? '') ?? [];
    if (series && scene.eventsLeft !== undefined)
      lines.splice(-1, 1, `pour ${series} ${Number(amount) - 1}`, `pour ${series} 1 step${rest}`);
    const total = pouredIn(lines);
    let spare = new Store();
    try {
      let done = 0;
      for (const [i, line] of lines.entries()) {
        this.report(done, total);
        if (total > POUR_CHUNK && stopped()) return false;
        spare.catchUp();
        if (i === lines.length - 1 && scene.eventsLeft !== undefined) await spare.refresh();
        await this.replay(spare, line);
        done += pouredIn([line]);
      }
      const before = spare.state.tree;
      await spare.refresh();
      if (scene.eventsLeft === undefined) spare.catchUp();
      else spare.showUntil(Math.min(scene.eventsLeft, Math.max(spare.queued.length - 1, 0)), before);
      if (total > POUR_CHUNK && stopped()) return false;
      await this.turns(() => {
        [this.live, spare] = [spare, this.live];
        this.refusal = undefined;
        this.publish(arrive);
        return Promise.resolve();
      });
      return true;
    } finally {
      spare.engine.close();
    }
  }

  /** The place changes only when the new store is there. */
  private swap(
    plan: () => Promise<[journal: string[], changes: Place]>,
    work: string,
    onFailure?: (failure: unknown) => void,
  ) {
    this.pause();
    const bench = this.place.view === 'labs' ? this.place.bench : undefined;
    return this.task(async (stopped) => {
      const [journal, changes] = await plan();
      const arrive = () => ([this.place, this.work] = [{ ...this.place, ...NEW_STORE, bench, ...changes }, work]);
      if ((await this.build({ journal }, stopped, arrive).catch(onFailure)) === false)
        this.error = 'Stopped. The store is as it was.';
    });
  }

  /** Starts a new line of work with another store. */
  replace(journal: string[], changes: Place = {}, onFailure?: (failure: unknown) => void): Promise<unknown> {
    return this.swap(() => Promise.resolve([journal, changes]), newId(), onFailure);
  }

  /** Makes the same writes again under other settings. `remember` may first put facts of this store in the place. */
  rebuild(settings: Settings, remember: (engine: Engine, store: Store) => Promise<Place>): Promise<unknown> {
    return this.swap(
      async () => [[newStore(settings), ...writesOf(this.store.journal)], await this.read(remember)],
      this.work,
    );
  }

  /** Goes to a link. `restoring` stays up until `done` has been told whether the user stopped it. */
  restore(link: ReturnType<typeof readLink>, work: string | null, done: (stopped: boolean) => void): void {
    this.pause();
    this.stop();
    this.restoring++;
    void this.task(async (stopped) => {
      let { problem = '' } = link;
      const arrive = () => ([this.place, this.work] = [link.place, work ?? newId()]);
      const { journal, eventsLeft } = link;
      const built =
        journal &&
        (await this.build({ journal, eventsLeft }, stopped, arrive).catch((failure: unknown) => {
          problem = `The store in this link cannot be built (${messageOf(failure)}), so it was not restored.`;
          return undefined;
        }));
      if (!journal) this.place = { ...this.place, lab: undefined, ...link.place };
      if (this.store.journal.length === 0) await this.build({ journal: FIRST_STORE }, stopped, () => undefined);
      this.error = built === false ? 'Stopped, so the link’s store was not restored. Back tries it again.' : problem;
      done(built === false);
    }).finally(() => {
      this.restoring--;
      this.onChange();
    });
  }
}
