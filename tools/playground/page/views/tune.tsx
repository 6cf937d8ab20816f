// Tune: the same writes again under other settings, and what each choice costs.
import { useReading } from '../hooks';
import { isLinkable, newStore, settingsOf, type Settings } from '../journal';
import { measuredRate, writeAmplification } from '../figures';
import { RateChart } from '../parts/chart';
import { Answered, Button, Card, Grid, Select, Slider, Tiles } from '../parts/controls';
import type { ViewProps } from '../place';
import type { Measurement } from '../protocol';
import { count, counted, percent, size, times } from '../text';
import { readTrials, trialOf, withTrial, writeTrials, type Trial } from '../trials';

const MEMTABLE_SIZES = [4096, 16384, 65536, 262144, 1048576];

function describe({ filter, bits, budget, memtable, merging, compression }: Settings): string {
  const filters = filter === 'none' ? 'no filter' : `${filter === 'bloom' ? 'Bloom' : filter} ${bits}, ${budget}`;
  return `${filters}, ${size(memtable)}${merging === 'on' ? '' : ', no merging'}${compression === 'lz4' ? ', LZ4' : ''}`;
}

const perThousand = (reads: number) => (reads < 10 ? String(Number(reads.toFixed(1))) : count(reads));

/** The reads that the tables' rates predict for these very keys, and where 19 measurements in 20 should fall. */
function prediction({ lookups, predicted_reads, deviation }: Measurement): string {
  const reads = (deviations: number) =>
    perThousand((1000 * Math.max(predicted_reads + deviations * deviation, 0)) / lookups);
  return `predicted: ${reads(0)} (95% interval: ${reads(-1.96)} to ${reads(1.96)})`;
}

const rowOf = ({ start, figures: [runs = 0, written = 0, tables = 0, filters = 0, rate = 0, reads = 0] }: Trial) => [
  describe(settingsOf([start])),
  perThousand(reads),
  percent(rate),
  count(runs),
  times(written),
  size(tables),
  size(filters),
];

export function TuneView({ model, place, go }: ViewProps) {
  const { store } = model;
  const draft = place.draft && isLinkable([place.draft]) ? settingsOf([place.draft]) : store.settings;
  const choice = (name: keyof Settings) => ({
    value: draft[name],
    onChange: (value: string) => go({ draft: newStore({ ...draft, [name]: value }) }),
  });

  const measured = useReading(model, async (engine, store) => ({ store, measurement: await engine.ask('measure') }));
  const whatIf = useReading(model, (engine) => engine.ask('what-if'));
  const { store: shown = store, measurement } = measured.value ?? {};
  const { tree } = shown.state;
  if (!tree) return null;
  const rate = measurement ? measuredRate(measurement) : NaN;
  const wasted = measurement ? perThousand((1000 * measurement.on.block_reads) / measurement.lookups) : '–';
  const earlier = readTrials(place.trials, store);
  const trials = withTrial(earlier.trials, measurement && trialOf(shown, measurement));

  // The present store joins the trials as it goes. A damaged one cannot be measured, but can be rebuilt.
  const rebuild = () =>
    model.rebuild(draft, async (engine, store) => {
      const trial = await engine.ask('measure').then(
        (last) => trialOf(store, last),
        () => undefined,
      );
      return { trials: writeTrials(withTrial(readTrials(model.place.trials, store).trials, trial), store) };
    });

  return (
    <>
      <Tiles
        tiles={[
          [wasted, 'reads per 1,000 absent keys', measurement && prediction(measurement)],
          [percent(rate), 'false positives', `over ${counted(tree.runs.length, 'run')}`],
          [size(tree.filter_bytes), 'of filters in memory', `${tree.bits_per_key.toFixed(1)} bits per key`],
          [times(writeAmplification(tree)), 'write amplification', counted(tree.compactions, 'compaction')],
        ]}
      />
      <Card title="Settings" caption="The store is built again from the same writes, so only the settings differ.">
        <div class="controls pairs">
          <Slider label="Bits per key" least={1} most={24} {...choice('bits')} />
          <Select
            label="Filter"
            options={[
              ['bloom', 'Bloom'],
              ['ribbon', 'ribbon'],
              ['none', 'none'],
            ]}
            {...choice('filter')}
          />
          <Select
            label="Budget"
            options={[
              ['shared', 'shared'],
              ['uniform', 'uniform'],
            ]}
            {...choice('budget')}
          />
          <Select
            label="Memtable"
            options={MEMTABLE_SIZES.map((bytes) => [bytes, size(bytes)])}
            {...choice('memtable')}
          />
          <Select
            label="Merging"
            options={[
              ['on', 'on'],
              ['off', 'off'],
            ]}
            {...choice('merging')}
          />
          <Select
            label="Compression"
            options={[
              ['none', 'none'],
              ['lz4', 'LZ4'],
            ]}
            {...choice('compression')}
          />
        </div>
        <div class="controls">
          <Button main disabled={model.busy > 0} onPress={rebuild}>
            Rebuild with these
          </Button>
        </div>
        <Grid
          label="Each run's filter"
          head={['run', 'entries', 'bits per key', 'predicted rate']}
          rows={tree.runs
            .slice(0, 50)
            .map((run) => [run.name, count(run.entries), run.bits_per_key.toFixed(1), percent(run.predicted_rate)])}
        />
      </Card>
      <Card
        title="False positives against bits per key"
        caption="Lines are predictions. Dots are real filters, built over this store’s keys."
      >
        <Answered
          answer={whatIf}
          draw={({ choices, lookups }) => (
            <>
              <RateChart choices={choices} bits={tree.bits_per_key} rate={rate} />
              <p class="caption">
                Each filter met {count(lookups)} absent keys, and has no dot if none fooled it.
                {store.settings.budget === 'shared' &&
                  ' The dots share the budget ideally among today’s runs. The store had to share it as it grew.'}
              </p>
            </>
          )}
        />
      </Card>
      <Card
        wide
        title="What you have tried"
        caption={`Each row is the same writes under other settings.${earlier.dropped ? ` The store has had other writes since ${counted(earlier.dropped, 'earlier trial')}, so this table starts again.` : ''}`}
      >
        <Answered
          answer={measured}
          draw={() => (
            <Grid
              label="Trials"
              head={['settings', 'reads per 1,000', 'false positives', 'runs', 'write amp.', 'tables', 'filters']}
              rows={trials.map(rowOf)}
              marked={trials.findIndex(({ start }) => start === shown.journal[0])}
            />
          )}
        />
      </Card>
    </>
  );
}
