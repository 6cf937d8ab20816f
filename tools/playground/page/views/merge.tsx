// The merging iterator: what each run holds for a few keys, above what petal_iter gives for them.
import { useReading } from '../hooks';
import { Answered, Button, Card, EntryValue, Field, Grid, Key } from '../parts/controls';
import { numberIn, type ViewProps } from '../place';
import type { Entry, Hex, Results } from '../protocol';
import { count, counted, hexOf, sum, word } from '../text';
import { versionsBetween, type Source } from '../versions';

const MOST_KEYS = 200;
const MOST_SKIPPED = 80;
const MOST_COLUMNS = 8; // With more runs than this, they share one column.
const MOST_VERSIONS = 3;

function Steps({ scan, sources }: { scan: Results['scan']; sources: Source[] }) {
  const used = sources.filter((source) => source.entries.length > 0);
  const versions = new Map<Hex, { run: string; entry: Entry }[]>();
  for (const { name, entries } of used)
    for (const entry of entries)
      versions.set(entry.key_hex, [...(versions.get(entry.key_hex) ?? []), { run: name, entry }]);
  const given = new Map(scan.entries.map((entry) => [entry.key_hex, entry.value_hex]));
  const skipped = [...versions.keys()].filter((key) => !given.has(key)).sort();
  const shared = used.length > MOST_COLUMNS;
  const columns = shared ? ['its entries, newest first'] : used.map((source) => source.name);

  const rows = [...given.keys(), ...skipped.slice(-MOST_SKIPPED)].sort().map((key) => {
    const [value, all = []] = [given.get(key), versions.get(key)];
    const cell = (column: string) => {
      const here = all.filter(({ run }) => shared || run === column);
      return [
        ...here.slice(0, MOST_VERSIONS).map((version) => (
          <div class={version === all[0] ? '' : 'hidden'}>
            {shared && `${version.run}: `}
            <EntryValue entry={version.entry} longest={24} />
          </div>
        )),
        here.length > MOST_VERSIONS && `and ${count(here.length - MOST_VERSIONS)} more`,
      ];
    };
    return [
      <Key hex={key} longest={14} />,
      value === undefined ? (
        'skipped'
      ) : (
        <b class="hit">
          <Key hex={value} longest={24} />
        </b>
      ),
      ...columns.map(cell),
    ];
  });
  return (
    <>
      <p role="status">
        {counted(sum(used.map((source) => source.entries.length)), 'entry', 'entries')} gave{' '}
        {counted(given.size, 'key')}.{scan.ended && ' That is the end of the store.'}
        {!scan.ended && given.size === MOST_KEYS && ' The page lists no more, so start at a later key.'}
        {skipped.length > MOST_SKIPPED &&
          ` Of ${count(skipped.length)} skipped keys, the last ${MOST_SKIPPED} are shown.`}
      </p>
      <Grid
        label="Each run's entries"
        head={['key', 'iterator', ...columns]}
        rows={rows}
        marked={scan.ended ? -1 : rows.length - 1}
        follow={rows.length - 1}
      />
    </>
  );
}

export function Merge({ model, place, go, wide }: ViewProps & { wide?: boolean }) {
  const from = place.from ?? 'lime';
  const moves = numberIn(place.moves, 1, MOST_KEYS, 3);
  const answer = useReading(
    model,
    async (engine, { state }) => {
      const scan = await engine.ask('scan', word(from), moves);
      const last = scan.ended ? undefined : scan.entries.at(-1)?.key_hex;
      return { scan, sources: await versionsBetween(engine, state, hexOf(from), last) };
    },
    [from, moves],
  );
  return (
    <Card
      wide={wide}
      title="Scan with the merging iterator"
      caption="Each run is sorted. The iterator takes the smallest key among them, and gives only its newest version."
    >
      <div class="controls">
        <Field label="Start at" value={from} onChange={(value) => go({ from: value, moves: '1' })} />
        <Button
          main
          disabled={answer.value?.scan.ended || moves === MOST_KEYS}
          onPress={() => go({ moves: String(moves + 1) })}
        >
          Next key
        </Button>
        <Button onPress={() => go({ moves: '1' })}>Rewind</Button>
      </div>
      <Answered answer={answer} draw={(value) => <Steps {...value} />} />
    </Card>
  );
}
