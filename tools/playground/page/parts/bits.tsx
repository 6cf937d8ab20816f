// A filter's bits as a picture, with the probed ones marked.
import type { Hex } from '../protocol';
import { bytesOf } from '../text';

export function bitsOf(hex: Hex): number[] {
  return [...bytesOf(hex)].flatMap((byte) => Array.from({ length: 8 }, (_, i) => (byte >> i) & 1));
}

interface BitsProps {
  cells: number[];
  columns: number;
  probed?: number[];
  numbered?: boolean;
  label: string;
}

export function Bits({ cells, columns, probed = [], numbered, label }: BitsProps) {
  const x = (i: number) => 10 * (i % columns);
  const y = (i: number) => 10 * Math.floor(i / columns);
  const squares = (set: boolean) =>
    cells.map((cell, i) => (cell > 0 === set ? `M${x(i) + 1} ${y(i) + 1}h8v8h-8z` : '')).join('');
  return (
    <svg
      class="bits"
      viewBox={`0 0 ${10 * columns} ${10 * Math.ceil(cells.length / columns)}`}
      role="img"
      aria-label={label}
    >
      <path class="clear" d={squares(false)} />
      <path class="set" d={squares(true)} />
      {probed.map((i) => (
        <rect class={cells[i] ? 'probe passed' : 'probe failed'} x={x(i)} y={y(i)} width={10} height={10} rx={2} />
      ))}
      {numbered &&
        cells.map(
          (cell, i) =>
            cell > 0 && (
              <text class={probed.includes(i) ? 'probed' : ''} x={x(i) + 5} y={y(i) + 7.2}>
                {cell}
              </text>
            ),
        )}
    </svg>
  );
}

export function Probes({ cells, probed, brief }: { cells: number[]; probed: number[]; brief?: boolean }) {
  const words = (i: number) => (brief ? `${i} = ${cells[i] ?? 0}` : `bit ${i} is ${cells[i] ? 'set' : 'clear'}`);
  return (
    <p class="chips">
      {probed.map((i) => (
        <span class={cells[i] ? 'chip passed' : 'chip failed'}>{words(i)}</span>
      ))}
    </p>
  );
}
