// Flushes and compactions in words.
import type { EngineEvent, EventTable } from '../protocol';
import type { Store } from '../store';
import { capital, counted, size, sum, tableName } from '../text';

function describe({ event, inputs, outputs, bytes_written }: EngineEvent): string {
  const entries = (tables: EventTable[]) => counted(sum(tables.map((table) => table.entries)), 'entry', 'entries');
  const levels = (tables: EventTable[]) => [...new Set(tables.map((table) => `L${table.level}`))].join(' and ');
  if (event === 'failure') return 'Nothing is lost, and the store will try again.';
  if (event === 'flush')
    return outputs[0]
      ? `${entries(outputs)} became table #${outputs[0].number} in L0, ${size(bytes_written)}.`
      : 'No table was written: only tombstones were left, and no table holds a key for them to hide.';
  const taken = `${counted(inputs.length, 'table')} of ${levels(inputs)}`;
  if (outputs.length === 0) return `${taken} held nothing worth keeping.`;
  if (bytes_written === 0) return `${taken} moved to ${levels(outputs)} without being rewritten.`;
  const dead = sum(inputs.map((table) => table.entries)) - sum(outputs.map((table) => table.entries));
  const dropped = dead > 0 ? `, ${counted(dead, 'dead entry', 'dead entries')} dropped` : '';
  return `${taken} became ${outputs.length} in ${levels(outputs)}: ${size(bytes_written)} written${dropped}.`;
}

export function EventLine({ event }: { event: EngineEvent }) {
  return (
    <>
      <b class={event.event}>
        {capital(event.event)}: {event.reason}.
      </b>{' '}
      {describe(event)}{' '}
    </>
  );
}

/** Why the store no longer has a file. */
export function fateOf(file: string, { events, journal }: Store): string {
  const merger = events.filter(({ inputs }) => inputs.some((table) => tableName(table.number) === file)).at(-1);
  if (merger?.event === 'compaction' && merger.outputs.every((table) => tableName(table.number) !== file)) {
    const heirs = merger.outputs.map((table) => tableName(table.number));
    const more = heirs.length > 3 ? ` and ${counted(heirs.length - 3, 'more table')}` : '';
    const result = heirs[0] ? `merged it into ${heirs.slice(0, 3).join(', ')}${more}` : 'found nothing in it to keep';
    return `${file} is gone: a compaction (${merger.reason}) ${result}.`;
  }
  if (file.endsWith('.wal')) return `${file} is gone: a WAL is deleted once its writes are in a table.`;
  const wasMade = events.some(({ outputs }) => outputs.some((table) => tableName(table.number) === file));
  return wasMade && journal.includes('repair')
    ? `${file} is gone: a repair replaced it.`
    : `This store has no ${file}.`;
}
