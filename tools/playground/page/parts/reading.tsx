// The choices of how a file is read. Each is one of `petal load`'s flags, and has a field of the place for each file.
import type { Upload } from '../model';
import type { Place, ViewProps } from '../place';
import { Button, Field, Select } from './controls';

interface Choice {
  label: string;
  /** The flags that it stands for. The first names its field. */
  flags: string[];
  /** What each option adds to the command line, and its name. Without options, the flag takes what is typed. */
  options?: [words: string, name: string][];
  /** The choices that a change of this one makes void. */
  clears?: string[];
}

const GUESS: [string, string] = ['', 'automatic'];
const CHOICES: Choice[] = [
  {
    label: 'Format',
    flags: ['--format'],
    clears: ['--key', '--value', '--header', '--header-line', '--delimiter'],
    options: [
      GUESS,
      ['--format lines', 'one key a line'],
      ['--format csv', 'CSV'],
      ['--format tsv', 'TSV'],
      ['--format jsonl', 'JSON Lines'],
    ],
  },
  {
    label: 'First row',
    flags: ['--header', '--no-header'],
    clears: ['--header-line'],
    options: [GUESS, ['--header', 'is the header'], ['--no-header', 'is data']],
  },
  { label: 'Key column', flags: ['--key'] },
  { label: 'Value column', flags: ['--value'] },
  {
    label: 'Encoding',
    flags: ['--encoding'],
    options: [
      GUESS,
      ['--encoding windows-1252', 'Windows-1252'],
      ['--encoding utf-16le', 'UTF-16, little-endian'],
      ['--encoding utf-16be', 'UTF-16, big-endian'],
      ['--encoding bytes', 'bytes, as they are'],
    ],
  },
  {
    label: 'Bad rows',
    flags: ['--skip-bad'],
    options: [
      ['', 'refuse the file'],
      ['--skip-bad', 'skip them'],
    ],
  },
  {
    label: 'Quotes',
    flags: ['--no-quotes'],
    options: [
      ['', 'enclose cells'],
      ['--no-quotes', 'are plain text'],
    ],
  },
  { label: 'Header line', flags: ['--header-line'], clears: ['--header'] },
  { label: 'Delimiter', flags: ['--delimiter'] },
  { label: 'Comment prefix', flags: ['--comment'] },
];

const fieldOf = ({ folder }: Upload, flag = '') => `${folder}${flag}`;

export const flagsOf = (upload: Upload, place: Place) =>
  CHOICES.flatMap((choice) => {
    const value = place[fieldOf(upload, choice.flags[0])];
    if (!value) return [];
    return choice.options ? value.split(' ') : [`${choice.flags[0] ?? ''}=${value}`];
  });

/** A message of the command's, with the page's controls in place of its flags. */
export function inPageTerms(message: string, { folder }: Upload): string {
  const named = (flag: string, option?: string) => {
    const choice = CHOICES.find(({ flags }) => flags.includes(flag));
    return choice ? `“${choice.label}${option ? `: ${option}` : ''}”` : `${flag}, in the petal command,`;
  };
  const options = new Map(CHOICES.flatMap((choice) => choice.options ?? []));
  return message
    .replaceAll(`${folder}/`, '')
    .replace(/^petal: /, '')
    .replace(/(?<![\w"-])(--[a-z]+(?:-[a-z]+)*)( [\w-]+)?/g, (whole, flag: string, next: string | undefined) => {
      if (options.has(whole)) return named(flag, options.get(whole));
      return named(flag, options.get(flag)) + (next ?? '');
    })
    .replaceAll('give “', 'use “');
}

/** The command takes a column's name before its number, so a number gets zeros in front until it is no name. */
function numberOf(column: number, names: string[]): string {
  let digits = String(column + 1);
  while (names.some((name) => name.trim() === digits)) digits = `0${digits}`;
  return digits;
}

export function ReadingChoices({
  place,
  go,
  upload,
  columns,
  onRead,
}: ViewProps & { upload: Upload; columns?: string[]; onRead: (changes: Place) => unknown }) {
  const control = (choice: Choice) => {
    const field = fieldOf(upload, choice.flags[0]);
    const value = place[field] ?? '';
    const isColumn = choice.label.endsWith('column');
    const listed = columns?.map((name, i): [string, string] => [numberOf(i, columns), name || `column ${i + 1}`]);
    const typed: [string, string][] = value && !listed?.some(([number]) => number === value) ? [[value, value]] : [];
    const options = choice.options ?? (isColumn && listed ? [GUESS, ...listed, ...typed] : undefined);
    const cleared = Object.fromEntries((choice.clears ?? []).map((flag) => [fieldOf(upload, flag), undefined]));
    return options ? (
      <Select
        label={choice.label}
        value={value}
        options={options}
        onChange={(text) => onRead({ ...cleared, [field]: text })}
      />
    ) : (
      <Field
        label={choice.label}
        value={value}
        hint={isColumn ? 'its name' : undefined}
        onChange={(text) => go({ ...cleared, [field]: text })}
        onEnter={() => onRead({})}
      />
    );
  };
  return (
    <>
      <h3>
        How to read <bdi>{upload.name}</bdi>
      </h3>
      <div class="controls pairs">{CHOICES.map(control)}</div>
      <div class="controls">
        <Button onPress={() => onRead({})}>Read it again</Button>
      </div>
    </>
  );
}
