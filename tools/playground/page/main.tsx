// The frame around the views: the tabs, links, the progress of long tasks, and the notices.
import { render, type ComponentType } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { followAddress } from './address';
import { useMessage } from './hooks';
import { FIRST_STORE } from './journal';
import { linkTo } from './link';
import { Model } from './model';
import { Button, Problem } from './parts/controls';
import type { VIEW_IDS, ViewProps } from './place';
import type { Store } from './store';
import { count } from './text';
import { BloomView } from './views/bloom';
import { BreakView } from './views/break';
import { LabsView } from './views/labs';
import { LookupView } from './views/lookup';
import { OwnKeysView } from './views/own';
import { TableView } from './views/table';
import { TuneView } from './views/tune';
import { WriteView } from './views/write';

interface View {
  id: (typeof VIEW_IDS)[number];
  name: string;
  Body: ComponentType<ViewProps>;
  needsOpenStore?: boolean;
}

const FIRST_VIEW: View = { id: 'write', name: 'Write', Body: WriteView, needsOpenStore: true };
const VIEWS: View[] = [
  FIRST_VIEW,
  { id: 'lookup', name: 'Look up', Body: LookupView, needsOpenStore: true },
  { id: 'table', name: 'Open a table', Body: TableView },
  { id: 'tune', name: 'Tune', Body: TuneView, needsOpenStore: true },
  { id: 'break', name: 'Break it', Body: BreakView },
  { id: 'bloom', name: 'Bloom filter', Body: BloomView },
  { id: 'keys', name: 'Your own keys', Body: OwnKeysView, needsOpenStore: true },
  { id: 'labs', name: 'Labs', Body: LabsView },
];

function Share({ model }: { model: Model }) {
  const link = linkTo(model.scene);
  const [note, setNote] = useMessage<string>([link]);
  const share = async () => {
    if (model.store.loaded) {
      setNote('A store made from your file stays in this page, so it has no link.', [link]);
      return;
    }
    try {
      await navigator.clipboard.writeText(location.href.replace(/#.*/, '') + link);
      setNote('Copied. The link restores this store and this view.', [link]);
    } catch {
      setNote('The link is in the address bar. It restores this store and this view.', [link]);
    }
  };
  return (
    <div class="share">
      <span role="status">{note}</span>
      <Button onPress={share}>Copy link</Button>
    </div>
  );
}

function Notices({ version }: { version: string }) {
  return (
    <footer>
      Petal {version}, compiled to WebAssembly. Every figure comes from the engine, and nothing leaves this page.
      <details>
        <summary>Notices of the software in this page</summary>
        {BUILT.notices.map(([name, text]) => (
          <details>
            <summary>{name}</summary>
            <pre class="scroll" tabIndex={0}>
              {text}
            </pre>
          </details>
        ))}
      </details>
    </footer>
  );
}

function DamageNotice({ store }: { store: Store }) {
  return store.damage.map(([file, { offset, problem }]) => (
    <p class="problem wide" role="status">
      {file} is damaged at byte {count(offset)}: {problem}.{' '}
      {file.endsWith('.sst')
        ? 'A read that needs that part fails.'
        : store.state.tree && 'The open store answers from memory, and would meet the damage only after a crash.'}
    </p>
  ));
}

function App({ model }: { model: Model }) {
  const [, redraw] = useState({});
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const writeAddress = followAddress(model);
    model.onChange = () => {
      writeAddress();
      redraw({});
    };
  }, []);

  const { place, store, progress } = model;
  const go = model.go.bind(model);
  const view = VIEWS.find(({ id }) => id === place.view) ?? FIRST_VIEW;
  const { version, tree } = store.state;
  useLayoutEffect(() => {
    // The control that was used may have gone, and the keyboard's focus with it.
    if (version && document.activeElement === document.body) main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [view, place.lab]);
  return (
    <>
      <header>
        <h1>
          <span>Petal</span> playground
        </h1>
        <p>A real LSM storage engine, running in this page.</p>
        <Share model={model} />
      </header>
      <nav aria-label="Views">
        {VIEWS.map(({ id, name }) => (
          <button type="button" aria-current={id === view.id ? 'page' : undefined} onClick={() => go({ view: id })}>
            {name}
          </button>
        ))}
      </nav>
      <main ref={main} tabIndex={-1} aria-busy={model.busy > 0 && !model.playing}>
        <DamageNotice store={store} />
        {!version ? (
          <p class="caption">Starting the engine…</p>
        ) : !tree && view.needsOpenStore ? (
          <section class="wide">
            <p>The store has crashed, and only its files are left.</p>
            <div class="controls">
              <Button main onPress={() => model.change('recover')}>
                Recover
              </Button>
              <Button onPress={() => model.change('repair')}>Repair</Button>
              <Button onPress={() => model.replace(FIRST_STORE)}>Start over</Button>
            </div>
          </section>
        ) : (
          <view.Body key={view.id} model={model} place={place} go={go} />
        )}
      </main>
      <aside>
        <Problem text={model.error} />
        {model.busy > 0 && !model.playing && (
          <div class="working">
            <progress aria-label="Progress" value={progress && progress.done / progress.total} />
            {progress ? (
              <>
                {count(progress.done)} of {count(progress.total)} writes{' '}
                <Button onPress={() => model.stop()}>Stop</Button>
              </>
            ) : (
              'Working…'
            )}
          </div>
        )}
      </aside>
      <Notices version={version} />
    </>
  );
}

render(<App model={new Model()} />, document.body);
