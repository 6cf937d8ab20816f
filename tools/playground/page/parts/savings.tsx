// The same absent keys, looked up with filters and without, and with the second filters too.
import type { Answer } from '../hooks';
import type { Measurement } from '../protocol';
import { count, counted, percent, size } from '../text';
import { Answered, Bar, Card } from './controls';

const OFF_AND_ON = ['filters off', 'filters on'] as const;

/** Two bars on the scale of the first. */
function Bars({
  labels,
  before,
  after,
  format,
}: {
  labels: readonly [string, string];
  before: number;
  after: number;
  format: (amount: number) => string;
}) {
  return (
    <>
      <Bar label={labels[0]} share={before && 1} figure={format(before)} />
      <Bar label={labels[1]} tone="petal" share={after / before} figure={format(after)} />
    </>
  );
}

export function Savings({ answer }: { answer: Answer<Measurement> }) {
  const caption = answer.value && `The same ${count(answer.value.lookups)} absent keys, looked up both ways.`;
  return (
    <Card title="Reads with and without filters" caption={caption}>
      <Answered
        answer={answer}
        draw={({ on, off }) => (
          <>
            <h3>Block reads</h3>
            <Bars labels={OFF_AND_ON} before={off.block_reads} after={on.block_reads} format={count} />
            <h3>Bytes read</h3>
            <Bars labels={OFF_AND_ON} before={off.block_bytes} after={on.block_bytes} format={size} />
            <p class="good">
              {off.block_reads
                ? `Filters saved ${percent(1 - on.block_reads / off.block_reads)} of the reads.`
                : 'No lookup had to read a table.'}
            </p>
          </>
        )}
      />
    </Card>
  );
}

export function SecondFilters({ answer }: { answer: Answer<Measurement> }) {
  return (
    <Card
      title="The second filter"
      caption="Each table keeps a second Bloom filter on disk, with another seed. Once false positives have paid for it, it is loaded into the block cache, and asked after each “maybe”."
    >
      <Answered
        answer={answer}
        draw={({ lookups, on, cached }) => (
          <>
            <h3>False positives among {count(lookups)} absent keys</h3>
            <Bars
              labels={['first alone', 'with second']}
              before={on.false_positives}
              after={cached.false_positives}
              format={count}
            />
            <p>
              {cached.second_filter_memory
                ? `Second filters took ${size(cached.second_filter_memory)} of the cache, and said “no” ${counted(cached.second_filter_negatives, 'time')}.`
                : 'No second filter was loaded. A table needs two false positives for that, and has none with no first filter or with 16 bits per key or more.'}
              {cached.summary_negatives > 0 &&
                ' The cache also held the summary, one filter over all of level 0, which stopped other keys sooner.'}
            </p>
          </>
        )}
      />
    </Card>
  );
}
