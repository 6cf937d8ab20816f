// Write: keys go in at the top, and flushes and compactions take them down the tree.
import { useEffect, useState } from 'preact/hooks';
import { FIRST_STORE, newStore, put, remove } from '../journal';
import { writeAmplification, writtenBytes } from '../figures';
import type { Model } from '../model';
import { Bar, Button, Card, Entries, Field, Select, Tiles } from '../parts/controls';
import { Row, TreePicture } from '../parts/tree';
import type { ViewProps } from '../place';
import type { EngineEvent, EventTable, Tree } from '../protocol';
import { capital, count, counted, size, sum, tableName, times } from '../text';

function describe({ event, inputs, outputs, bytes_written }: EngineEvent): string {
  const entries = (tables: EventTable[]) => counted(sum(tables.map((table) => table.entries)), 'entry', 'entries');
  const levels = (tables: EventTable[]) => [...new Set(tables.map((table) => `L${table.level}`))].join(' and ');
  if (event === 'failure') return 'Nothing is lost, and the store will try again.';
  if (event === 'flush')
    return outputs[0]
      ? `${entries(outputs)} became table #${outputs[0].number} in L0, ${size(bytes_written)}.`
      : 'Nothing was left to write.';
  const taken = `${counted(inputs.length, 'table')} of ${levels(inputs)}`;
  if (outputs.length === 0) return `${taken} held nothing worth keeping.`;
  if (bytes_written === 0) return `${taken} moved to ${levels(outputs)} without being rewritten.`;
  const dead = sum(inputs.map((table) => table.entries)) - sum(outputs.map((table) => table.entries));
  const dropped = dead > 0 ? `, ${counted(dead, 'dead entry', 'dead entries')} dropped` : '';
  return `${taken} became ${outputs.length} in ${levels(outputs)}: ${size(bytes_written)} written${dropped}.`;
}

function EventLine({ event }: { event: EngineEvent }) {
  return (
    <>
      <b class={event.event}>
        {capital(event.event)}: {event.reason}.
      </b>{' '}
      {describe(event)}
    </>
  );
}

function Amplification({ model, tree }: { model: Model; tree: Tree }) {
  const { files, live_keys, live_bytes } = model.state;
  const stored = tree.table_bytes + sum(files.filter((file) => file.name.endsWith('.wal')).map((file) => file.bytes));
  return (
    <Tiles
      tiles={[
        [live_keys === undefined ? '–' : count(live_keys), 'live keys', `after ${counted(tree.sequence, 'write')}`],
        [
          times(writeAmplification(tree)),
          'write amplification',
          `${size(writtenBytes(tree))} written for ${size(tree.user_bytes)}`,
        ],
        [
          counted(tree.runs.length, 'run'),
          'read amplification',
          `with filters, ${tree.predicted_rate.toFixed(3)} reads expected`,
        ],
        [
          times(stored / (live_bytes ?? 0)),
          'space amplification',
          `${size(stored)} on disk for ${size(live_bytes ?? 0)}`,
        ],
      ]}
    />
  );
}

