// The same absent keys, looked up with filters and without.
import { useAnswer } from '../hooks';
import type { Model } from '../model';
import { count, percent, size } from '../text';
import { Answered, Bar, Card } from './controls';

export function Savings({ model }: { model: Model }) {
  const answer = useAnswer(() => model.engine.ask('measure'), [model.revision]);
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
