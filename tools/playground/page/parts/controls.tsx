// The small pieces that every view is made of.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Answer } from '../hooks';
import type { Entry, Hex } from '../protocol';
import { capital, count, shown } from '../text';
import { reveal } from './narration';

export function Card(props: {
  title: string;
  caption?: ComponentChildren;
  wide?: boolean;
  children: ComponentChildren;
}) {
  return (
    <section class={props.wide ? 'wide' : ''} aria-label={props.title}>
      <h2>{props.title}</h2>
      <p class="caption">{props.caption}</p>
      {props.children}
    </section>
  );
}

export type Tile = [figure: string, label: string, detail?: string];

export function Tiles({ tiles }: { tiles: Tile[] }) {
  return (
    <div class="tiles wide">
      {tiles.map(([figure, label, detail]) => (
        <div role="group" aria-label={label}>
          <b>{figure}</b>
          {label}
          {detail && <small>{detail}</small>}
        </div>
      ))}
    </div>
  );
}

export function Button(props: {
  onPress: () => unknown;
  main?: boolean;
  disabled?: boolean;
  label?: string;
  children: ComponentChildren;
}) {
  // aria-disabled keeps the keyboard's focus on a button that its own press has switched off.
  return (
    <button
      type="button"
      class={props.main ? 'main' : ''}
      aria-disabled={props.disabled}
      aria-label={props.label}
      onClick={() => props.disabled || props.onPress()}
    >
      {props.children}
    </button>
  );
}

interface Setting {
  label: string;
  value: string | number;
  onChange: (value: string) => void;
}

export function Field(props: Setting & { onEnter?: () => unknown; numeric?: boolean; hint?: string }) {
  return (
    <label class="field">
      <span>{props.label}</span>
      <input
        value={props.value}
        placeholder={props.hint}
        inputMode={props.numeric ? 'decimal' : 'text'}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        onInput={(event) => props.onChange(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key === 'Enter' && !event.isComposing) props.onEnter?.();
        }}
      />
    </label>
  );
}

export function Select(props: Setting & { options: [value: string | number, label: string][] }) {
  return (
    <label class="field">
      <span>{props.label}</span>
      <select
        aria-label={props.label}
        value={props.value}
        onChange={(event) => props.onChange(event.currentTarget.value)}
      >
        {props.options.map(([value, label]) => (
          <option value={value}>{label}</option>
        ))}
      </select>
    </label>
  );
}

export function Slider(props: Setting & { least: number; most: number; step?: number }) {
  return (
    <label class="field">
      <span>
        {props.label}: <b>{count(Number(props.value))}</b>
      </span>
      <input
        type="range"
        aria-label={props.label}
        min={props.least}
        max={props.most}
        step={props.step ?? 1}
        value={props.value}
        onInput={(event) => props.onChange(event.currentTarget.value)}
      />
    </label>
  );
}

export function Switch(props: { label: string; on: boolean; onChange: (on: boolean) => void }) {
  return (
    <label class="switch">
      <input type="checkbox" checked={props.on} onChange={(event) => props.onChange(event.currentTarget.checked)} />
      {props.label}
    </label>
  );
}

export const Key = ({ hex, longest }: { hex: Hex; longest?: number }) => <bdi class="key">{shown(hex, longest)}</bdi>;

export const Problem = ({ text }: { text?: string }) =>
  text ? (
    <p class="problem" role="alert">
      {capital(text)}
    </p>
  ) : null;

/** Draws an answer once it is in, or says why there is none. */
export function Answered<Value>({
  answer,
  draw,
}: {
  answer: Answer<Value>;
  draw: (value: Value) => ComponentChildren;
}) {
  if (answer.error) return <Problem text={answer.error} />;
  return <>{answer.value === undefined ? <p class="caption">Asking the engine…</p> : draw(answer.value)}</>;
}

export function Bar(props: { label: string; share: number; figure: string; tone?: string }) {
  return (
    <div class={`bar ${props.tone ?? ''}`}>
      <span>{props.label}</span>
      <i style={{ '--share': Math.min(props.share || 0, 1) }} />
      <b>{props.figure}</b>
    </div>
  );
}

export function Grid(props: {
  label: string;
  head: ComponentChildren[];
  rows: ComponentChildren[][];
  marked?: number;
  /** The row to keep in view, if that is not the marked one. */
  follow?: number;
}) {
  const frame = useRef<HTMLDivElement>(null);
  const follow = props.follow ?? props.marked ?? -1;
  useLayoutEffect(() => {
    const row = frame.current?.querySelector('tbody')?.rows[follow];
    if (!frame.current || !row) return;
    frame.current.scrollTop = row.offsetTop + 2 * row.offsetHeight - frame.current.clientHeight;
    if (props.follow !== undefined) reveal(row);
  }, [follow, props.rows.length]);
  return (
    <div ref={frame} class="scroll" tabIndex={0} role="group" aria-label={props.label}>
      <table>
        <thead>
          <tr>
            {props.head.map((cell) => (
              <th>{cell}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {props.rows.map((row, i) => (
            <tr class={i === props.marked ? 'marked' : ''}>
              {row.map((cell) => (
                <td>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function EntryValue({ entry, longest }: { entry: Entry; longest?: number }) {
  if (entry.kind === 'index') return <>the block at byte {count(entry.block_offset ?? 0)}</>;
  return entry.kind === 'put' ? (
    <Key hex={entry.value_hex ?? ''} longest={longest} />
  ) : (
    <span class="tombstone">tombstone</span>
  );
}

export function Entries({ label, entries, mark }: { label: string; entries: Entry[]; mark?: Hex }) {
  if (entries[0]?.kind === 'index')
    return (
      <Grid
        label={label}
        head={['keys up to', 'are in']}
        rows={entries.map((entry) => [<Key hex={entry.key_hex} />, <EntryValue entry={entry} />])}
      />
    );
  const rows = entries.map((entry) => [
    `#${entry.sequence ?? 0}`,
    <Key hex={entry.key_hex} />,
    <EntryValue entry={entry} />,
  ]);
  return (
    <Grid
      label={label}
      head={['sequence', 'key', 'value']}
      rows={rows}
      marked={entries.findIndex((entry) => entry.key_hex === mark)}
    />
  );
}
