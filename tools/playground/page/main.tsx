// The frame around the views: the tabs, links, the progress of long tasks, and the notices.
import { render, type ComponentType } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useWindowEvent } from './hooks';
import { FIRST_STORE, isLinkable } from './journal';
import { LABS } from './labs';
import { Model } from './model';
import { Button, Problem } from './parts/controls';
import { linkTo, placeOf, type Place, type ViewProps } from './place';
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
  id: string;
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

function Share({ model, place }: { model: Model; place: Place }) {
  const [note, setNote] = useState('');
  useEffect(() => setNote(''), [place, model.revision]);
  const share = async () => {
    if (!isLinkable(model.journal)) {
      setNote('A store made from your file stays in this page, so it has no link.');
      return;
    }
    const link = linkTo(place, model.journal);
    history.replaceState(history.state, '', link);
    try {
      await navigator.clipboard.writeText(link);
      setNote('Copied. The link restores this store and this view.');
    } catch {
      setNote('The link is in the address bar. It restores this store and this view.');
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

function App({ model }: { model: Model }) {
  const [, redraw] = useState({});
  const [place, setPlace] = useState<Place>({});
  const [linkProblem, setLinkProblem] = useState('');
  const main = useRef<HTMLElement>(null);
  model.onChange = () => redraw({});

  const followLink = () => {
    const { store, ...linked } = placeOf(location.hash);
    const journal = store?.split(',');
    const usable = journal && isLinkable(journal);
    const lab = LABS.find(({ id }) => id === linked.lab);
    setLinkProblem(journal && !usable ? 'The store in this link cannot be read, so it was not restored.' : '');
    setPlace({ ...lab?.place, ...linked });
    if (usable || lab || model.journal.length === 0) void model.apply(usable ? journal : (lab?.setup ?? FIRST_STORE));
    history.replaceState({ view: linked.view, lab: linked.lab }, '');
  };
  useLayoutEffect(followLink, []);
  // Back and Forward move between views, and leave the store alone. An address that was typed has no state.
  useWindowEvent('popstate', () => {
    const visited = history.state as Place | null;
    if (!visited) followLink();
    else
      setPlace((before) => ({
        ...before,
        view: visited.view,
        lab: visited.lab === before.lab ? before.lab : undefined,
      }));
  });

  const go = (changes: Place) => {
    const { view = FIRST_VIEW.id, lab } = { ...place, ...changes };
    if (view !== (place.view ?? FIRST_VIEW.id) || lab !== place.lab) {
      history.pushState(
        { view, lab },
        '',
        `#${new URLSearchParams(view === 'labs' && lab ? { view, lab } : { view }).toString()}`,
      );
      // The control that was used is about to go, and the keyboard's focus would go with it.
      if (main.current?.contains(document.activeElement)) main.current.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    setLinkProblem('');
    model.error = '';
    setPlace((before) => ({ ...before, ...changes }));
  };

  const view = VIEWS.find(({ id }) => id === place.view) ?? FIRST_VIEW;
  const { version, tree } = model.state;
  const { progress } = model;
  return (
    <>
      <header>
        <h1>
          <span>Petal</span> playground
        </h1>
        <p>A real LSM storage engine, running in this page.</p>
        <Share model={model} place={place} />
      </header>
      <nav aria-label="Views">
        {VIEWS.map(({ id, name }) => (
          <button type="button" aria-current={id === view.id ? 'page' : undefined} onClick={() => go({ view: id })}>
            {name}
          </button>
        ))}
      </nav>
      <main ref={main} tabIndex={-1} aria-busy={model.busy > 0 && !model.playing}>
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
              <Button onPress={() => model.apply(FIRST_STORE)}>Start over</Button>
            </div>
          </section>
        ) : (
          <view.Body key={view.id} model={model} place={place} go={go} />
        )}
      </main>
      <aside>
        <Problem text={linkProblem || model.error} />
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
