// Labs: predict, try, and check against the engine.
import type { ComponentType } from 'preact';
import { Engine } from '../engine';
import { useAnswer } from '../hooks';
import { LABS, placeInLab, treeOf, type Lab } from '../labs';
import { readNumber } from '../numbers';
import { Answered, Button, Card, Field, Problem } from '../parts/controls';
import { Narration } from '../parts/narration';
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

const start = ({ model }: ViewProps, lab: Lab) => model.replace(lab.setup, placeInLab(lab));

function OneLab(props: ViewProps & { lab: Lab }) {
  const { lab, model, place, go } = props;
  // Each lab keeps its own prediction.
  const [guessField, checkedField] = [`guess-${lab.id}`, `checked-${lab.id}`];
  const typed = place[guessField] ?? '';
  const field = { label: 'Your prediction', unit: lab.unit };
  const { value: guess, error } = useAnswer(
    async () => (typed.trim() ? model.read((engine) => readNumber(engine, field, typed)) : undefined),
    [typed],
  );
  const checked = place[checkedField] === 'yes' && guess !== undefined;
  const check = () => go({ [checkedField]: 'yes' });
  const reset = () => model.replace(lab.setup, { ...lab.reset, bench: lab.id });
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
                label={field.label}
                value={typed}
                onChange={(value) => go({ [guessField]: value, [checkedField]: undefined })}
                onEnter={check}
              />
            </div>
            <Problem text={error} />
          </li>
          <li>
            <h3>Try it</h3>
            <p>{lab.trial}</p>
            <div class="controls">
              <Button onPress={reset}>Reset the lab’s store</Button>
            </div>
          </li>
          <li>
            <h3>Check</h3>
            <Narration look="outcome">
              {checked ? (
                <Answered
                  answer={verdict}
                  draw={({ answer, why }) => {
                    const right = Math.abs(guess - answer) <= lab.tolerance * answer;
                    return (
                      <p>
                        You predicted {guess.toLocaleString('en-US', { maximumFractionDigits: 20 })}.{' '}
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
                  {guess !== undefined
                    ? 'The engine will run the experiment afresh.'
                    : 'Type a number as your prediction first.'}
                </p>
              )}
            </Narration>
            <div class="controls">
              <Button main disabled={guess === undefined} onPress={check}>
                Check
              </Button>
              {next && <Button onPress={() => start(props, next)}>Next lab</Button>}
              <Button onPress={() => go({ lab: undefined })}>All labs</Button>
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
      {place.bench !== lab.id ? (
        <p class="narration wide">
          The store was changed outside this lab. <Button onPress={reset}>Go back to the lab’s store</Button>
        </p>
      ) : guess === undefined ? (
        // The bench would give the answer away.
        <p class="narration wide">The lab’s store appears here once you have typed a prediction.</p>
      ) : (
        <Bench {...props} wide />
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
        caption="About ten minutes each. Predict what the engine will do, try it, and check. Starting a lab replaces the store, and Back restores it."
      >
        <div class="labs">
          {LABS.map((each, i) => (
            <button type="button" onClick={() => void start(props, each)}>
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
