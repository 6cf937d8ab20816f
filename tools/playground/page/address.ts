// Keeps the address and the history level with the model.
//
// Each entry of the history holds a whole link. A change of view adds an entry, and so does a new store, which starts
// a new line of work. Back and Forward within one line change only the view, so they undo no work. Across lines they
// restore the entry's link.
import { linkTo, readLink } from './link';
import type { Model } from './model';

const RETRY_PAUSE = 1000;

export function followAddress(model: Model): () => void {
  let [entry, retry] = ['', 0];
  const entryOf = () => [model.work, model.place.view ?? 'write', model.place.lab].join();

  const read = () => {
    const link = readLink(location.hash, (line) => model.uploadIn(line) !== undefined);
    const work = history.state as string | null;
    const { view, lab, file, offset } = link.place;
    entry = ''; // The entry that the browser is at is rewritten, and none is added.
    if (work === model.work && !model.restoring) model.go({ view, lab, ...(view === 'table' && { file, offset }) });
    // A link that was stopped keeps its entry, so that Back leads to it again.
    else model.restore(link, work, (stopped) => (entry = stopped ? 'stopped' : ''));
  };

  const write = () => {
    clearTimeout(retry);
    if (model.restoring) return;
    const link = linkTo(model.scene);
    const isNew = entry !== '' && entry !== entryOf();
    try {
      if (isNew) history.pushState(model.work, '', link);
      else if (location.hash !== link || history.state !== model.work) history.replaceState(model.work, '', link);
    } catch {
      // Browsers refuse these calls, or ignore them, when they come too fast.
    }
    if (location.hash === link) entry = entryOf();
    else retry = window.setTimeout(write, RETRY_PAUSE);
  };

  addEventListener('popstate', read);
  read();
  return write;
}
