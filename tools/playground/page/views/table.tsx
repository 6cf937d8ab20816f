// Open a table: a file's parts from its first byte to its last, as petal_layout lists them.
import type { ComponentChildren } from 'preact';
import { useReading } from '../hooks';
import { Bits, bitsOf } from '../parts/bits';
import { Answered, Button, Card, Entries, Grid, Key, Tiles } from '../parts/controls';
import { ByteMap, KINDS, nameOf, useFile } from '../parts/files';
import { Narration } from '../parts/narration';
import type { ViewProps } from '../place';
import type { Hex, Part } from '../protocol';
import { capital, count, counted, percent, size, sum, tableName, word } from '../text';

const SHOWN_BITS = 4096;
const SHOWN_TABLES = 200;

function captionOf(file: string): string {
  if (file.endsWith('.wal')) return 'The WAL grows at its end, by one record for each write.';
  if (file === 'MANIFEST')
    return 'The manifest says which tables make up the store. Each flush and compaction replaces it.';
  return 'An SSTable is written once, from left to right, and never changes.';
}

const range = ({ smallest_hex = '', largest_hex = '' }: { smallest_hex?: Hex; largest_hex?: Hex }) => (
  <>
    <Key hex={smallest_hex} longest={16} /> – <Key hex={largest_hex} longest={16} />
  </>
);

/** What a part says, if it is not a list of entries. */
function fieldsOf(part: Part, parts: Part[]): [string, ComponentChildren][] {
  const placeOf = (kind: string): [string, string][] =>
    parts.filter((other) => other.kind === kind).map(({ offset }) => [nameOf({ kind }), `at byte ${count(offset)}`]);
  switch (part.kind) {
    case 'properties':
      return [
        ['keys', range(part)],
        ['entries', count(part.entries ?? 0)],
        ['tombstones', count(part.tombstones ?? 0)],
        ['sequences', `#${part.smallest_sequence ?? 0} to #${part.largest_sequence ?? 0}`],
        ['keys and values', size(part.raw_bytes ?? 0)],
        ...['top_index', 'filter', 'second_filter', 'key_hashes'].flatMap(placeOf),
      ];
    case 'footer':
      return placeOf('properties');
    case 'filter':
    case 'second_filter':
      return [
        ['kind', part.filter],
        ['bits', `${count(part.bits ?? 0)}, of which ${count(part.set_bits ?? 0)} are set`],
        [part.filter === 'ribbon' ? 'columns' : 'probes', part.probes],
      ];
    case 'manifest':
      return [
        ['writes in tables', `up to #${part.sequence ?? 0}`],
        ['next file number', part.next_number],
        ...Object.entries(part.settings ?? {}).flatMap(([name, value]): [string, string][] =>
          value === null ? [] : [[name.replaceAll('_', ' '), String(value)]],
        ),
        ['tables', count(part.tables?.length ?? 0)],
        ...(part.tables ?? [])
          .slice(0, SHOWN_TABLES)
          .map((table): [string, ComponentChildren] => [
            `${tableName(table.number)}, in L${table.level}`,
            range(table),
          ]),
      ];
    default:
      return [];
  }
}

function Contents({ model, place, go, file, parts, part }: ViewProps & { file: string; parts: Part[]; part: Part }) {
  const answer = useReading(
    model,
    async (engine, { state }) =>
      state.files.some(({ name }) => name === file) ? engine.ask('block', word(file), part.offset) : undefined,
    [file, part],
  );
  const index = parts.indexOf(part);
  const move = (by: number) => go({ file, offset: String(parts[index + by]?.offset) });
  const fields = fieldsOf(part, parts);
  return (
    <Card
      title="Inside one part"
      caption={`${capital(nameOf(part))} at byte ${count(part.offset)}, ${size(part.size)}. ${part.problem ?? KINDS[part.kind]?.[1] ?? ''}`}
    >
      <div class="controls">
        <Button disabled={index === 0} onPress={() => move(-1)}>
          Previous part
        </Button>
        <Button disabled={index === parts.length - 1} onPress={() => move(1)}>
          Next part
        </Button>
        <span class="caption">
          {count(index + 1)} of {count(parts.length)}
        </span>
      </div>
      {fields.length > 0 && <Grid label="Fields" head={['field', 'value']} rows={fields} />}
      <Answered
        answer={answer}
        draw={({ entries, head_hex }) =>
          entries.length > 0 ? (
            <Entries label="Entries" entries={entries} mark={place.keyhex} />
          ) : (
            <p>
              {2 * part.size > head_hex.length ? 'Its first bytes' : 'Its bytes'}:{' '}
              <code>{head_hex.slice(0, 2 * part.size).replace(/..(?!$)/g, '$& ')}</code>
            </p>
          )
        }
      />
    </Card>
  );
}

function Makeup({ parts, onChoose }: { parts: Part[]; onChoose: (offset: number) => void }) {
  const total = sum(parts.map((part) => part.size));
  const rows = [...new Set(parts.map((part) => part.kind))].map((kind) => {
    const same = parts.filter((part) => part.kind === kind);
    const bytes = sum(same.map((part) => part.size));
    return [
      <Button onPress={() => onChoose(same[0]?.offset ?? 0)}>{nameOf({ kind })}</Button>,
      count(same.length),
      size(bytes),
      percent(bytes / total),
    ];
  });
  const filter = parts.find((part) => part.kind === 'filter');
  const { bits = 0, set_bits = 0, probes = 0, bits_hex = '' } = filter ?? {};
  return (
    <Card title="Where the bytes go" caption="Choose a kind of part to see the first of them.">
      <Grid label="Parts" head={['part', 'count', 'size', 'share']} rows={rows} />
      {filter && (
        <>
          <h3>Its {filter.filter === 'ribbon' ? 'ribbon' : 'Bloom'} filter</h3>
          <p class="caption">
            {count(bits)} bits, {percent(set_bits / bits)} of them set, and {probes}{' '}
            {filter.filter === 'ribbon' ? 'columns' : 'probes for each key'}.
            {bits > SHOWN_BITS && ` These are the first ${count(SHOWN_BITS)}.`}
          </p>
          <Bits cells={bitsOf(bits_hex.slice(0, SHOWN_BITS / 4))} columns={128} label="The filter's bits" />
        </>
      )}
    </Card>
  );
}

export function TableView(props: ViewProps) {
  const { file, gone, layout, parts, part, picker } = useFile(props);
  const choose = (offset: number) => props.go({ file, offset: String(offset) });
  const facts = parts.find((candidate) => candidate.kind === 'properties');
  return (
    <>
      <Card wide title="The byte map" caption={!gone && `${captionOf(file)} Click a part to look inside.`}>
        <div class="controls">{picker}</div>
        {gone ? (
          <Narration>{gone}</Narration>
        ) : (
          <Answered answer={layout} draw={() => <ByteMap parts={parts} chosen={part} onChoose={choose} />} />
        )}
      </Card>
      {facts && (
        <Tiles
          tiles={[
            [count(facts.entries ?? 0), 'entries', `${counted(facts.tombstones ?? 0, 'tombstone')} among them`],
            [
              size(layout.value?.size ?? 0),
              'on disk',
              counted(parts.filter(({ kind }) => kind === 'data').length, 'data block'),
            ],
            [(facts.bits_per_key ?? 0).toFixed(1), 'filter bits per key'],
            [percent(facts.predicted_rate ?? 1), 'false positives, predicted'],
          ]}
        />
      )}
      {layout.value && part && <Contents {...props} file={layout.value.file} parts={parts} part={part} />}
      {part && <Makeup parts={parts} onChoose={choose} />}
    </>
  );
}
