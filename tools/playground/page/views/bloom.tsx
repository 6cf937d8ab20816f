// A Bloom filter alone, from petal/bloom.h, and the textbook's formula.
import type { Asker } from '../engine';
import { useAnswer, useMessage } from '../hooks';
import { readNumber, type NumberField } from '../numbers';
import { Bits, Probes } from '../parts/bits';
import { Answered, Button, Card, Field, Key, Select, Slider, Tiles } from '../parts/controls';
import { Narration } from '../parts/narration';
import { numberIn, type Place, type ViewProps } from '../place';
import { count, counted, hexOf, percent, size, textOf, word } from '../text';

const MOST_CHANGES = 600;
const FIRST_CHANGES = ['apple', 'cherry', 'fig', 'kiwi', 'lemon', 'lime', 'mango', 'pear']
  .map((item) => `+${item}`)
  .join('\n');

/** The filter's history is lines of "+item" and "-item". This gives each item as often as it is still in the set. */
function heldIn(changes: string[]): string[] {
  const held: string[] = [];
  for (const change of changes) {
    if (change.startsWith('+')) held.push(change.slice(1));
    else if (held.includes(change.slice(1))) held.splice(held.indexOf(change.slice(1)), 1);
  }
  return held;
}

export function BloomFilter({ model, place, go }: ViewProps) {
  const counting = place.kind === 'counting';
  const bits = numberIn(place.bits, 32, 1024, 128);
  const probes = numberIn(place.probes, 1, 16, 3);
  const item = place.item ?? 'plum';
  const history = (place.items ?? FIRST_CHANGES).split('\n').filter(Boolean).slice(0, MOST_CHANGES);
  const changes = history.filter((change) => counting || change.startsWith('+'));
  const members = [...new Set(heldIn(changes))];
  const answer = useAnswer(async () => {
    const words = changes.flatMap((change) => [change.startsWith('+') ? 'add' : 'remove', word(change.slice(1))]);
    const filter = await model.read((engine) =>
      engine.ask('bloom', counting ? 'counting' : 'classic', bits, probes, word(item), ...words),
    );
    return { ...filter, item, members, lost: members.filter((member) => !filter.held[changes.indexOf(`+${member}`)]) };
  }, [counting, bits, probes, item, place.items]);

  const full = history.length >= MOST_CHANGES;
  const record = (...more: string[]) => go({ items: [...history, ...more].join('\n') });
  const filter = answer.value;
  // A filter of another shape is built from the set. A wrong removal was the old filter's mistake, and stays behind.
  const reshape = (shape: Place) =>
    go({
      ...shape,
      items: heldIn(changes)
        .map((held) => `+${held}`)
        .join('\n'),
    });
  const [refusal, refuse] = useMessage<string>([item, bits, probes, place.items]);
  const take = () =>
    filter?.item === item && !filter.maybe && !members.includes(item)
      ? refuse('So there was nothing to remove.', [item, bits, probes, place.items])
      : record(`-${item}`);
  return (
    <>
      <Tiles
        tiles={[
          [
            percent(filter ? filter.fooled / filter.strangers : NaN),
            'false positives, measured',
            filter && `${count(filter.fooled)} of ${count(filter.strangers)} strangers`,
          ],
          [percent(filter?.predicted_rate ?? NaN), 'false positives, predicted', 'from the bits that are set'],
          [percent(filter?.fill ?? NaN), 'of the bits set', 'half is the best use of them'],
          [
            count(members.length),
            'items',
            members.length ? `${(bits / members.length).toFixed(1)} bits for each` : undefined,
          ],
        ]}
      />
      <Card
        wide
        title="A Bloom filter"
        caption="Adding an item sets a few bits, which its hash picks. If any of an item’s bits is clear, it was never added."
      >
        <div class="controls">
          <Field
            label="Item"
            value={item}
            onChange={(value) => go({ item: value })}
            onEnter={() => record(`+${item}`)}
          />
          <Button main disabled={full} onPress={() => record(`+${item}`)}>
            Add
          </Button>
          {counting && (
            <Button disabled={full} onPress={take}>
              Remove
            </Button>
          )}
          <Button
            disabled={full}
            onPress={() => record(...Array.from({ length: 10 }, (_, i) => `+seed-${history.length + i + 1}`))}
          >
            Add 10 more
          </Button>
          <Button disabled={!filter?.impostor_hex} onPress={() => go({ item: textOf(filter?.impostor_hex ?? '') })}>
            Find a false positive
          </Button>
          <Button onPress={() => go({ items: '' })}>Clear</Button>
        </div>
        <div class="controls">
          <Select
            label="Kind"
            value={counting ? 'counting' : 'classic'}
            onChange={(kind) => reshape({ kind })}
            options={[
              ['classic', 'classic'],
              ['counting', 'counting: it can remove'],
            ]}
          />
          <Slider
            label={counting ? 'Counters' : 'Size in bits'}
            least={32}
            most={1024}
            step={32}
            value={bits}
            onChange={(value) => reshape({ bits: value })}
          />
          <Slider
            label="Probes per item"
            least={1}
            most={16}
            value={probes}
            onChange={(value) => reshape({ probes: value })}
          />
        </div>
        <Answered
          answer={answer}
          draw={({ cells, positions, maybe, lost, ...asked }) => (
            <>
              <p class="caption">
                {percent(asked.fill)} of the bits are set, and {percent(asked.fooled / asked.strangers)} of strangers
                pass.
              </p>
              <Narration>
                <Key hex={hexOf(asked.item)} />: <b>{maybe ? 'maybe' : 'no'}.</b>{' '}
                {asked.members.includes(asked.item)
                  ? 'It was added.'
                  : maybe
                    ? 'It is not in the set: a false positive.'
                    : 'It is surely not in the set.'}
                {lost.length > 0 &&
                  ` Removing what was never added has made ${counted(lost.length, 'real item')} test “no”.`}{' '}
                {refusal}
                {full && ` The page keeps ${MOST_CHANGES} changes, so clear the filter to go on.`}
              </Narration>
              <Bits
                cells={cells}
                columns={cells.length > 256 ? 64 : 32}
                probed={positions}
                numbered={counting}
                label="The filter's bits"
              />
              <Probes cells={cells} probed={positions} />
              <p class="chips" role="group" aria-label="Items in the set">
                {asked.members.slice(-40).map((member) => (
                  <button
                    type="button"
                    class={lost.includes(member) ? 'chip damage' : 'chip'}
                    onClick={() => go({ item: member })}
                  >
                    <Key hex={hexOf(member)} longest={20} />
                  </button>
                ))}
              </p>
            </>
          )}
        />
      </Card>
    </>
  );
}

