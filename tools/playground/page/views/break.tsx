// Break it: a crash, a flipped byte, and a snapshot that keeps old versions alive.
import { useState } from 'preact/hooks';
import { useAnswer } from '../hooks';
import { put, remove } from '../journal';
import { Answered, Button, Card, EntryValue, Field, Grid, Key, Select } from '../parts/controls';
import { numberIn, type ViewProps } from '../place';
import type { Finding, Hex, Trace } from '../protocol';
import { capital, count, counted, hexOf, messageOf, size, word } from '../text';
import { versionsBetween } from '../versions';
import { ByteMap, fileOptions, nameOf, partAt, useLayout } from './table';

export function Crash({ model, place, go, wide }: ViewProps & { wide?: boolean }) {
  const [story, setStory] = useState('');
  const { tree, files } = model.state;
  const log = files.filter((file) => file.name.endsWith('.wal')).at(-1);
  const torn = numberIn(place.torn, 1, 999_999, 100);
  const layout = useAnswer(
    async () => (log ? (await model.engine.ask('layout', word(log.name))).parts : []),
    [model.revision],
  );
  const crash = async (bytes: number) => {
    const lost = `The memtable is gone, with its ${counted(tree?.memtable_entries ?? 0, 'entry', 'entries')}.`;
    if (await model.apply([`crash ${bytes}`])) setStory(`${lost} Only the files are left.`);
  };
  const recover = async () => {
    const result = await model.change('recover');
    if (!result) return;
    const tail = result.dropped_log_bytes
      ? `, and dropped a torn tail of ${counted(result.dropped_log_bytes, 'byte')}`
      : '';
    setStory(`Recovery replayed ${counted(result.recovered_writes, 'write')} from the WAL${tail}.`);
  };
  return (
    <Card
      wide={wide}
      title="Crash and recover"
      caption="A killed process loses its memory. A power cut also loses the end of the WAL, unless it was synced."
    >
      <div class="controls">
        <Button disabled={!tree} onPress={() => crash(0)}>
          Kill the process
        </Button>
        <Button
          disabled={!tree}
          onPress={() => {
            setStory('');
            return model.apply(['pour scattered 20']);
          }}
        >
          Write 20 keys
        </Button>
      </div>
      <div class="controls">
        <Field numeric label="Bytes lost" value={place.torn ?? torn} onChange={(value) => go({ torn: value })} />
        <Button disabled={!tree} onPress={() => crash(torn)}>
          Cut the power
        </Button>
        <Button main disabled={!!tree} onPress={recover}>
          Recover
        </Button>
      </div>
      <p class={story ? 'narration happening' : 'narration'} role="status">
        {story ||
          (tree
            ? `The memtable holds ${counted(tree.memtable_entries, 'entry', 'entries')} that no table has yet.`
            : 'The store is down.')}
      </p>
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

export function Damage({ model, place, go }: ViewProps) {
  const [flipped, setFlipped] = useState<{ words: string; key?: Hex }>();
  const [findings, setFindings] = useState<Finding[]>();
  const options = fileOptions(model.state);
  const { file, layout } = useLayout(model, options, place.file);
  const parts = layout.value?.parts ?? [];
  const part = partAt(parts, Number(place.offset));
  const lookup = useAnswer(async () => {
    if (flipped?.key === undefined) return undefined;
    const verdict = model.engine.ask('trace', `0x${flipped.key}`, 'filters').then(
      ({ value_hex }) =>
        value_hex === undefined ? (
          'it is absent.'
        ) : (
          <>
            it is <Key hex={value_hex} />.
          </>
        ),
      (failure: unknown) => <b class="damage">{messageOf(failure)}</b>,
    );
    return (
      <>
        Looking up <Key hex={flipped.key} />, which was there: {await verdict}
      </>
    );
  }, [flipped, model.revision]);

  const flip = async () => {
    if (!part) return;
    const offset = part.offset + Math.floor(part.size / 2);
    const result = await model.change('flip', word(file), offset);
    const byte = (value: number) => `0x${value.toString(16).padStart(2, '0')}`;
    if (!result) return;
    const words = `Byte ${count(offset)} of ${file} went from ${byte(result.before)} to ${byte(result.after)}.`;
    setFlipped({ words, key: part.kind === 'data' ? part.first_key_hex : undefined });
    setFindings(undefined);
  };
  const kinds = [...new Set(parts.map(({ kind }) => kind))];
  return (
    <Card
      wide
      title="Flip a byte"
      caption="Every block has a checksum, so damage gives an error and never a wrong answer. Repair saves all that can still be read."
    >
      <div class="controls">
        <Select
          label="File"
          value={file}
          options={options}
          onChange={(name) => go({ file: name, offset: undefined })}
        />
        <Select
          label="Part"
          value={part?.kind ?? ''}
          options={kinds.map((kind) => [kind, nameOf({ kind })])}
          onChange={(kind) => go({ offset: String(parts.find((candidate) => candidate.kind === kind)?.offset) })}
        />
        <Button main onPress={flip}>
          Flip a byte
        </Button>
        <Button onPress={async () => setFindings((await model.task(() => model.engine.ask('verify')))?.findings)}>
          Verify
        </Button>
        <Button onPress={async () => setFindings((await model.change('repair'))?.findings)}>Repair</Button>
      </div>
      <Answered
        answer={layout}
        draw={() => <ByteMap parts={parts} chosen={part} onChoose={(offset) => go({ offset: String(offset) })} />}
      />
      <div role="status">
        {flipped && (
          <p class="narration happening">
            <span>
              {flipped.words} {lookup.value}
            </span>
          </p>
        )}
        {findings && <Findings findings={findings} />}
      </div>
    </Card>
  );
}

export function Snapshots({ model, place, go, wide }: ViewProps & { wide?: boolean }) {
  const key = place.held ?? 'lime';
  const { snapshot, tree } = model.state;
  const answer = useAnswer(
    async () =>
      tree && {
        now: await model.engine.ask('trace', word(key), 'filters'),
        held: snapshot === undefined ? undefined : await model.engine.ask('trace', word(key), 'snapshot'),
        sources: await versionsBetween(model.engine, model.state, hexOf(key), hexOf(key)),
      },
    [key, model.revision],
  );
  const seen = ({ value_hex }: Trace) => (value_hex === undefined ? 'nothing' : <Key hex={value_hex} />);
  const sees = (trace: Trace | undefined, sequence?: number) => trace?.steps.some((step) => step.sequence === sequence);
  const write = (...lines: string[]) => ({ disabled: !tree, onPress: () => model.apply(lines) });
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
          draw={({ now, held, sources }) => (
            <>
              <p class="narration happening" role="status">
                <span>
                  A read now sees {seen(now)}.{' '}
                  {held && (
                    <>
                      The snapshot, taken at #{snapshot}, sees {seen(held)}.
                    </>
                  )}
                </span>
              </p>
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
