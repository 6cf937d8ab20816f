// How a view asks the engine, and listens to the window.
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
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

export function useWindowEvent(name: string, listener: (event: Event) => void): void {
  useEffect(() => {
    window.addEventListener(name, listener);
    return () => window.removeEventListener(name, listener);
  });
}
