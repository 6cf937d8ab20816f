// The tree: a row for each sorted run, and a box for each table, drawn over its range of keys.
import type { ComponentChildren } from 'preact';
import type { Hex, State, Table, Tree } from '../protocol';
import { counted, shown, size, tableName } from '../text';

const MOST_RUNS = 12;
const [SLIVER, ROOM] = [14, 40]; // In percent of the row. A sliver has its label beside it, if there is room.
const LEVEL0_ROWS = 7; // As many as the engine lets gather before it compacts them.

/** Gives a key's place from 0 to 100, by its rank among evenly spaced live keys and the tables' own bounds. */
export function axisOf(state: State, tables: Table[], more: Hex[] = []): (key: Hex) => number {
  const bounds = tables.flatMap((table) => [table.smallest_hex, table.largest_hex]);
  const keys = [...new Set([...(state.axis ?? []).map((sample) => sample.key_hex), ...bounds, ...more])].sort();
  const ranks = new Map(keys.map((key, rank) => [key, rank]));
  return (key) => (100 * (ranks.get(key) ?? 0)) / Math.max(keys.length - 1, 1);
}

export function span(axis: (key: Hex) => number, table: Table) {
  const left = axis(table.smallest_hex);
  return { left: `min(${left}%, 100% - 4px)`, width: `${axis(table.largest_hex) - left}%` };
}

export function Row(props: { name: string; note: ComponentChildren; tone?: string; children?: ComponentChildren }) {
  return (
    <div class={`run ${props.tone ?? ''}`}>
      <b>{props.name}</b>
      <div class="track">{props.children}</div>
      <span>{props.note}</span>
    </div>
  );
}

const rangeOf = (table: Table) =>
  [...new Set([table.smallest_hex, table.largest_hex])].map((key) => shown(key, 14)).join(' – ');

interface TreeProps {
  state: State;
  tree: Tree;
  /** The tree before the event that is on show, and the tables that the event made. */
  before?: Tree;
  made?: number[];
  onOpen: (table: number) => void;
}

export function TreePicture({ state, tree, before, made = [], onOpen }: TreeProps) {
  const kept = new Set(tree.tables.map((table) => table.number));
  const gone = (before?.tables ?? []).filter((table) => !kept.has(table.number));
  const filled = new Set(tree.tables.filter((table) => made.includes(table.number)).map((table) => table.level));
  const axis = axisOf(state, [...tree.tables, ...gone]);
  const ghosts = (tables: Table[]) =>
    tables.map((table) => <div key={-table.number} class="table gone" style={span(axis, table)} />);
  const box = (table: Table) => {
    const range = rangeOf(table);
    const label = `${tableName(table.number)}: ${range}, ${counted(table.entries, 'entry', 'entries')}`;
    // The keyboard reaches tables through the list in "Open a table", and need not pass hundreds of boxes here.
    return (
      <button
        key={table.number}
        type="button"
        tabIndex={-1}
        title={label}
        aria-label={label}
        style={span(axis, table)}
        class={made.includes(table.number) ? 'table made' : 'table'}
        onClick={() => onOpen(table.number)}
      >
        <span class={table.number < 100 ? 'number' : 'number long'}>#{table.number}</span>{' '}
        <bdi class="key range">{range}</bdi>
      </button>
    );
  };
  const tag = (table: Table, i: number, run: Table[]) => {
    const [left, right] = [axis(table.smallest_hex), axis(table.largest_hex)];
    const [previous, next] = [run[i - 1], run[i + 1]];
    const fitsAfter = (next ? axis(next.smallest_hex) : 100) - right >= ROOM;
    if (right - left >= SLIVER || !(fitsAfter || (!previous && left >= ROOM))) return null;
    return (
      <button
        type="button"
        tabIndex={-1}
        class="tag"
        style={fitsAfter ? { left: `calc(${right}% + 4px)` } : { right: `calc(${100 - left}% + 4px)` }}
        onClick={() => onOpen(table.number)}
      >
        #{table.number} <bdi class="key">{rangeOf(table)}</bdi>
      </button>
    );
  };
  const rows = tree.runs.map((run, index) => ({ run, index }));
  const row = ({ run, index }: (typeof rows)[number]) => (
    <Row key={run.name} name={run.name} note={`${counted(run.entries, 'entry', 'entries')}, ${size(run.bytes)}`}>
      {run.level > 0 && !filled.has(run.level) && ghosts(gone.filter((table) => table.level === run.level))}
      {tree.tables.filter((table) => table.run === index).map(box)}
      {tree.tables.filter((table) => table.run === index).map(tag)}
    </Row>
  );

  // Level 0 keeps a few rows even when it is empty, so that the levels beneath stay where they are.
  const level0 = rows.filter(({ run }) => run.level === 0);
  const goneFromLevel0 = gone.filter((table) => table.level === 0);
  const spare = Array.from({ length: Math.max(LEVEL0_ROWS - level0.length, 0) }, (_, i) => goneFromLevel0[i]);
  return (
    <div class="tree">
      {spare.map((table, i) => (
        <Row key={i} name="L0" tone="vacant" note={table ? `#${table.number} was merged` : ''}>
          {table && ghosts([table])}
        </Row>
      ))}
      {level0.slice(0, MOST_RUNS).map(row)}
      {level0.length > MOST_RUNS && (
        <p class="caption">… and {counted(level0.length - MOST_RUNS, 'more table')} in level 0.</p>
      )}
      <div class="deeper">{rows.slice(level0.length).map(row)}</div>
    </div>
  );
}
