// Open a table: a file's parts from its first byte to its last, as petal_layout lists them.
import { useAnswer } from '../hooks';
import type { Model } from '../model';
import { Bits, bitsOf } from '../parts/bits';
import { Answered, Button, Card, Entries, Grid, Select, Tiles } from '../parts/controls';
import type { ViewProps } from '../place';
import type { Part, State } from '../protocol';
import { capital, count, counted, percent, size, sum, tableName, word } from '../text';

const MOST_BOXES = 160;
const SHOWN_BITS = 4096;

const KINDS: Partial<Record<string, [name: string, purpose: string]>> = {
  label: ['file header', 'It names the store, the kind of file and its format.'],
  data: ['data block', 'Entries in key order. A lookup reads one such block, and tests its checksum.'],
  index_leaf: ['index leaf', 'For each data block, a key that none of its keys exceeds.'],
  top_index: ['top index', 'It points to the index leaves, and stays in memory.'],
  filter: ['filter', 'It stays in memory, and rules keys out before any block is read.'],
  second_filter: ['second filter', 'It stays on disk until false positives have paid for loading it into the cache.'],
  key_hashes: ['key hashes', 'From these the store builds one filter over all of level 0.'],
  properties: ['properties', 'The table’s counts and key range, and where its index and filter are.'],
  footer: ['footer', 'A reader starts here, at the end of the file.'],
  record: ['record', 'One write, in the order of arrival, with a checksum.'],
  manifest: ['manifest', 'The store’s settings, and the list of its live tables.'],
  torn_tail: ['torn tail', 'A record that a crash cut short.'],
  damage: ['damage', 'These bytes fail their checks.'],
  large_value: ['large value', 'One value, stored apart from the keys.'],
};
export const nameOf = (part: { kind: string }) => KINDS[part.kind]?.[0] ?? part.kind;

export function fileOptions(state: State): [string, string][] {
  const tables = (state.tree?.tables ?? []).map((table): [string, string] => [
    tableName(table.number),
    `${tableName(table.number)}, in L${table.level}`,
  ]);
  const listed = new Set(tables.map(([name]) => name));
  return [
    ...tables,
    ...state.files.filter((file) => !listed.has(file.name)).map((file): [string, string] => [file.name, file.name]),
  ];
}

/** The file that the place names, if it still exists, and else the first. */
export function useLayout(model: Model, options: [string, string][], wanted?: string) {
  const file = (options.find(([name]) => name === wanted) ?? options[0])?.[0] ?? 'MANIFEST';
  const layout = useAnswer(
    async () => ({ ...(await model.engine.ask('layout', word(file))), file }),
    [file, model.revision],
  );
  return { file, layout };
}

export const partAt = (parts: Part[], offset: number) =>
  parts.find((part) => offset >= part.offset && offset < part.offset + part.size) ?? parts[1] ?? parts[0];

export function ByteMap({
  parts,
  chosen,
  onChoose,
}: {
  parts: Part[];
  chosen?: Part;
  onChoose: (offset: number) => void;
}) {
  // In a large file, neighbours share a box, which has the kind of the first. Rare parts always get their own.
  const most = Math.ceil(parts.length / MOST_BOXES);
  const isCommon = (part?: Part) => part !== chosen && ['data', 'record', 'index_leaf'].includes(part?.kind ?? '');
  const boxes: Part[][] = [];
  for (const part of parts) {
    const last = boxes.at(-1);
    if (last && last.length < most && isCommon(last[0]) && isCommon(part)) last.push(part);
    else boxes.push([part]);
  }
  return (
    <>
      <div class={boxes.length > 60 ? 'bytes dense' : 'bytes'}>
        {boxes.map(
          ([first, ...rest]) =>
            first && (
              <button
                type="button"
                tabIndex={-1}
                class={`${first.kind} ${first === chosen ? 'chosen' : ''}`}
                style={{ flexGrow: first.size + sum(rest.map((part) => part.size)) }}
                onClick={() => onChoose(first.offset)}
                title={`${nameOf(first)} at byte ${count(first.offset)}`}
              />
            ),
        )}
      </div>
      <p class="legend">
        {[...new Set(parts.map((part) => part.kind))].map((kind) => (
          <span>
            <i class={kind}>■</i> {nameOf({ kind })}
          </span>
        ))}
      </p>
    </>
  );
}

function Contents({ model, place, go, file, parts, part }: ViewProps & { file: string; parts: Part[]; part: Part }) {
  const answer = useAnswer(
    async () => (part.offset ? (await model.engine.ask('block', word(file), part.offset)).entries : []),
    [file, part],
  );
  const index = parts.indexOf(part);
  const move = (by: number) => go({ offset: String(parts[index + by]?.offset) });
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
      <Answered
        answer={answer}
        draw={(entries) => entries.length > 0 && <Entries label="Entries" entries={entries} mark={place.keyhex} />}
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
  const { model, place, go } = props;
  const options = fileOptions(model.state);
  const { file, layout } = useLayout(model, options, place.file);
  const parts = layout.value?.parts ?? [];
  const part = partAt(parts, Number(place.offset));
  const choose = (offset: number) => go({ offset: String(offset) });
  const facts = parts.find((candidate) => candidate.kind === 'properties');
  return (
    <>
      <Card
        wide
        title="The byte map"
        caption="An SSTable is written once, from left to right, and never changes. Click a part to look inside."
      >
        <div class="controls">
          <Select
            label="File"
            value={file}
            options={options}
            onChange={(name) => go({ file: name, offset: undefined })}
          />
        </div>
        <Answered answer={layout} draw={() => <ByteMap parts={parts} chosen={part} onChoose={choose} />} />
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
