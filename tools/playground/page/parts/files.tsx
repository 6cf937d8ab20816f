// Choosing one of the store's files, and the map of its bytes.
import { useReading } from '../hooks';
import type { ViewProps } from '../place';
import type { Part, State } from '../protocol';
import { count, sum, tableName, word } from '../text';
import { Select } from './controls';
import { fateOf } from './events';

const MOST_BOXES = 160;

export const KINDS: Partial<Record<string, [name: string, purpose: string]>> = {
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

function fileOptions(state: State): [string, string][] {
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

const partAt = (parts: Part[], offset: number) =>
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

/** The file that the place names, or else the newest table. If that file is gone, `gone` says why. */
export function useFile({ model, place, go }: ViewProps) {
  const options = fileOptions(model.store.state);
  const file = place.file ?? options[0]?.[0] ?? 'MANIFEST';
  const gone = options.some(([name]) => name === file) ? undefined : fateOf(file, model.store);
  const layout = useReading(
    model,
    async (engine) => (gone ? undefined : { ...(await engine.ask('layout', word(file))), file }),
    [file],
  );
  const parts = gone ? [] : (layout.value?.parts ?? []);
  const picker = (
    <Select
      label="File"
      value={file}
      options={gone ? [[file, `${file}, gone`], ...options] : options}
      onChange={(name) => go({ file: name, offset: undefined })}
    />
  );
  return { file, gone, layout, parts, part: partAt(parts, Number(place.offset)), picker };
}
