// Break it: a crash, a flipped byte, and a snapshot that keeps old versions alive.
import { logOf } from '../figures';
import { useMessage, useReading } from '../hooks';
import { put, remove } from '../journal';
import { readNumber } from '../numbers';
import { Answered, Button, Card, EntryValue, Field, Grid, Key, Problem, Select } from '../parts/controls';
import { ByteMap, nameOf, useFile } from '../parts/files';
import { Narration } from '../parts/narration';
import type { ViewProps } from '../place';
import type { Finding, Hex, Trace } from '../protocol';
import type { Store } from '../store';
import { capital, count, counted, hexOf, messageOf, size, textOf, word } from '../text';
import { versionsBetween } from '../versions';

const BYTES_LOST = { label: 'Bytes lost', most: 999_999 };

/** What the last change did, if it was a crash or a recovery. */
function storyOf(store: Store): string | undefined {
  const [crash, recovery] = [store.resultOf('crash'), store.resultOf('recover')];
  if (crash)
    return `The memtable is gone, with its ${counted(crash.memtable_entries, 'entry', 'entries')}. Only the files are left.`;
  if (!recovery) return undefined;
  const replayed = `Recovery replayed ${counted(recovery.recovered_writes, 'write')} from the WAL`;
  if (recovery.dropped_writes)
    return `${replayed}, and stopped at a damaged record. That write is lost, and so are the ${count(recovery.dropped_writes)} after it, since none was synced.`;
  return `${replayed}${recovery.dropped_log_bytes ? `, and dropped a torn tail of ${counted(recovery.dropped_log_bytes, 'byte')}` : ''}.`;
}

export function Crash({ model, place, go, wide }: ViewProps & { wide?: boolean }) {
  const { tree } = model.store.state;
  const log = logOf(model.store.state);
  const typed = place.torn ?? '100';
  const torn = useReading(model, (engine) => readNumber(engine, BYTES_LOST, typed), [typed]);
  const layout = useReading(model, async (engine) => (log ? (await engine.ask('layout', word(log.name))).parts : []));
  const cutPower = () =>
    model
      .read((engine) => readNumber(engine, BYTES_LOST, typed))
      .then(
        (bytes) => model.change(`crash ${bytes}`),
        () => undefined,
      );
  const story = storyOf(model.store);
  return (
    <Card
      wide={wide}
      title="Crash and recover"
      caption="A killed process loses its memory. A power cut also loses the end of the WAL, unless it was synced."
    >
      <div class="controls">
        <Button disabled={!tree} onPress={() => model.change('crash 0')}>
          Kill the process
        </Button>
        <Button disabled={!tree} onPress={() => model.pour('scattered', 20)}>
          Write 20 keys
        </Button>
      </div>
      <div class="controls">
        <Field numeric label={BYTES_LOST.label} value={typed} onChange={(value) => go({ torn: value })} />
        <Button disabled={!tree || !!torn.error} onPress={cutPower}>
          Cut the power
        </Button>
        <Button main disabled={!!tree} onPress={() => model.change('recover')}>
          Recover
        </Button>
      </div>
      <Problem text={torn.error} />
      <Narration look={story ? 'narration happening' : 'narration'}>
        {story ??
          (tree
            ? `The memtable holds ${counted(tree.memtable_entries, 'entry', 'entries')} that no table has yet.`
            : 'The store is down.')}
      </Narration>
      <h3>
        {log
          ? `${log.name}: ${counted(log.writes ?? 0, 'whole write')}, ${size(log.bytes)}`
          : 'There is no WAL: every write is in a table'}
      </h3>
      {log && (
        <Answered
          answer={layout}
          draw={(parts) => (
            <ByteMap
              parts={parts}
              onChoose={(offset) => go({ view: 'table', file: log.name, offset: String(offset) })}
            />
          )}
        />
      )}
    </Card>
  );
}

function Findings({ findings }: { findings: Finding[] }) {
  if (findings.length === 0) return <p class="good">Every checksum holds, and nothing is wrong.</p>;
  const bound = (hex: Hex | undefined, otherwise: string) => (hex === undefined ? otherwise : <Key hex={hex} />);
  return (
    <ul class="findings" aria-label="Findings">
      {findings.map((finding) => (
        <li>
          <b class={finding.kind}>{capital(finding.kind.replace('_', ' '))}</b> {finding.file && `${finding.file}: `}
          {finding.message}
          {finding.kind === 'at_risk' && (
            <>
              {' '}
              ({bound(finding.smallest_hex, 'the first key')} to {bound(finding.largest_hex, 'the last key')})
            </>
          )}
        </li>
      ))}
    </ul>
  );
}

