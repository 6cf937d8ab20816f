// The line that says what a press did. On a small screen it may lie out of view, so it comes into view.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

/** The card of the last press. Once the user scrolls or types, nothing may move the page for them. */
let pressedIn: Element | null = null;
for (const name of ['wheel', 'touchmove', 'pointerdown', 'keydown', 'click'])
  addEventListener(
    name,
    (event) => {
      const isPress = name === 'click' || (event instanceof KeyboardEvent && event.key === 'Enter');
      pressedIn = isPress && event.target instanceof Element ? event.target.closest('section') : null;
    },
    { capture: true, passive: true },
  );

/** Scrolls the page as little as will show the element, if its card has just been used. */
export function reveal(element?: Element | null): void {
  if (element && pressedIn?.contains(element)) element.scrollIntoView({ block: 'nearest' });
}

export function Narration({ look = 'narration happening', children }: { look?: string; children: ComponentChildren }) {
  const line = useRef<HTMLDivElement>(null);
  const said = useRef('');
  useLayoutEffect(() => {
    const text = line.current?.textContent ?? '';
    if (text && text !== said.current) reveal(line.current);
    said.current = text;
  });
  return (
    <div ref={line} class={look} role="status">
      <span>{children}</span>
    </div>
  );
}