/** Each has its name in the place, and what it starts as. */
const TERMS: [name: string, first: string, field: NumberField][] = [
  ['n', '1,000,000', { label: 'Items (n)', most: Number.MAX_SAFE_INTEGER }],
  ['m', '', { label: 'Bits (m)', most: Number.MAX_SAFE_INTEGER }],
  ['k', '', { label: 'Probes (k)', most: Number.MAX_SAFE_INTEGER }],
  ['p', '1', { label: 'Rate (p), in %', unit: /%$/ }],
];

async function solve(engine: Asker, typed: string[]) {
  const terms = TERMS.map(async ([, , field], i) =>
    typed[i]?.trim() ? readNumber(engine, field, typed[i]) : undefined,
  );
  const [items = 0, bits = 0, probes = 0, percentage] = await Promise.all(terms);
  if (percentage !== undefined && !(percentage > 0 && percentage < 100))
    throw new Error('The rate must be above 0% and below 100%.');
  const rate = (percentage ?? 0) / 100;
  // The library would say this in fractions.
  const best = items && bits && rate && !probes ? await engine.ask('solve', items, bits, 0, 0) : undefined;
  if (best && best.rate > rate)
    throw new Error(
      `${counted(items, 'item')} in ${counted(bits, 'bit')} cannot have a rate of ${percentage ?? 0}%. The lowest is ${percent(best.rate)}, with ${counted(best.probes, 'probe')}.`,
    );
  return engine.ask('solve', items, bits, probes, rate);
}

function Calculator({ model, place, go }: ViewProps) {
  const typed = TERMS.map(([name, first]) => place[name] ?? first);
  const answer = useAnswer(() => model.read((engine) => solve(engine, typed)), typed);
  return (
    <Card
      wide
      title="The calculator"
      caption={
        <>
          p = (1 − e<sup>−kn/m</sup>)<sup>k</sup>. Fill in two or three, and leave the rest empty.
        </>
      }
    >
      <div class="controls">
        {TERMS.map(([name, , { label }], i) => (
          <Field
            numeric
            label={label}
            value={typed[i] ?? ''}
            hint="worked out"
            onChange={(value) => go({ [name]: value })}
          />
        ))}
      </div>
      <Answered
        answer={answer}
        draw={({ items, bits, probes, rate }) => (
          <Narration>
            <b>{counted(items, 'item')}</b> in <b>{counted(bits, 'bit')}</b> with <b>{counted(probes, 'probe')}</b> give{' '}
            <b>{percent(rate)}</b> false positives. That is {size(Math.ceil(bits / 8))}, or {(bits / items).toFixed(1)}{' '}
            bits for each item.
          </Narration>
        )}
      />
    </Card>
  );
}

export const BloomView = (props: ViewProps) => (
  <>
    <BloomFilter {...props} />
    <Calculator {...props} />
  </>
);
