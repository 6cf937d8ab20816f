// How a view asks the engine, and listens to the window.
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Engine } from './engine';
import type { Model } from './model';
import type { Store } from './store';
import { messageOf } from './text';

export interface Answer<Value> {
  value?: Value;
  error?: string;
}

/** Asks again whenever an input changes. The last answer stays until the next is in, and a late one is dropped. */
export function useAnswer<Value>(ask: () => Promise<Value | undefined>, inputs: unknown[]): Answer<Value> {
  const [answer, setAnswer] = useState<Answer<Value>>({});
  useLayoutEffect(() => {
    let current = true;
    void ask()
      .then(
        (value) => ({ value }),
        (failure: unknown) => ({ error: messageOf(failure) }),
      )
      .then((outcome) => {
        if (current) setAnswer(outcome);
      });
    return () => {
      current = false;
    };
  }, inputs);
  return answer;
}

/** The same for a question about the store, which is asked again whenever that changes. */
export function useReading<Value>(
  model: Model,
  ask: (engine: Engine, store: Store) => Promise<Value | undefined>,
  inputs: unknown[] = [],
): Answer<Value> {
  const { store } = model;
  const current = useRef<unknown[]>([]);
  const asked = (current.current = [store.state, ...inputs]);
  const isStale = () => model.store.state !== store.state || asked.some((input, i) => input !== current.current[i]);
  // A stale question is not put, since it may name a file that is gone. Its answer never comes, and the next one's does.
  return useAnswer(
    () =>
      new Promise((resolve, reject) => {
        void model.read(async (engine) => isStale() || ask(engine, store).then(resolve, reject));
      }),
    asked,
  );
}

/** A message that lasts while its causes stay as they were when it was set. */
export function useMessage<Message>(
  causes: unknown[],
): [Message | undefined, (message: Message, causes: unknown[]) => void] {
  const [said, setSaid] = useState<{ message: Message; causes: unknown[] }>();
  const holds = said?.causes.every((cause, i) => cause === causes[i]);
  if (said && !holds) setSaid(undefined);
  return [holds ? said?.message : undefined, (message, causes) => setSaid({ message, causes })];
}

export function useWindowEvent(name: string, listener: (event: Event) => void): void {
  useEffect(() => {
    window.addEventListener(name, listener);
    return () => window.removeEventListener(name, listener);
  });
}