export function Damage(props: ViewProps) {
  const { model, place, go } = props;
  const { store } = model;
  const { gone, layout, parts, part, picker } = useFile(props);
  const [verified, setVerified] = useMessage<Finding[]>([store.state]);
  const findings = verified ?? store.resultOf('repair')?.findings;
  const flipped = store.resultOf('flip');
  const [, flippedFile = '', flippedAt] = store.last?.line.split(' ') ?? [];
  const byte = (value: number) => `0x${value.toString(16).padStart(2, '0')}`;

  // A key that lay in the damaged part.
  const key = flipped && store.state.tree && /^([0-9a-f]{2})+$/.test(place.flipped ?? '') ? place.flipped : undefined;
  const lookup = useReading(
    model,
    async (engine) =>
      key && (
        <>
          Looking up <Key hex={key} />, which was there:{' '}
          {await engine.ask('trace', `0x${key}`, 'filters').then(
            ({ value_hex }) => <>it is {value_hex === undefined ? 'absent' : <Key hex={value_hex} />}.</>,
            (failure: unknown) => <b class="damage">{messageOf(failure)}</b>,
          )}
        </>
      ),
    [key],
  );

  const flip = () => {
    if (!part || !layout.value) return;
    go({ flipped: part.kind === 'data' || part.kind === 'record' ? part.first_key_hex : undefined });
    void model.change(`flip ${word(layout.value.file)} ${part.offset + Math.floor(part.size / 2)}`);
  };
  const verify = () =>
    model.task(() =>
      model.read(async (engine, { state }) => setVerified((await engine.ask('verify')).findings, [state])),
    );
  const kinds = [...new Set(parts.map(({ kind }) => kind))];
  return (
    <Card
      wide
      title="Flip a byte"
      caption="Every block has a checksum, so a damaged table gives an error and never a wrong answer. The WAL and the manifest are read again only after a crash. Repair saves all that can still be read."
    >
      <div class="controls">
        {picker}
        <Select
          label="Part"
          value={part?.kind ?? ''}
          options={kinds.map((kind) => [kind, nameOf({ kind })])}
          onChange={(kind) => go({ offset: String(parts.find((candidate) => candidate.kind === kind)?.offset) })}
        />
        <Button main disabled={!part} onPress={flip}>
          Flip a byte
        </Button>
        <Button onPress={verify}>Verify</Button>
        <Button onPress={() => model.change('repair')}>Repair</Button>
      </div>
      {gone ? (
        <p>{gone}</p>
      ) : (
        <Answered
          answer={layout}
          draw={() => <ByteMap parts={parts} chosen={part} onChoose={(offset) => go({ offset: String(offset) })} />}
        />
      )}
      {flipped && (
        <Narration>
          Byte {count(Number(flippedAt))} of {textOf(flippedFile.slice(2))} went from {byte(flipped.before)} to{' '}
          {byte(flipped.after)}. {lookup.value}
        </Narration>
      )}
      <Narration look="outcome">{findings && <Findings findings={findings} />}</Narration>
    </Card>
  );
}

export function Snapshots({ model, place, go, wide }: ViewProps & { wide?: boolean }) {
  const key = place.held ?? 'lime';
  const { snapshot, tree } = model.store.state;
  const answer = useReading(
    model,
    async (engine, { state }) =>
      tree && {
        snapshot,
        now: await engine.ask('trace', word(key), 'filters'),
        held: snapshot === undefined ? undefined : await engine.ask('trace', word(key), 'snapshot'),
        sources: await versionsBetween(engine, state, hexOf(key), hexOf(key)),
      },
    [key],
  );
  const seen = ({ value_hex }: Trace) => (value_hex === undefined ? 'nothing' : <Key hex={value_hex} />);
  const sees = (trace: Trace | undefined, sequence?: number) => trace?.steps.some((step) => step.sequence === sequence);
  const write = (line: string) => ({ disabled: !tree, onPress: () => model.change(line) });
  return (
    <Card wide={wide} title="Hold a snapshot" caption="Compaction drops an old version only if no snapshot can see it.">
      <div class="controls">
        <Field label="Key to watch" value={key} onChange={(value) => go({ held: value })} />
        <Button main {...write(snapshot === undefined ? 'snapshot' : 'release')}>
          {snapshot === undefined ? 'Take a snapshot' : 'Release the snapshot'}
        </Button>
      </div>
      <div class="controls">
        <Button {...write(put(key, `version ${(tree?.sequence ?? 0) + 1}`))}>Overwrite it</Button>
        <Button {...write(remove(key))}>Delete it</Button>
        <Button {...write('compact')}>Compact all</Button>
      </div>
      {tree ? (
        <Answered
          answer={answer}
          draw={({ snapshot, now, held, sources }) => (
            <>
              <Narration>
                A read now sees {seen(now)}.{' '}
                {held && (
                  <>
                    The snapshot, taken at #{snapshot}, sees {seen(held)}.
                  </>
                )}
              </Narration>
              <Grid
                label="Versions"
                head={['sequence', 'value', 'lies in', 'seen by']}
                rows={sources.flatMap(({ name, entries }) =>
                  entries.map((entry) => [
                    `#${entry.sequence ?? 0}`,
                    <EntryValue entry={entry} />,
                    name,
                    [sees(now, entry.sequence) && 'now', sees(held, entry.sequence) && 'snapshot']
                      .filter(Boolean)
                      .join(', ') || 'nobody',
                  ]),
                )}
              />
            </>
          )}
        />
      ) : (
        <p class="narration">A snapshot lives in memory, and ends with its process. Recover the store first.</p>
      )}
    </Card>
  );
}

export function BreakView(props: ViewProps) {
  return (
    <>
      <Crash {...props} />
      <Snapshots {...props} />
      <Damage {...props} />
    </>
  );
}
