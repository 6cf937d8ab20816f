// Your own keys: a file that the command's own code reads into a new store, and that store as a download.
import { useState } from 'preact/hooks';
import { useReading, useWindowEvent } from '../hooks';
import { newStore } from '../journal';
import type { Upload } from '../model';
import { Button, Card, Problem } from '../parts/controls';
import { Narration } from '../parts/narration';
import { flagsOf, inPageTerms, ReadingChoices } from '../parts/reading';
import { Savings } from '../parts/savings';
import { TreePicture } from '../parts/tree';
import type { Place, ViewProps } from '../place';
import type { Store } from '../store';
import { tar } from '../tar';
import { capital, counted, messageOf, size, tableName, word } from '../text';

const LARGEST_FILE = 16 * 1024 * 1024;
const FOLDER = 'playground.db';

function Summary({ loaded, upload }: { loaded: NonNullable<Store['loaded']>; upload: Upload }) {
  const { result, keys, printed, notes } = loaded;
  return (
    <>
      <Narration>
        Stored{' '}
        <b>
          {keys === result.rows ? counted(keys, 'row') : `${counted(keys, 'key')} from ${counted(result.rows, 'row')}`}
        </b>{' '}
        of <bdi>{upload.name}</bdi>.
        {keys < result.rows && ` ${counted(result.rows - keys, 'row')} repeated a key, and the last of each wins.`}
      </Narration>
      <dl class="summary">
        {printed.map((line) => {
          const [, name = '', text] = /^(\S*) *(.*)/.exec(line) ?? [];
          return (
            <>
              <dt>{capital(name)}:</dt> <dd>{text}</dd>
            </>
          );
        })}
      </dl>
      {notes.map((note) => (
        <p class="caption">{inPageTerms(note, upload)}</p>
      ))}
    </>
  );
}

export function OwnKeysView(props: ViewProps) {
  const { model, go } = props;
  const { state, journal, loaded } = model.store;
  const [dragging, setDragging] = useState(false);
  const measured = useReading(model, (engine) => engine.ask('measure'));
  const stored = model.uploadIn(journal[1] ?? '');
  // The choices belong to the file that was refused, if one was.
  const upload = model.refusal?.upload ?? stored;

  const refuse = (problem: string, refused?: Upload) => {
    model.refusal = { problem, upload: refused };
    go({});
  };
  const load = (chosen: Upload, changes: Place = {}) => {
    go(changes);
    const words = [`${chosen.folder}/${chosen.name}`, ...flagsOf(chosen, model.place)].map(word).join(' ');
    const lines = [newStore({ memtable: 262144, block: 4096, compression: 'lz4' }), `load-file ${words}`];
    return model.replace(lines, {}, (failure) =>
      refuse(`This file was not loaded: ${inPageTerms(messageOf(failure), chosen)}`, chosen),
    );
  };
  const take = (file?: File) => {
    if (file && file.size > LARGEST_FILE)
      refuse(
        `This file has ${size(file.size)}, and the page takes up to ${size(LARGEST_FILE)}. The petal command takes any size.`,
      );
    else if (file)
      void model.task(async () => {
        void load(model.addUpload({ name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) }));
      });
  };
  useWindowEvent('dragover', (event) => {
    event.preventDefault();
    setDragging(true);
  });
  useWindowEvent('dragleave', () => setDragging(false));
  useWindowEvent('drop', (event) => {
    event.preventDefault();
    setDragging(false);
    take((event as DragEvent).dataTransfer?.files[0]);
  });

  const download = () =>
    model.task(async () => {
      const files = await model.read(async (engine) => engine.download((await engine.ask('backup')).folder));
      const link = Object.assign(document.createElement('a'), {
        href: URL.createObjectURL(tar(FOLDER, files)),
        download: 'playground.tar',
      });
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    });

  const { tree } = state;
  return (
    <>
      <Card title="Your own keys" caption="The file never leaves this page. Its keys replace the store, in every view.">
        <label class={dragging ? 'drop over' : 'drop'}>
          <b>Drop a file here, or choose one</b>
          <span>One key on each line, or CSV, TSV or JSON Lines. Up to {size(LARGEST_FILE)} and 500,000 rows.</span>
          <input
            type="file"
            aria-label="A file of keys"
            onChange={({ currentTarget }) => {
              take(currentTarget.files?.[0]);
              currentTarget.value = '';
            }}
          />
        </label>
        <Problem text={model.refusal?.problem} />
        {stored && loaded && <Summary loaded={loaded} upload={stored} />}
        {upload && (
          <ReadingChoices
            {...props}
            upload={upload}
            columns={upload === stored ? loaded?.result.columns : undefined}
            onRead={(changes) => load(upload, changes)}
          />
        )}
      </Card>
      <Savings answer={measured} />
      <Card wide title="Take the store with you" caption="These are the same files that the engine writes on a server.">
        <div class="still">
          {tree && (
            <TreePicture
              state={state}
              tree={tree}
              onOpen={(table) => go({ view: 'table', file: tableName(table), offset: undefined })}
            />
          )}
        </div>
        <div class="controls">
          <Button main onPress={download}>
            Download the store
          </Button>
          <code>tar xf playground.tar && petal stats {FOLDER}</code>
        </div>
      </Card>
    </>
  );
}
