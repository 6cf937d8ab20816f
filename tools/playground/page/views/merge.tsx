// The merging iterator: what each run holds for a few keys, above what petal_iter gives for them.
import { useAnswer } from '../hooks';
import { Answered, Button, Card, EntryValue, Field, Grid, Key } from '../parts/controls';
import { numberIn, type ViewProps } from '../place';
import { counted, hexOf, sum, word } from '../text';
import { versionsBetween } from '../versions';

const MOST_KEYS = 40;

export function Merge({ model, place, go, wide }: ViewProps & { wide?: boolean }) {
  const from = place.from ?? 'lime';
  const moves = numberIn(place.moves, 1, MOST_KEYS, 3);
  const answer = useAnswer(async () => {
    const scan = await model.engine.ask('scan', word(from), moves);
    const sources = await versionsBetween(
      model.engine,
      model.state,
      hexOf(from),
      scan.ended ? undefined : scan.entries.at(-1)?.key_hex,
    );
    return { scan, sources };
  }, [from, moves, model.revision]);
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
      <Answered
        answer={answer}
        draw={({ scan, sources }) => {
          const used = sources.filter((source) => source.entries.length > 0);
          const keys = [...new Set(used.flatMap((source) => source.entries.map((entry) => entry.key_hex)))]
            .sort()
            .slice(-2 * MOST_KEYS);
          const rows = keys.map((key) => {
            const given = scan.entries.find((entry) => entry.key_hex === key);
            const newest = used.flatMap((source) => source.entries).find((entry) => entry.key_hex === key);
            return [
              <Key hex={key} longest={14} />,
              given ? (
                <b class="hit">
                  <Key hex={given.value_hex} longest={wide ? 24 : 12} />
                </b>
              ) : (
                'skipped'
              ),
              ...used.map((source) =>
                source.entries
                  .filter((entry) => entry.key_hex === key)
                  .slice(0, 3)
                  .map((entry) => (
                    <div class={entry === newest ? '' : 'hidden'}>
                      <EntryValue entry={entry} longest={wide ? 24 : 12} />
                    </div>
                  )),
              ),
            ];
          });
          return (
            <>
              <Grid
                label="Each run's entries"
                head={['key', 'iterator', ...used.map((source) => source.name)]}
                rows={rows}
                marked={scan.ended ? -1 : rows.length - 1}
              />
              <p role="status">
                {counted(sum(used.map((source) => source.entries.length)), 'entry', 'entries')} gave{' '}
                {counted(scan.entries.length, 'key')}.{scan.ended && ' That is the end of the store.'}
              </p>
            </>
          );
        }}
      />
    </Card>
  );
}