function Player({ model, place, go, tree }: ViewProps & { tree: Tree }) {
  const series = ['ascending', 'overwrites', 'deletes'].find((name) => name === place.series) ?? 'scattered';
  const fill = tree.memtable_entries && Math.min(tree.memtable_bytes / model.settings.memtable, 1);
  const { moment, queued } = model;
  return (
    <Card wide title="The tree" caption="Each box is an SSTable, drawn over its range of keys. Click one to open it.">
      <div class="controls">
        <Button main onPress={() => (model.playing ? model.pause() : model.play(series))}>
          {model.playing ? 'Pause' : 'Play'}
        </Button>
        <Button
          onPress={() => {
            model.pause();
            return model.step(series);
          }}
        >
          Step
        </Button>
        <Select
          label="Writes"
          value={series}
          options={[
            ['scattered', 'new keys, scattered'],
            ['ascending', 'new keys, in order'],
            ['overwrites', 'overwrites'],
            ['deletes', 'deletes'],
          ]}
          onChange={(value) => {
            go({ series: value });
            if (model.playing) model.play(value);
          }}
        />
        <span class="group">
          {[1000, 10_000, 200_000].map((amount) => (
            <Button onPress={() => model.apply([`pour ${series} ${amount}`])}>Pour {count(amount)}</Button>
          ))}
        </span>
      </div>
      <p class={moment ? 'narration steady happening' : 'narration steady'} role="status">
        <span>
          {moment ? (
            <EventLine event={moment.event} />
          ) : model.playing ? (
            'Each write goes to the log, and then into the memtable.'
          ) : (
            'Press Play to watch the memtable fill, or Step to go to the next flush or compaction.'
          )}
          {queued.length > 0 &&
            !model.playing &&
            ` ${counted(queued.length, 'more event follows', 'more events follow')}.`}
        </span>
      </p>
      <Row
        name="memtable"
        tone="memory"
        note={`${counted(tree.memtable_entries, 'entry', 'entries')}, ${Math.round(100 * fill)}% full`}
      >
        <div class="fill" style={{ width: `${100 * fill}%` }} />
      </Row>
      <TreePicture
        state={model.state}
        tree={tree}
        before={moment?.before}
        made={moment?.event.outputs.map((table) => table.number)}
        onOpen={(table) => go({ view: 'table', file: tableName(table), offset: undefined })}
      />
    </Card>
  );
}

function OneKey({ model }: { model: Model }) {
  const [key, setKey] = useState('peach');
  const [value, setValue] = useState('orange');
  const log = model.state.files.filter((file) => file.name.endsWith('.wal')).at(-1);
  return (
    <Card title="Put and delete" caption="Every write, even a delete, goes to the write-ahead log (WAL) first.">
      <div class="controls">
        <Field label="Key" value={key} onChange={setKey} onEnter={() => model.watch(put(key, value))} />
        <Field label="Value" value={value} onChange={setValue} onEnter={() => model.watch(put(key, value))} />
        <Button main onPress={() => model.watch(put(key, value))}>
          Put
        </Button>
        <Button onPress={() => model.watch(remove(key))}>Delete</Button>
      </div>
      <h3>
        {log
          ? `The end of ${log.name}: ${counted(log.writes ?? 0, 'write')}, ${size(log.bytes)}`
          : 'There is no WAL: every write is in a table'}
      </h3>
      <div class="log">
        <Entries label="The end of the WAL" entries={log?.entries ?? []} />
      </div>
      <div class="controls">
        <Button onPress={() => model.watch('flush')}>Flush</Button>
        <Button onPress={() => model.watch('compact')}>Compact all</Button>
        <Button onPress={() => model.apply([newStore(model.settings)])}>Empty the store</Button>
        <Button onPress={() => model.apply(FIRST_STORE)}>Start over</Button>
      </div>
    </Card>
  );
}

function History({ model, tree }: { model: Model; tree: Tree }) {
  const bars: [string, number][] = [
    ['you gave', tree.user_bytes],
    ['WAL', tree.log_bytes],
    ['flushes', tree.flush_bytes],
    ['compactions', tree.compaction_bytes],
  ];
  const most = Math.max(...bars.map(([, bytes]) => bytes));
  return (
    <Card
      title="What the engine did"
      caption={`${counted(tree.flushes, 'flush', 'flushes')} and ${counted(tree.compactions, 'compaction')} so far, and the bytes written.`}
    >
      {bars.map(([label, bytes], i) => (
        <Bar label={label} tone={i ? 'petal thin' : 'thin'} share={bytes / most} figure={size(bytes)} />
      ))}
      <ol class="events scroll" tabIndex={0} aria-label="Events, newest first">
        {model.events.map((event) => (
          <li value={event.serial}>
            <EventLine event={event} />
          </li>
        ))}
      </ol>
    </Card>
  );
}

export function WriteView(props: ViewProps) {
  const { model } = props;
  useEffect(
    () => () => {
      model.catchUp();
      model.pause();
    },
    [],
  );
  if (!model.tree) return null;
  return (
    <>
      <Amplification model={model} tree={model.tree} />
      <Player {...props} tree={model.tree} />
      <OneKey model={model} />
      <History model={model} tree={model.tree} />
    </>
  );
}
