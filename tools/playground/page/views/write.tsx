// Write: keys go in at the top, and flushes and compactions take them down the tree.
import { FIRST_STORE, newStore, put, remove } from '../journal';
import { logOf, writeAmplification, writtenBytes } from '../figures';
import { Bar, Button, Card, Entries, Field, Select, Tiles } from '../parts/controls';
import { EventLine } from '../parts/events';
import { Narration } from '../parts/narration';
import { Row, TreePicture } from '../parts/tree';
import type { ViewProps } from '../place';
import type { Tree } from '../protocol';
import type { Store } from '../store';
import { count, counted, size, sum, tableName, times } from '../text';

const SHOWN_EVENTS = 50;

function Amplification({ store, tree }: { store: Store; tree: Tree }) {
  const { files, live_keys, live_bytes } = store.shown;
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
          `${size(stored)} on disk${live_bytes === undefined ? '' : ` for ${size(live_bytes)}`}`,
        ],
      ]}
    />
  );
}

function Player({ model, place, go, tree }: ViewProps & { tree: Tree }) {
  const series = ['ascending', 'overwrites', 'deletes'].find((name) => name === place.series) ?? 'scattered';
  const fill = tree.memtable_entries && Math.min(tree.memtable_bytes / model.store.settings.memtable, 1);
  const { moment, queued, shown } = model.store;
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
            <Button onPress={() => model.pour(series, amount)}>Pour {count(amount)}</Button>
          ))}
        </span>
      </div>
      <Narration look={moment ? 'narration steady happening' : 'narration steady'}>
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
      </Narration>
      <Row
        name="memtable"
        tone="memory"
        note={`${counted(tree.memtable_entries, 'entry', 'entries')}, ${Math.round(100 * fill)}% full`}
      >
        <div class="fill" style={{ width: `${100 * fill}%` }} />
      </Row>
      <TreePicture
        state={shown}
        tree={tree}
        before={moment?.before}
        made={moment?.event.outputs.map((table) => table.number)}
        onOpen={(table) => go({ view: 'table', file: tableName(table), offset: undefined })}
      />
    </Card>
  );
}

/** What the last press of Flush or Compact all did, or why it did nothing. */
function outcomeOf({ last }: Store) {
  if (last?.line !== 'flush' && last?.line !== 'compact') return undefined;
  if (last.events.length > 0 || last.error) return last.events.map((event) => <EventLine event={event} />);
  return last.line === 'flush'
    ? 'The memtable is empty, so there was nothing to flush.'
    : 'The store has no tables, so there was nothing to compact.';
}

function OneKey({ model, place, go }: ViewProps) {
  const { put: key = 'peach', value = 'orange' } = place;
  const { store } = model;
  const log = logOf(store.shown);
  const write = () => model.change(put(key, value));
  return (
    <Card title="Put and delete" caption="Every write, even a delete, goes to the write-ahead log (WAL) first.">
      <div class="controls">
        <Field label="Key" value={key} onChange={(text) => go({ put: text })} onEnter={write} />
        <Field label="Value" value={value} onChange={(text) => go({ value: text })} onEnter={write} />
        <Button main onPress={write}>
          Put
        </Button>
        <Button onPress={() => model.change(remove(key))}>Delete</Button>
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
        <Button onPress={() => model.change('flush')}>Flush</Button>
        <Button onPress={() => model.change('compact')}>Compact all</Button>
        <Button onPress={() => model.replace([newStore(store.settings)])}>Empty the store</Button>
        {place.view !== 'labs' && <Button onPress={() => model.replace(FIRST_STORE)}>Start over</Button>}
      </div>
      <Narration look="outcome">{outcomeOf(store)}</Narration>
    </Card>
  );
}

function History({ store, tree }: { store: Store; tree: Tree }) {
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
        {store.events
          .slice(-SHOWN_EVENTS)
          .reverse()
          .map((event) => (
            <li value={event.serial}>
              <EventLine event={event} />
            </li>
          ))}
      </ol>
    </Card>
  );
}

export function WriteView(props: ViewProps) {
  const { store } = props.model;
  const { tree } = store.shown;
  if (!tree) return null;
  return (
    <>
      <Amplification store={store} tree={tree} />
      <Player {...props} tree={tree} />
      <OneKey {...props} />
      <History store={store} tree={tree} />
    </>
  );
}
