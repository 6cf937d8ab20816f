// The same absent keys, looked up with filters and without, and with the second filters too.
import type { Answer } from '../hooks';
import type { Measurement } from '../protocol';
import { count, counted, percent, size } from '../text';
import { Answered, Bar, Card } from './controls';

export function Savings({ answer }: { answer: Answer<Measurement> }) {
  const caption = answer.value && `The same ${count(answer.value.lookups)} absent keys, looked up both ways.`;
  return (
    <Card title="Reads with and without filters" caption={caption}>
      <Answered
        answer={answer}
        draw={({ on, off }) => (
          <>
            <h3>Block reads</h3>
            <Bar label="filters off" share={off.block_reads && 1} figure={count(off.block_reads)} />
            <Bar
              label="filters on"
              tone="petal"
              share={on.block_reads / off.block_reads}
              figure={count(on.block_reads)}
            />
            <h3>Bytes read</h3>
            <Bar label="filters off" share={off.block_bytes && 1} figure={size(off.block_bytes)} />
            <Bar
              label="filters on"
              tone="petal"
              share={on.block_bytes / off.block_bytes}
              figure={size(on.block_bytes)}
            />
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
            <Bar label="first alone" share={on.false_positives && 1} figure={count(on.false_positives)} />
            <Bar
              label="with second"
              tone="petal"
              share={cached.false_positives / on.false_positives}
              figure={count(cached.false_positives)}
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
