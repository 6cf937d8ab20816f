// The messages between the page and its worker, and the replies of engine/playground.h. Keys and values are hex,
// which holds any bytes and sorts as the keys do.

export type Hex = string;
export interface NamedBytes {
  name: string;
  bytes: Uint8Array<ArrayBuffer>;
}

export type ToWorker = { line: string } | { upload: NamedBytes; folder: string } | { download: string };
export interface FromWorker {
  lines: string[];
  notes: string[];
  files: NamedBytes[];
}

export interface Table {
  number: number;
  run: number;
  level: number;
  entries: number;
  bytes: number;
  smallest_hex: Hex;
  largest_hex: Hex;
}
export interface Run {
  name: string;
  level: number;
  entries: number;
  bytes: number;
  bits_per_key: number;
  predicted_rate: number;
}

export interface Tree {
  sequence: number;
  entries: number;
  tombstones: number;
  table_bytes: number;
  filter_bytes: number;
  bits_per_key: number;
  predicted_rate: number;
  /** Predicted from their size, if every table has a second filter. */
  second_filter_rate: number;
  memtable_entries: number;
  memtable_bytes: number;
  user_bytes: number;
  log_bytes: number;
  flushes: number;
  flush_bytes: number;
  compactions: number;
  compaction_bytes: number;
  runs: Run[];
  tables: Table[];
}

export interface EventTable {
  number: number;
  level: number;
  entries: number;
}
export interface EngineEvent {
  event: 'flush' | 'compaction' | 'failure';
  serial: number;
  reason: string;
  bytes_written: number;
  inputs: EventTable[];
  outputs: EventTable[];
  /** While stepping: the store right after the event. */
  state?: State;
}

export interface Entry {
  kind: 'put' | 'delete' | 'delete_range' | 'index';
  key_hex: Hex;
  value_hex?: Hex;
  sequence?: number;
  block_offset?: number;
}

/** A WAL also has a count of its writes, and the last few of them. */
export interface StoreFile {
  name: string;
  bytes: number;
  writes?: number;
  entries?: Entry[];
}

/** It has no tree while the store is down, and no live keys if damage stopped their count. */
export interface State {
  version: string;
  files: StoreFile[];
  tree?: Tree;
  snapshot?: number;
  axis?: { key_hex: Hex }[];
  live_keys?: number;
  live_bytes?: number;
}

export interface Probe {
  filter: string;
  line: number;
  lines: number;
  probes: number;
  passed: number;
  bits_hex: Hex;
  positions: number[];
}
export type Verdict =
  | 'empty'
  | 'out_of_range'
  | 'filter_no'
  | 'miss'
  | 'too_new'
  | 'found'
  | 'deleted'
  | 'range_deleted'
  | 'expired'
  | 'not_reached';
export interface Step {
  verdict: Verdict;
  /** 0 for a memtable. */
  table: number;
  run: number;
  block_offset: number;
  block_size: number;
  block_reads: number;
  sequence: number;
  probe?: Probe;
  /** Whether these cached filters said "maybe", if they were asked. */
  summary?: boolean;
  second_filter?: boolean;
}
export interface Trace {
  value_hex?: Hex;
  steps: Step[];
}

export interface Pass {
  block_reads: number;
  block_bytes: number;
  false_positives: number;
  filter_negatives: number;
  second_filter_negatives: number;
  second_filter_memory: number;
  summary_negatives: number;
}
export interface Measurement {
  lookups: number;
  on: Pass;
  off: Pass;
  /** With the block cache, and so with second filters. */
  cached: Pass;
  /** The block reads to expect of `on`, and their standard deviation. */
  predicted_reads: number;
  deviation: number;
}
export interface Choice {
  filter: string;
  asked_bits: number;
  bits_per_key: number;
  false_positives: number;
  predicted_rate: number;
  observed_rate: number;
}

/** As `petal inspect --json` gives it. */
export interface Part {
  kind: string;
  offset: number;
  size: number;
  entries?: number;
  first_key_hex?: Hex;
  last_key_hex?: Hex;
  problem?: string;
  filter?: string;
  probes?: number;
  bits?: number;
  set_bits?: number;
  bits_hex?: Hex;
  tombstones?: number;
  bits_per_key?: number;
  predicted_rate?: number;
  smallest_hex?: Hex;
  largest_hex?: Hex;
  smallest_sequence?: number;
  largest_sequence?: number;
  raw_bytes?: number;
  sequence?: number;
  next_number?: number;
  settings?: Record<string, string | number | null>;
  tables?: Omit<Table, 'run' | 'bytes'>[];
}

export interface Finding {
  kind: 'damage' | 'repaired' | 'at_risk' | 'note';
  file: string;
  message: string;
  smallest_hex?: Hex;
  largest_hex?: Hex;
}
export interface FileSummary {
  rows: number;
  format: string;
  columns?: string[];
}
export interface Bloom {
  cells: number[];
  positions: number[];
  maybe: boolean;
  held: boolean[];
  strangers: number;
  fooled: number;
  impostor_hex?: Hex;
  fill: number;
  predicted_rate: number;
}

/** The result of each request that has one. */
export interface Results {
  state: State;
  pour: { written: number };
  trace: Trace;
  scan: { entries: { key_hex: Hex; value_hex: Hex }[]; ended: boolean };
  measure: Measurement;
  'false-positive': { lookups: number; key_hex?: Hex; tried?: number };
  'what-if': { lookups: number; choices: Choice[] };
  layout: { size: number; parts: Part[] };
  block: { entries: Entry[]; head_hex: Hex };
  versions: { entries: Entry[] };
  crash: { memtable_entries: number };
  recover: { recovered_writes: number; dropped_log_bytes: number; dropped_writes: number; sequence: number };
  flip: { before: number; after: number };
  verify: { findings: Finding[] };
  repair: { findings: Finding[] };
  backup: { folder: string };
  'load-file': FileSummary;
  number: { whole?: number; number?: number };
  bloom: Bloom;
  solve: { items: number; bits: number; probes: number; rate: number };
}

/** A request that failed may still have a result and events. */
export interface Reply<Result> {
  result: Result;
  events: EngineEvent[];
  /** What the command's code printed on stdout, and on stderr. */
  printed: string[];
  notes: string[];
  error?: string;
  /** It failed before it changed anything. */
  refused?: boolean;
}

export function parseReply(lines: string[], notes: string[] = []): Reply<unknown> {
  const last = JSON.parse(lines.at(-1) ?? '{"error":"the engine gave no reply"}') as Partial<Reply<unknown>>;
  const [events, printed, result] = [[] as EngineEvent[], [] as string[], last];
  for (const line of lines.slice(0, -1)) {
    if (line.startsWith('{"event"')) events.push(JSON.parse(line) as EngineEvent);
    else if (!line.startsWith('{')) printed.push(line);
    else if (last.error === undefined) Object.assign(result, JSON.parse(line));
  }
  return { result, events, printed, notes, error: last.error, refused: last.refused };
}

/** Throws the engine's own message if the request failed. */
export function succeeded<Result>(reply: Reply<Result>): Reply<Result> {
  if (reply.error !== undefined) throw new Error(reply.error);
  return reply;
}
