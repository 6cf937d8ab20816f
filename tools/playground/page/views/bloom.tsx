// A Bloom filter alone, from petal/bloom.h, and the textbook's formula.
import { useState } from 'preact/hooks';
import { useAnswer } from '../hooks';
import { Bits, Probes } from '../parts/bits';
import { Answered, Button, Card, Field, Key, Select, Slider, Tiles } from '../parts/controls';
import { numberIn, type ViewProps } from '../place';
import { count, counted, hexOf, percent, size, textOf, word } from '../text';

const MOST_CHANGES = 600;
const FIRST_CHANGES = ['apple', 'cherry', 'fig', 'kiwi', 'lemon', 'lime', 'mango', 'pear']
  .map((item) => `+${item}`)
  .join('\n');

/** The filter's history is lines of "+item" and "-item". An item is a member if it was added more often than removed. */
function membersOf(changes: string[]): string[] {
  const balance = new Map<string, number>();
  for (const change of changes) {
    const item = change.slice(1);
    balance.set(item, Math.max((balance.get(item) ?? 0) + (change.startsWith('+') ? 1 : -1), 0));
  }
  return [...balance].filter(([, times]) => times > 0).map(([item]) => item);
}

export function BloomFilter({ model, place, go }: ViewProps) {
  const counting = place.kind === 'counting';
  const bits = numberIn(place.bits, 32, 1024, 128);
  const probes = numberIn(place.probes, 1, 16, 3);
  const item = place.item ?? 'plum';
  const history = (place.items ?? FIRST_CHANGES).split('\n').filter(Boolean).slice(0, MOST_CHANGES);
  const changes = history.filter((change) => counting || change.startsWith('+'));
  const members = membersOf(changes);
  const answer = useAnswer(async () => {
    const words = changes.flatMap((change) => [change.startsWith('+') ? 'add' : 'remove', word(change.slice(1))]);
    const filter = await model.engine.ask(
      'bloom',
      counting ? 'counting' : 'classic',
      bits,
      probes,
      word(item),
      ...words,
    );
    return { ...filter, item, members, lost: members.filter((member) => !filter.held[changes.indexOf(`+${member}`)]) };
  }, [counting, bits, probes, item, place.items]);

  const full = history.length >= MOST_CHANGES;
  const record = (...more: string[]) => go({ items: [...history, ...more].join('\n') });
  const filter = answer.value;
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
            <Button disabled={full} onPress={() => record(`-${item}`)}>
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
            onChange={(kind) => go({ kind })}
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
            onChange={(value) => go({ bits: value })}
          />
          <Slider
            label="Probes per item"
            least={1}
            most={16}
            value={probes}
            onChange={(value) => go({ probes: value })}
          />
        </div>
        <Answered
          answer={answer}
          draw={({ cells, positions, maybe, lost, ...asked }) => (
            <>
              <p class="narration happening" role="status">
                <span>
                  <Key hex={hexOf(asked.item)} />: <b>{maybe ? 'maybe' : 'no'}.</b>{' '}
                  {asked.members.includes(asked.item)
                    ? 'It was added.'
                    : maybe
                      ? 'It is not in the set: a false positive.'
                      : 'It is surely not in the set.'}
                  {lost.length > 0 &&
                    ` Removing what was never added has made ${counted(lost.length, 'real item')} test “no”.`}
                </span>
              </p>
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

const TERMS = [
  ['items', 'Items (n)'],
  ['bits', 'Bits (m)'],
  ['probes', 'Probes (k)'],
  ['rate', 'Rate (p), in %'],
] as const;

function Calculator({ model }: ViewProps) {
  const [typed, setTyped] = useState({ items: '1,000,000', bits: '', probes: '', rate: '1' });
  const answer = useAnswer(async () => {
    const terms = TERMS.map(([name, label]) => {
      const number = Number(typed[name].replace(/[,\s%]/g, ''));
      const whole = name === 'rate' || Number.isSafeInteger(number);
      if (!whole || !(number >= 0))
        throw new Error(`${label} must be a positive ${name === 'rate' ? '' : 'whole '}number`);
      return name === 'rate' ? number / 100 : number;
    });
    return model.engine.ask('solve', ...terms);
  }, [typed]);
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
        {TERMS.map(([name, label]) => (
          <Field
            numeric
            label={label}
            value={typed[name]}
            hint="worked out"
            onChange={(value) => setTyped({ ...typed, [name]: value })}
          />
        ))}
      </div>
      <Answered
        answer={answer}
        draw={({ items, bits, probes, rate }) => (
          <p class="narration happening" role="status">
            <span>
              <b>{counted(items, 'item')}</b> in <b>{counted(bits, 'bit')}</b> with <b>{counted(probes, 'probe')}</b>{' '}
              give <b>{percent(rate)}</b> false positives. That is {size(Math.ceil(bits / 8))}, or{' '}
              {(bits / items).toFixed(1)} bits for each item.
            </span>
          </p>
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
