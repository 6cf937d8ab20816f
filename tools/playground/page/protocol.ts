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
  /** The tree right after the event, unless it was one of very many. */
  tree?: Tree;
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
}
export interface Measurement {
  lookups: number;
  on: Pass;
  off: Pass;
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
  key: string;
  value: string;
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
  block: { entries: Entry[] };
  versions: { entries: Entry[] };
  recover: { recovered_writes: number; dropped_log_bytes: number; sequence: number };
  flip: { before: number; after: number };
  verify: { findings: Finding[] };
  repair: { findings: Finding[] };
  backup: { folder: string };
  'read-file': FileSummary;
  bloom: Bloom;
  solve: { items: number; bits: number; probes: number; rate: number };
}

export interface Reply<Result> {
  result: Result;
  events: EngineEvent[];
  notes: string[];
}

/** Throws the engine's own message if the request failed. */
export function parseReply(lines: string[], notes: string[] = []): Reply<unknown> {
  const last = JSON.parse(lines.at(-1) ?? '{"error":"the engine gave no reply"}') as { error?: string };
  if (last.error !== undefined) throw new Error(last.error);
  const result = {};
  const events: EngineEvent[] = [];
  for (const line of lines) {
    if (line.startsWith('{"event"')) events.push(JSON.parse(line) as EngineEvent);
    else Object.assign(result, JSON.parse(line));
  }
  return { result, events, notes };
}
