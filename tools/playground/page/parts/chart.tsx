// False positives against bits per key, on a logarithmic scale.
import type { Choice } from '../protocol';
import { percent } from '../text';

const DECADES = 5;

export function RateChart({ choices, bits, rate }: { choices: Choice[]; bits: number; rate: number }) {
  const mostBits = 4 * Math.ceil(Math.max(16, bits, ...choices.map((choice) => choice.bits_per_key - 1)) / 4);
  const x = (value: number) => 62 + (400 * value) / mostBits;
  const y = (value: number) => 12 + 44 * Math.min(-Math.log10(value), DECADES);
  const series = (filter: string) => {
    const points = choices.filter((choice) => choice.filter === filter);
    const line = points.filter((point) => point.predicted_rate >= 10 ** -DECADES);
    return (
      <g class={filter}>
        <polyline points={line.map((point) => `${x(point.bits_per_key)},${y(point.predicted_rate)}`).join(' ')} />
        {points
          .filter((point) => point.false_positives > 0)
          .map((point) => (
            <circle cx={x(point.bits_per_key)} cy={y(point.observed_rate)} r={4}>
              <title>{`${filter} at ${point.asked_bits} bits: ${percent(point.observed_rate)} measured, ${percent(point.predicted_rate)} predicted`}</title>
            </circle>
          ))}
      </g>
    );
  };
  return (
    <>
      <svg class="chart" viewBox="0 0 490 278" role="img" aria-label="False positive rates against bits per key">
        {Array.from({ length: DECADES + 1 }, (_, decade) => (
          <>
            <line class="rule" x1={62} x2={462} y1={y(10 ** -decade)} y2={y(10 ** -decade)} />
            <text x={56} y={y(10 ** -decade) + 4} text-anchor="end">
              {Number((100 * 10 ** -decade).toPrecision(1))}%
            </text>
          </>
        ))}
        {[0, 1, 2, 3, 4].map((i) => (
          <text x={x((i * mostBits) / 4)} y={252} text-anchor="middle">
            {(i * mostBits) / 4}
          </text>
        ))}
        <text x={262} y={272} text-anchor="middle">
          bits per key
        </text>
        {series('bloom')}
        {series('ribbon')}
        {rate > 0 && <circle class="ring" cx={x(bits)} cy={y(rate)} r={9} />}
      </svg>
      <p class="legend">
        <span>
          <i class="bloom">●</i> Bloom
        </span>
        <span>
          <i class="ribbon">●</i> ribbon
        </span>
        <span>◯ this store</span>
      </p>
    </>
  );
}
