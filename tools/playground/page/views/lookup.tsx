// Look up: one key's way through the memtable and the runs, as petal_trace recorded it.
import { readsOf } from '../figures';
import { useMessage, useReading } from '../hooks';
import { Bits, bitsOf, Probes } from '../parts/bits';
import { Answered, Button, Card, Field, Key, Switch } from '../parts/controls';
import { Narration } from '../parts/narration';
import { Savings, SecondFilters } from '../parts/savings';
import { axisOf, Row, span } from '../parts/tree';
import { numberIn, type ViewProps } from '../place';
import type { Hex, Probe, State, Step, Trace } from '../protocol';
import { count, counted, hexOf, messageOf, tableName, textOf } from '../text';
import { Merge } from './merge';

const MOST_STEPS = 14;

function outcome(step: Step): [tone: string, words: string] {
  switch (step.verdict) {
    case 'empty':
      return ['', 'empty'];
    case 'out_of_range':
      return ['', 'outside its key range'];
    case 'filter_no':
      if (step.summary === false) return ['no', 'summary of L0: no'];
      if (step.second_filter === false) return ['no', 'second filter: no'];
      return ['no', step.table ? 'filter: no, read avoided' : 'not here'];
    case 'miss':
      return step.table ? ['wasted', step.probe ? 'false positive' : 'read, and not there'] : ['no', 'not here'];
    case 'too_new':
      return ['wasted', 'too new for the snapshot'];
    case 'found':
      return ['hit', `found: sequence ${count(step.sequence)}`];
    case 'not_reached':
      return ['', 'not asked: it is older'];
    default:
      return ['hit', `tombstone: sequence ${count(step.sequence)}`];
  }
}

function FilterTest({ probe }: { probe: Probe }) {
  const maybe = probe.passed === probe.probes;
  if (probe.filter === 'ribbon')
    return (
      <p>
        The key’s hash picks row {count(probe.line)} of the ribbon’s {count(probe.lines)}.{' '}
        {maybe
          ? `All ${probe.probes} columns give 0, so: maybe.`
          : `Column ${probe.passed + 1} of ${probe.probes} gives 1, so: no.`}
      </p>
    );
  const cells = bitsOf(probe.bits_hex);
  return (
    <div class="probing">
      <div>
        <p>
          The hash picks {counted(probe.probes, 'bit')} in filter line {count(probe.line + 1)} of {count(probe.lines)}.{' '}
          {maybe ? 'All are 1: maybe.' : 'Any 0 means no.'}
        </p>
        <Probes brief cells={cells} probed={probe.positions} />
      </div>
      <Bits cells={cells} columns={64} probed={probe.positions} label="The 512 bits of that line" />
    </div>
  );
}

function Path({ go, state, trace, keyHex }: ViewProps & { state: State; trace: Trace; keyHex: Hex }) {
  const { tables = [], runs = [] } = state.tree ?? {};
  const axis = axisOf(state, tables, [keyHex]);
  // Of very many runs, the first few and those that cost a read say it all.
  const telling = trace.steps.filter(
    (step, i) =>
      i < MOST_STEPS / 2 || trace.steps.length <= MOST_STEPS || step.block_reads > 0 || step.second_filter === false,
  );
  const steps = telling.length > MOST_STEPS ? [...telling.slice(0, MOST_STEPS - 1), ...telling.slice(-1)] : telling;
  return (
    <ol class="path">
      {steps.map((step) => {
        const [tone, words] = outcome(step);
        return (
          <li>
            <Row name={step.table ? (runs[step.run]?.name ?? '') : 'memtable'} note={words} tone={tone}>
              {step.table === 0 && <div class="table asked whole" />}
              {tables
                .filter((table) => step.table && table.run === step.run)
                .map((table) => (
                  <div
                    class={table.number === step.table && tone ? 'table asked' : 'table'}
                    style={span(axis, table)}
                  />
                ))}
              <hr style={{ left: `${axis(keyHex)}%` }} />
            </Row>
            {step.probe && step.summary !== false && <FilterTest probe={step.probe} />}
            {step.second_filter !== undefined && (
              <p>
                The second filter has another seed, so it tests other bits.{' '}
                {step.second_filter ? 'They are all 1 too: maybe.' : 'One of them is 0: no, and the read is avoided.'}
              </p>
            )}
            {step.block_size > 0 && (
              <p>
                The index points to the block at byte {count(step.block_offset)} of {tableName(step.table)}, so{' '}
                {count(step.block_size)} bytes are read.{' '}
                <Button
                  onPress={() =>
                    go({
                      view: 'table',
                      file: tableName(step.table),
                      offset: String(step.block_offset),
                      keyhex: keyHex,
                    })
                  }
                >
                  Open the block
                </Button>
              </p>
            )}
          </li>
        );
      })}
      {steps.length < trace.steps.length && (
        <li class="caption">{counted(trace.steps.length - steps.length, 'more run')} not shown.</li>
      )}
    </ol>
  );
}

