// Your own keys: a file that the command's own code reads into a new store, and that store as a download.
import { useState } from 'preact/hooks';
import { useWindowEvent } from '../hooks';
import { newStore } from '../journal';
import { Button, Card, Problem, Select } from '../parts/controls';
import { Savings } from '../parts/savings';
import { TreePicture } from '../parts/tree';
import type { ViewProps } from '../place';
import type { FileSummary } from '../protocol';
import { tar } from '../tar';
import { counted, messageOf, size, tableName, word } from '../text';

const LARGEST_FILE = 16 * 1024 * 1024;
const FOLDER = 'playground.db';

interface Upload {
  folder: string;
  name: string;
  keyColumn?: string;
  summary?: FileSummary;
  notes?: string[];
}

// Each file gets a folder of its own in the worker, so that a bad one cannot replace the one that the store came from.
let uploads = 0;

export function OwnKeysView({ model, go }: ViewProps) {
  const [upload, setUpload] = useState<Upload>();
  const [problem, setProblem] = useState('');
  const [dragging, setDragging] = useState(false);

  // The whole file is read once before the present store is given up.
  const load = async (chosen: Upload, file?: File) => {
    const words = [`${chosen.folder}/${chosen.name}`, ...(chosen.keyColumn ? ['--key', chosen.keyColumn] : [])]
      .map(word)
      .join(' ');
    const withoutFolder = (text: string) => text.replaceAll(`${chosen.folder}/`, '');
    const read = await model.task(async () => {
      try {
        if (file)
          await model.engine.upload(chosen.folder, {
            name: chosen.name,
            bytes: new Uint8Array(await file.arrayBuffer()),
          });
        return await model.engine.send(`read-file ${words}`);
      } catch (failure) {
        setProblem(`This file was not loaded: ${withoutFolder(messageOf(failure))}`);
        return undefined;
      }
    });
    if (
      !read ||
      !(await model.apply([newStore({ memtable: 262144, block: 4096, compression: 'lz4' }), `load-file ${words}`]))
    )
      return;
    setProblem('');
    setUpload({ ...chosen, summary: read.result as FileSummary, notes: read.notes.map(withoutFolder) });
  };
  const take = (file?: File) => {
    if (file && file.size > LARGEST_FILE)
      setProblem(
        `This file has ${size(file.size)}, and the page takes up to ${size(LARGEST_FILE)}. The petal command takes any size.`,
      );
    else if (file) void load({ folder: `upload-${++uploads}`, name: file.name }, file);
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
      const files = await model.engine.download((await model.engine.ask('backup')).folder);
      const link = Object.assign(document.createElement('a'), {
        href: URL.createObjectURL(tar(FOLDER, files)),
        download: 'playground.tar',
      });
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    });

  const { summary, notes = [] } = upload ?? {};
  const { tree } = model.state;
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
        <Problem text={problem} />
        <div role="status">
          {upload && summary && (
            <p class="narration happening">
              <span>
                Stored <b>{counted(summary.rows, 'row')}</b> of <bdi>{upload.name}</bdi>. Key: {summary.key}. Value:{' '}
                {summary.value}.
              </span>
            </p>
          )}
          {notes.map((note) => (
            <p class="caption">{note}</p>
          ))}
        </div>
        {upload && summary?.columns && (
          <div class="controls">
            <Select
              label="Key column"
              value={upload.keyColumn ?? '1'}
              options={summary.columns.map((name, i) => [i + 1, name || `column ${i + 1}`])}
              onChange={(keyColumn) => void load({ ...upload, keyColumn })}
            />
          </div>
        )}
      </Card>
      <Savings model={model} />
      <Card wide title="Take the store with you" caption="These are the same files that the engine writes on a server.">
        <div class="still">
          {tree && (
            <TreePicture
              state={model.state}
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
