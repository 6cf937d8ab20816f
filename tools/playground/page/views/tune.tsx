// Tune: the same writes again under other settings, and what each choice costs.
import { useEffect, useState } from 'preact/hooks';
import { useAnswer } from '../hooks';
import { newStore, writesOf, type Settings } from '../journal';
import { measuredRate, writeAmplification } from '../figures';
import { RateChart } from '../parts/chart';
import { Answered, Button, Card, Grid, Select, Slider, Tiles } from '../parts/controls';
import type { ViewProps } from '../place';
import { count, counted, percent, size, times } from '../text';

const MEMTABLE_SIZES = [4096, 16384, 65536, 262144, 1048576];

/** A row for each choice of settings that has been tried on the present writes. */
const trials = { writes: '', rows: new Map<string, string[]>() };

function describe({ filter, bits, budget, memtable, merging, compression }: Settings): string {
  const filters = filter === 'none' ? 'no filter' : `${filter === 'bloom' ? 'Bloom' : filter} ${bits}, ${budget}`;
  return `${filters}, ${size(memtable)}${merging === 'on' ? '' : ', no merging'}${compression === 'lz4' ? ', LZ4' : ''}`;
}

export function TuneView({ model }: ViewProps) {
  const [draft, setDraft] = useState(model.settings);
  useEffect(() => setDraft(model.settings), [model.journal[0]]);
  const choice = (name: keyof Settings) => ({
    value: draft[name],
    onChange: (value: string) =>
      setDraft({ ...draft, [name]: typeof draft[name] === 'number' ? Number(value) : value }),
  });

  const measured = useAnswer(async () => {
    const {
      state: { tree },
      settings,
      journal,
    } = model;
    const measurement = await model.engine.ask('measure');
    if (!tree || model.busy) return undefined;
    const wasted = count((1000 * measurement.on.block_reads) / measurement.lookups);
    const writes = writesOf(journal).join();
    if (trials.writes !== writes) trials.rows.clear();
    trials.writes = writes;
    trials.rows.set(describe(settings), [
      count(tree.runs.length),
      times(writeAmplification(tree)),
      size(tree.table_bytes),
      size(tree.filter_bytes),
      percent(measuredRate(measurement)),
      wasted,
    ]);
    return { tree, wasted, rate: measuredRate(measurement) };
  }, [model.revision]);
  const whatIf = useAnswer(() => model.engine.ask('what-if'), [model.revision]);
  const { tree = model.state.tree, wasted = '–', rate = NaN } = measured.value ?? {};
  if (!tree) return null;

  return (
    <>
      <Tiles
        tiles={[
          [wasted, 'reads per 1,000 absent keys', `predicted: up to ${count(1000 * tree.predicted_rate)}`],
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
          <Button
            main
            disabled={model.busy > 0}
            onPress={() => model.apply([newStore(draft), ...writesOf(model.journal)])}
          >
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
                {model.settings.budget === 'shared' &&
                  ' The dots share the budget ideally among today’s runs. The store had to share it as it grew.'}
              </p>
            </>
          )}
        />
      </Card>
      <Card wide title="What you have tried" caption="Each row is the same writes under other settings.">
        <Answered
          answer={measured}
          draw={() => (
            <Grid
              label="Trials"
              head={['settings', 'runs', 'write amp.', 'tables', 'filters', 'false positives', 'reads per 1,000']}
              rows={[...trials.rows].map(([name, cells]) => [name, ...cells])}
              marked={[...trials.rows.keys()].indexOf(describe(model.settings))}
            />
          )}
        />
      </Card>
    </>
  );
}