export function LookupView(props: ViewProps) {
  const { model, place, go } = props;
  // A key that the engine chose may not be text, so it is kept in hex beside what the field shows.
  const key = place.key ?? 'apple';
  const keyHex =
    place.keyhex && /^([0-9a-f]{2})+$/.test(place.keyhex) && textOf(place.keyhex) === key ? place.keyhex : hexOf(key);
  const filters = place.filters !== 'off';
  const second = filters && place.second === 'on';
  const [how, otherwise] = second ? ['cached', 'filters'] : filters ? ['filters', 'plain'] : ['plain', 'filters'];
  const answer = useReading(
    model,
    async (engine, { state }) => ({
      state,
      keyHex,
      trace: await engine.ask('trace', `0x${keyHex}`, how),
      // The other way reads other blocks, and may meet damage that this one does not.
      other: await engine.ask('trace', `0x${keyHex}`, otherwise).then(
        (trace) => count(readsOf(trace)),
        () => 'it meets damage',
      ),
      otherWay: second ? 'without second filters' : filters ? 'without filters' : 'with filters',
    }),
    [keyHex, how],
  );
  const measured = useReading(model, (engine) => engine.ask('measure'));
  const [hunt, setHunt] = useMessage<string>([model.store.state, keyHex]);

  const choose = (hex: Hex) => go({ key: textOf(hex), keyhex: hex });
  const findFalsePositive = () =>
    model.read(async (engine, { state }) => {
      try {
        const next = numberIn(model.place.hunt, 0, 1e9, 0);
        const { key_hex, tried = 0, lookups } = await engine.ask('false-positive', next);
        if (key_hex) go({ key: textOf(key_hex), keyhex: key_hex, filters: 'on', hunt: String(next + tried) });
        const note = key_hex
          ? `It took ${counted(tried, 'absent key')} to fool a filter.`
          : `None of ${count(lookups)} absent keys fooled a filter.`;
        setHunt(note, [state, key_hex ?? keyHex]);
      } catch (failure) {
        setHunt(`The search failed: ${messageOf(failure)}.`, [state, keyHex]);
      }
    });
  const stored = model.store.state.axis ?? [];
  return (
    <>
      <Card
        wide
        title="Follow a key"
        caption="A lookup asks the newest data first, and stops at the first entry for its key. The line marks the key."
      >
        <div class="controls">
          <Field label="Key" value={key} onChange={(value) => go({ key: value })} />
          <Switch label="Use filters" on={filters} onChange={(on) => go({ filters: on ? 'on' : 'off' })} />
          <Switch
            label="Use second filters"
            on={second}
            onChange={(on) => go(on ? { second: 'on', filters: 'on' } : { second: 'off' })}
          />
          <Button
            disabled={stored.length === 0}
            onPress={() => choose(stored[Math.floor(Math.random() * stored.length)]?.key_hex ?? '')}
          >
            Pick a stored key
          </Button>
          <Button main onPress={findFalsePositive}>
            Find a false positive
          </Button>
        </div>
        <Answered
          answer={answer}
          draw={({ state, trace, other, otherWay, keyHex: asked }) => (
            <>
              <Narration>
                <Key hex={asked} /> is {trace.value_hex === undefined ? 'absent' : <Key hex={trace.value_hex} />}. That
                took <b>{counted(readsOf(trace), 'block read')}</b>; {otherWay}, {other}. {hunt}
              </Narration>
              <Path {...props} state={state} trace={trace} keyHex={asked} />
            </>
          )}
        />
      </Card>
      <Savings answer={measured} />
      <SecondFilters answer={measured} />
      <Merge {...props} wide />
    </>
  );
}
