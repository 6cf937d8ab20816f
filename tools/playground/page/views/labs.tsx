// Labs: predict, try, and check against the engine.
import type { ComponentType } from 'preact';
import { Engine } from '../engine';
import { useAnswer } from '../hooks';
import { LABS, treeOf, type Lab } from '../labs';
import { Answered, Button, Card, Field } from '../parts/controls';
import type { ViewProps } from '../place';
import { capital } from '../text';
import { BloomFilter } from './bloom';
import { Crash, Snapshots } from './break';
import { LookupView } from './lookup';
import { Merge } from './merge';
import { TuneView } from './tune';
import { WriteView } from './write';

const BENCHES: Record<Lab['bench'], ComponentType<ViewProps & { wide?: boolean }>> = {
  write: WriteView,
  lookup: LookupView,
  tune: TuneView,
  bloom: BloomFilter,
  merge: Merge,
  snapshot: Snapshots,
  crash: Crash,
};

/** Runs on an engine of its own, so that it neither disturbs the student's store nor depends on it. */
async function afterSetup<Result>(lab: Lab, work: (engine: Engine) => Promise<Result>): Promise<Result> {
  const engine = new Engine();
  try {
    for (const line of lab.setup) await engine.send(line);
    return await work(engine);
  } finally {
    engine.close();
  }
}

function start({ model, place, go }: ViewProps, lab?: Lab): void {
  const cleared = Object.fromEntries(Object.keys(place).map((name) => [name, undefined]));
  go({ ...cleared, view: 'labs', lab: lab?.id, ...lab?.place });
  if (lab) void model.apply(lab.setup);
}

function OneLab(props: ViewProps & { lab: Lab }) {
  const { lab, place, go } = props;
  const guess = place.guess?.trim()
    ? Number(
        place.guess
          .replace(/[%×x]\s*$/, '')
          .replace(/,(?=\d{3}\b)/g, '')
          .replace(',', '.'),
      )
    : NaN;
  const checked = place.checked === 'yes' && Number.isFinite(guess);
  const verdict = useAnswer(async () => (checked ? afterSetup(lab, lab.check) : undefined), [checked]);
  const tree = useAnswer(() => afterSetup(lab, treeOf), []).value;
  const number = LABS.indexOf(lab) + 1;
  const next = LABS[number];
  const Bench = BENCHES[lab.bench];
  return (
    <>
      <Card
        wide
        title={`Lab ${number}: ${lab.title}`}
        caption={<span class="premise">{tree && lab.premise(tree)}</span>}
      >
        <ol class="lab">
          <li>
            <h3>Predict</h3>
            <p>{lab.question}</p>
            <div class="controls">
              <Field
                numeric
                label="Your prediction"
                value={place.guess ?? ''}
                onChange={(value) => go({ guess: value, checked: undefined })}
              />
            </div>
          </li>
          <li>
            <h3>Try it</h3>
            <p>{lab.trial}</p>
            <div class="controls">
              <Button
                onPress={() => {
                  go(lab.place ?? {});
                  return props.model.apply(lab.setup);
                }}
              >
                Reset the lab’s store
              </Button>
            </div>
          </li>
          <li>
            <h3>Check</h3>
            <div role="status">
              {checked ? (
                <Answered
                  answer={verdict}
                  draw={({ answer, why }) => {
                    const right = Math.abs(guess - answer) <= lab.tolerance * answer;
                    return (
                      <p>
                        <b class={right ? 'good' : 'wasted'}>
                          {right ? (lab.tolerance ? 'Close enough.' : 'Right.') : 'Not quite.'} The engine’s answer is{' '}
                          {Number(answer.toFixed(1))}.
                        </b>{' '}
                        {why}
                      </p>
                    );
                  }}
                />
              ) : (
                <p>
                  {Number.isFinite(guess)
                    ? 'The engine will run the experiment afresh.'
                    : 'Type a number as your prediction first.'}
                </p>
              )}
            </div>
            <div class="controls">
              <Button main disabled={!Number.isFinite(guess)} onPress={() => go({ checked: 'yes' })}>
                Check
              </Button>
              {next && <Button onPress={() => start(props, next)}>Next lab</Button>}
              <Button onPress={() => start(props)}>All labs</Button>
            </div>
          </li>
        </ol>
        <details>
          <summary>
            Read the source: <code>{lab.source}</code>
          </summary>
          <pre class="scroll" tabIndex={0}>
            {BUILT.sources[lab.source]}
          </pre>
        </details>
      </Card>
      {/* The bench would give the answer away. */}
      {Number.isFinite(guess) ? (
        <Bench {...props} wide />
      ) : (
        <p class="narration wide">The lab’s store appears here once you have typed a prediction.</p>
      )}
    </>
  );
}

/** Markdown's `code`, and nothing more. */
const prose = (text: string) => text.split('`').map((piece, i) => (i % 2 ? <code>{piece}</code> : piece));

export function LabsView(props: ViewProps) {
  const lab = LABS.find(({ id }) => id === props.place.lab);
  if (lab) return <OneLab key={lab.id} {...props} lab={lab} />;
  return (
    <>
      <Card
        wide
        title="Labs"
        caption="About ten minutes each. Predict what the engine will do, try it, and check. Starting a lab replaces the store."
      >
        <div class="labs">
          {LABS.map((each, i) => (
            <button type="button" onClick={() => start(props, each)}>
              <small>Lab {i + 1}</small>
              <b>{each.title}</b>
              <code>{each.source}</code>
            </button>
          ))}
        </div>
      </Card>
      <Card
        wide
        title="The tour’s questions"
        caption="Each lesson of docs/tour.md ends with one. Open a question to see its answer."
      >
        {BUILT.tour.map(([question, answer], i) => (
          <details>
            <summary>
              {i + 1}. {prose(capital(question))}
            </summary>
            <p>{prose(answer)}</p>
          </details>
        ))}
      </Card>
    </>
  );
}
