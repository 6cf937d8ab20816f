/* Looking inside a store: its statistics, the path of one lookup, what other filters would do, and the layout
 * of its files.
 *
 * The rules at the top of petal.h hold here too, and these:
 *
 * Lifetime  The library owns every struct here. A struct, and all that it points to, is valid until its
 *           petal_stats, petal_trace or petal_what_if is freed. For a layout, see petal_layout.
 * Growth    Later releases may append fields and take `reserved` ones, so never step from one struct to the
 *           next by its size. They may also append enum values: be ready for one that you do not know.
 * Threads   A petal_stats, a petal_trace and a petal_what_if never change. They may be shared between
 *           threads, and may outlive their store.
 * NULL      A function that gives no status accepts a NULL handle, and gives NULL, false, 0 or no bytes.
 * Rates     A rate is a fraction from 0 to 1. */
#ifndef PETAL_INSPECT_H
#define PETAL_INSPECT_H

#include <petal/petal.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Statistics ----
 *
 * Counters start at zero when the store is opened, are always on, and lose no count under threads. Each read
 * that they count is one read call, as strace shows it. While other threads are at work, each counter is
 * taken at a slightly different moment. */

/* What reads did with one table, or with all of them. A lookup that reaches a sorted run increments exactly
 * one of the first five counters. */
typedef struct petal_read_counts {
    uint64_t range_skips;      /* The key lay outside the run's tables; counted for the nearest one. */
    uint64_t filter_negatives; /* Its filter, its second filter or the summary of level 0 said "no". */
    uint64_t false_positives;  /* All that were asked said "maybe", and the table had no such key. */
    uint64_t true_positives;   /* They said "maybe", and the table had the key or its tombstone. */
    uint64_t unfiltered;       /* Searched without a filter: it has none, or .ignore_filters was set. */
    uint64_t prefix_skips;     /* An iterator skipped the table, because of its prefix filter. */
    uint64_t cache_hits;       /* Data blocks and large values that came from the block cache. */
    uint64_t block_reads, block_bytes;   /* Data blocks and large values, for lookups and iterators. */
    uint64_t index_reads, index_bytes;   /* Footers, indexes and range tombstones. */
    uint64_t filter_reads, filter_bytes; /* Filters, second filters, and key hashes for the summary. */
    uint64_t merge_reads, merge_bytes;   /* Blocks and large values, for compactions. */
    uint64_t value_reads, value_bytes;   /* Those of block_reads and block_bytes that were large values. */
    /* Those of filter_negatives that came from the second filter. Each spared the search of a block. */
    uint64_t second_filter_negatives;
    /* Those that came from the summary. Its "no" counts for each table that it covers, whatever its range. */
    uint64_t summary_negatives;
    uint64_t reserved[1];
} petal_read_counts;

typedef struct petal_store_stats {
    /* The tree. */
    uint64_t tables, runs;
    uint64_t entries;       /* In tables, old versions and tombstones included. */
    uint64_t tombstones;    /* Of those entries. */
    uint64_t range_deletes; /* Range tombstones that still hide entries, in tables and memtables. */
    uint64_t table_bytes;
    uint64_t filter_bytes; /* Of the filters that stay in memory. Second filters are not among them. */
    uint64_t filter_keys;  /* The distinct keys and prefixes of each filtered table, added up. */
    double bits_per_key;   /* The real mean: the bits of filter_bytes over filter_keys. */
    /* The block reads that an absent key is expected to waste, if it lies within the key range of every run.
     * This is the sum of the runs' false positive rates, so it may exceed 1. It leaves out what second
     * filters and the summary spare. */
    double predicted_rate;
    uint64_t memtable_entries;
    uint64_t sequence; /* Writes in the store's whole life. Each petal_apply adds one, for its position. */
    uint64_t snapshots, iterators;

    /* Lookups. */
    uint64_t lookups, found;
    uint64_t memtable_hits;  /* Lookups that a memtable answered. */
    petal_read_counts reads; /* Of all tables, those since deleted included. */

    /* Writes. */
    uint64_t writes;     /* Puts and deletes. */
    uint64_t user_bytes; /* Their keys and values. */
    uint64_t commits;    /* WAL records; concurrent writes share one. */
    uint64_t log_syncs, log_bytes;
    uint64_t flushes, flush_bytes;
    uint64_t compactions, compaction_bytes;
    double write_amplification; /* WAL, flush, ingest and compaction bytes over user_bytes. */
    /* Write stalls: writers were slowed or stopped so that background work could catch up. */
    uint64_t stalls, stall_nanoseconds;
    uint64_t background_failures; /* Flushes and compactions that failed. The store retries them. */

    /* Memory, in bytes. */
    uint64_t memtable_memory, cache_memory, filter_memory, index_memory;
    uint64_t cache_capacity;
    uint64_t cache_evictions;
    uint64_t cache_rejections; /* Blocks that a full cache turned away on their first recent miss. */
    uint64_t open_files;

    /* What the open found. */
    uint64_t recovered_writes;  /* Replayed from the WAL. */
    uint64_t dropped_log_bytes; /* A torn tail: writes that a crash cut short. */
    bool closed_cleanly;
    bool replica;       /* The store is one, and so has a `position`. */
    bool other_writers; /* This handle is .shared, and just now so are others. The counts leave those out. */
    uint8_t reserved[5];

    /* Old versions, tombstones and other dead entries that iterators stepped over. An iterator's share is
     * added when it is freed. */
    uint64_t skipped_entries;

    /* Committed ingests, and the bytes of their tables. Their puts count among `writes`. */
    uint64_t ingests, ingest_bytes;

    petal_log_position position; /* As from petal_get_log_position. */

    uint64_t second_filter_bytes; /* In the tables' files. */
    /* What the second filters and the summary of level 0 take of cache_memory now. */
    uint64_t second_filter_memory, summary_memory;
} petal_store_stats;

typedef struct petal_table_stats {
    uint64_t number; /* Its file is NNNNNN.sst. */
    uint32_t level;
    /* The runs are numbered from 0, in the order in which a lookup asks them. PETAL_NO_RUN for a table
     * of range tombstones, which has no entries. */
    uint32_t run;
    /* Both inclusive. For a table of range tombstones, the bounds around them all: from `smallest` to
     * before `largest`, which is empty for "to the end". */
    petal_slice smallest, largest;
    uint64_t smallest_sequence, largest_sequence;
    uint64_t entries, tombstones, range_deletes;
    uint64_t file_bytes;
    uint64_t raw_bytes; /* Its keys and values, before compression. */
    uint64_t filter_bytes, filter_keys;
    petal_filter_kind filter;
    bool filter_loaded;
    uint8_t reserved[3];
    double bits_per_key;
    double predicted_rate; /* 1 without a filter. */
    double observed_rate;  /* False positives over (false positives + "no"); 0 before the first of either. */
    petal_read_counts reads;
    uint64_t large_values, large_value_bytes; /* Those of its entries, and what they take of its file. */
    uint64_t ingest_sequence; /* If an ingest wrote it, the sequence of all its entries; else 0. */
    uint64_t second_filter_bytes, key_hash_bytes; /* In its file. Either may be 0. */
} petal_table_stats;

#define PETAL_NO_RUN UINT32_MAX

/* A sorted run is one table of level 0, or a whole deeper level. A lookup checks at most one table of each.
 * The fields are those of its tables, taken together. */
typedef struct petal_run_stats {
    uint64_t first_table, tables; /* As indexes for petal_stats_table. */
    uint32_t level;
    uint32_t reserved;
    uint64_t entries, tombstones;
    uint64_t table_bytes, raw_bytes;
    uint64_t filter_bytes, filter_keys;
    double bits_per_key;
    double predicted_rate; /* The tables' rates, weighted by their entries. */
    double observed_rate;
    petal_read_counts reads;
} petal_run_stats;

/* A copy of the statistics. Taking it reads no file. */
typedef struct petal_stats petal_stats;

PETAL_API petal_status petal_stats_new(petal_db *db, petal_stats **out, petal_error *error);
PETAL_API const petal_store_stats *petal_stats_store(const petal_stats *stats);
/* The tables by run, and within a run by key; then the tables of range tombstones. NULL past the end. */
PETAL_API const petal_table_stats *petal_stats_table(const petal_stats *stats, size_t index);
/* The runs, newest first. NULL past the end. */
PETAL_API const petal_run_stats *petal_stats_run(const petal_stats *stats, size_t index);
PETAL_API void petal_stats_free(petal_stats *stats);

/* All of the statistics as one JSON object on one line, in ASCII. Its members are named as the fields of
 * petal_store_stats, and the arrays "by_run" and "by_table" hold those of the other two structs. A table's
 * keys are "smallest_hex" and "largest_hex". A position has "log_id_hex" and "check_hex", and is null unless
 * the store is a replica. */
PETAL_API petal_status petal_stats_json(petal_db *db, petal_buffer *json, petal_error *error);

/* The same, with only what the store's files show. What a handle counts for itself, such as its lookups,
 * writes and memory, is null. This is for looking at a store that other processes are using. */
PETAL_API petal_status petal_stats_json_of_files(petal_db *db, petal_buffer *json, petal_error *error);

/* Loads now what lookups would load on first use: with PETAL_PRELOAD_FILTERS every filter, and with
 * PETAL_PRELOAD_INDEXES every top index, and index leaves as far as the cache holds them. */
#define PETAL_PRELOAD_FILTERS UINT32_C(1)
#define PETAL_PRELOAD_INDEXES UINT32_C(2)
PETAL_API petal_status petal_preload(petal_db *db, uint32_t parts, petal_error *error);

/* Loads into the cache the summary of level 0 and the second filters that a lookup of this key could use, as
 * far as they fit. That lets a trace show them. Lookups need no such call: they load what pays. */
PETAL_API petal_status petal_preload_key(petal_db *db, petal_slice key, petal_error *error);

/* ---- The trace of one lookup ---- */

typedef enum petal_step_verdict {
    PETAL_STEP_EMPTY = 0,    /* A memtable with nothing in it. */
    PETAL_STEP_OUT_OF_RANGE, /* The key lies outside the run's tables; the step names the nearest one. */
    PETAL_STEP_FILTER_NO,    /* The filter, the summary or the second filter ruled the key out. */
    PETAL_STEP_MISS,         /* Searched, and no such key: after a "maybe", a false positive. */
    PETAL_STEP_TOO_NEW,      /* The key is here, but only in versions later than the snapshot. */
    /* Each of the rest ends the lookup. */
    PETAL_STEP_FOUND,
    PETAL_STEP_DELETED,       /* A tombstone. */
    PETAL_STEP_RANGE_DELETED, /* A value that a later range tombstone hides. */
    PETAL_STEP_EXPIRED,
    /* An older run that the lookup never asked, since an earlier step had ended it. */
    PETAL_STEP_NOT_REACHED
} petal_step_verdict;

#define PETAL_MAX_PROBES 32

/* What a table's filter did with a key. */
typedef struct petal_filter_probe {
    uint64_t line;   /* Bloom: the 64-byte line. Ribbon: the first of the key's 128 rows. */
    uint64_t lines;  /* How many lines, or rows, the filter has. */
    uint32_t probes; /* Bloom: the bits that the key needs set. Ribbon: the columns that must give zero. */
    uint32_t passed; /* How many passed before the first that failed; all of them on "maybe". */
    uint16_t positions[PETAL_MAX_PROBES]; /* Bloom: each probe's bit within the line. */
    uint8_t bits[64];                     /* Bloom: the line. Bit i is bits[i / 8] >> (i % 8) & 1. */
    uint64_t reserved[2];
} petal_filter_probe;

/* Of a filter that is in memory only at times. */
typedef enum petal_filter_answer {
    PETAL_ANSWER_NONE = 0, /* It was not asked. */
    PETAL_ANSWER_NO,
    PETAL_ANSWER_MAYBE
} petal_filter_answer;

/* One memtable or run, as the lookup met it. */
typedef struct petal_step {
    petal_step_verdict verdict;
    petal_filter_kind filter; /* Of the table's filter, if it was asked; else PETAL_FILTER_NONE. */
    uint64_t table;           /* The table's number, or 0 for a memtable. */
    uint32_t level;
    uint32_t run;             /* For a memtable: 0 if it takes writes, 1 if it is being flushed. */
    petal_filter_probe probe; /* If `filter` is not PETAL_FILTER_NONE. */
    /* The last data block that was searched, as it lies in the file. The size is 0 if there was none. */
    uint64_t block_offset, block_size;
    uint64_t block_reads, cache_hits; /* Data blocks and large values: from disk, from the cache. */
    uint64_t index_reads;             /* Index leaves from disk. */
    /* Of the entry that ended the lookup. Sequence numbers count the store's writes, from 1. */
    uint64_t sequence, expires_at, value_size;
    /* Those of block_reads and index_reads. Index leaves that another thread read meanwhile may be among
     * them. */
    uint64_t bytes_read;
    /* The summary of level 0 is asked first, if it covers the table. After its "no", `probe` still shows what
     * the table's own filter would have done. The second filter is asked last. */
    petal_filter_answer summary, second_filter;
} petal_step;

typedef struct petal_trace petal_trace;

/* Does a real petal_get, which the statistics count, and records its steps. Gives PETAL_OK whether or not the
 * key is present. */
PETAL_API petal_status petal_trace_new(petal_db *db, const petal_read_options *options, petal_slice key,
                                       petal_trace **out, petal_error *error);
PETAL_API bool petal_trace_found(const petal_trace *trace);
PETAL_API petal_slice petal_trace_value(const petal_trace *trace); /* Empty if it was not found. */
PETAL_API uint64_t petal_trace_hash(const petal_trace *trace);     /* The key's one hash. */
/* The memtables and then the runs, newest first. NULL past the end. */
PETAL_API const petal_step *petal_trace_step(const petal_trace *trace, size_t index);
PETAL_API void petal_trace_free(petal_trace *trace);

/* ---- What if the filters were different? ---- */

/* What one choice of filters did with the keys. Lookups that a memtable answers, and keys outside a run's
 * tables, never reach a filter and are not counted. */
typedef struct petal_what_if_result {
    petal_filter_kind filter;
    petal_filter_budget filter_budget;
    double filter_bits_per_key; /* As asked for. */
    uint64_t filter_bytes, filter_keys;
    double bits_per_key; /* The real mean. */
    /* As in petal_read_counts. Each positive is a block read. With PETAL_FILTER_NONE, nothing is negative. */
    uint64_t filter_negatives, false_positives, true_positives;
    double predicted_rate; /* Over the tables that these keys met. */
    double observed_rate;
    /* With each key counted once for each filter that it met. A confidence interval must rest on these, since
     * a key that repeats gets the same answer. */
    uint64_t distinct_negatives, distinct_false_positives;
    bool as_built; /* See petal_what_if_compare. */
    uint8_t reserved[7];
} petal_what_if_result;

typedef struct petal_what_if petal_what_if;

/* For each of `choices`, builds real filters in memory over the keys of today's tables, and looks `keys` up
 * through them. Of a choice, only .filter, .filter_bits_per_key and .filter_budget count; zero means the
 * store's setting. Under a shared budget, each run gets its ideal share. The store is unchanged. The call
 * reads every table once, which the statistics count, and holds one table's hashes at a time. */
PETAL_API petal_status petal_what_if_new(petal_db *db, size_t choice_count,
                                         const petal_options *const *choices, size_t key_count,
                                         const petal_slice *keys, petal_what_if **out, petal_error *error);

typedef struct petal_key_set {
    const petal_slice *keys;
    size_t count;
} petal_key_set;

#define PETAL_MAX_KEY_SETS 1024

/* The same for several sets of keys, such as the absent and the present, with each filter built once. The
 * result for a set and a choice is at set * choice_count + choice. If a choice is the store's setting and
 * today's tables were built under it, each table keeps the bits that it has, so the counts are those of real
 * lookups with .skip_cache; the result then has .as_built. */
PETAL_API petal_status petal_what_if_compare(petal_db *db, size_t choice_count,
                                             const petal_options *const *choices, size_t set_count,
                                             const petal_key_set *sets, petal_what_if **out,
                                             petal_error *error);

/* In the order of the choices. NULL past the end. */
PETAL_API const petal_what_if_result *petal_what_if_get(const petal_what_if *what_if, size_t index);
PETAL_API void petal_what_if_free(petal_what_if *what_if);

/* Builds one choice's filters as petal_what_if_compare does, and has a read-only handle use them in place of
 * the stored ones, so that real lookups show their effect through the block cache. Call it before any lookup
 * or preload, or it gives PETAL_INVALID. After a failure, some tables may have the new filters; answers are
 * right either way. The store is unchanged, and the statistics still give the stored filters' sizes and
 * predicted rates. The second filters and the summary of level 0 stay as they are stored, and .skip_cache
 * leaves them out. The call reads every table once, past the cache, which counts as merge_reads. */
PETAL_API petal_status petal_try_filters(petal_db *db, const petal_options *choice, petal_error *error);

/* Flushes, and writes each table again where it lies, with the store's present filters, block size and
 * compression. Unlike petal_compact it merges no runs, so other settings can be tried on the same tree. */
PETAL_API petal_status petal_rewrite_tables(petal_db *db, petal_error *error);

/* For running a recorded workload on a throwaway store: the handle's clock stands at this Unix time, in
 * milliseconds, until the next call. Entries expire by it, for good, and .ttl_ms counts from it, except in a
 * batch. With 0 it is the system's clock again. The handle must have .no_threads, and not .shared. */
PETAL_API petal_status petal_set_time(petal_db *db, uint64_t unix_ms, petal_error *error);

/* The bytes that one table's filter takes for so many keys, and the false-positive rate to expect of it. The
 * bits are held to the range from 1 to 24, and PETAL_FILTER_DEFAULT is Bloom. */
PETAL_API uint64_t petal_filter_bytes(petal_filter_kind kind, double bits_per_key, uint64_t keys);
PETAL_API double petal_filter_rate(petal_filter_kind kind, double bits_per_key, uint64_t keys);

/* ---- The layout of a file ----
 *
 * A layout lists the parts of a table, a WAL or a manifest, from its first byte to its last, with no gaps.
 * Damage is reported as a part, not as a failure, and the intact parts after it are still listed. */

typedef enum petal_file_kind { PETAL_FILE_TABLE = 0, PETAL_FILE_LOG, PETAL_FILE_MANIFEST } petal_file_kind;

/* What the file header says. If that is damaged, a guess from the file's name and the manifest beside it. */
typedef struct petal_file_info {
    uint64_t store_id;
    uint64_t number; /* 0 for a manifest. */
    uint64_t size;
    petal_file_kind kind;
    uint32_t format_version;
} petal_file_info;

typedef enum petal_part_kind {
    PETAL_PART_LABEL = 0,  /* The file header. */
    PETAL_PART_DATA,       /* A table's data block. */
    PETAL_PART_INDEX_LEAF, /* It points to data blocks. */
    PETAL_PART_TOP_INDEX,  /* It points to index leaves. */
    PETAL_PART_FILTER,
    PETAL_PART_RANGE_DELETES,
    PETAL_PART_PROPERTIES,
    PETAL_PART_FOOTER,
    PETAL_PART_RECORD,    /* One commit in a WAL. */
    PETAL_PART_MANIFEST,  /* All of a manifest after its file header. */
    PETAL_PART_TORN_TAIL, /* An incomplete record that a crash left at the end of a WAL. */
    /* Its size is 0 if the file ends too early. In a WAL, a power cut can leave such a part among records
     * that were not yet synced; petal_verify does not count that as damage. */
    PETAL_PART_DAMAGE,
    PETAL_PART_UNKNOWN,     /* An intact block that a later release wrote. */
    PETAL_PART_UNUSED,      /* Zeros at the end of a WAL: room that a .mapped writer made for more records. */
    PETAL_PART_LARGE_VALUE, /* One value. Its entry is in the next data block. */
    PETAL_PART_SECOND_FILTER,
    PETAL_PART_KEY_HASHES /* 4 bytes for each key and prefix, from which the summary of level 0 is built. */
} petal_part_kind;

typedef struct petal_filter_layout {
    petal_slice bits; /* Bit i is bits[i / 8] >> (i % 8) & 1. */
    uint64_t set_bits;
    uint64_t seed;
    uint64_t lines; /* Bloom: 64-byte lines. Ribbon: rows. */
    petal_filter_kind kind;
    uint32_t probes; /* Bloom: bits for each key. Ribbon: columns; the later rows may have one more. */
} petal_filter_layout;

typedef struct petal_manifest_layout {
    const petal_options *settings;
    void *reserved_pointer;
    uint64_t sequence;    /* Every write up to this one is in the tables. */
    uint64_t next_number; /* For the next table or WAL. */
    uint64_t first_log;   /* WALs with a lower number are no longer needed. */
    bool closed_cleanly;
    uint8_t reserved[7];
} petal_manifest_layout;

typedef struct petal_part {
    uint64_t offset, size;
    uint64_t raw_size;               /* Of a block's or a record's contents, uncompressed. */
    uint64_t entries;                /* How many petal_layout_next_entry will give. */
    petal_slice first_key, last_key; /* Of those entries. */
    uint64_t sequence;               /* Of a record: that of its first write. */
    uint64_t synced_sequence; /* Of a record: every write up to this one was on the device before it. */
    const petal_filter_layout *filter;     /* For PETAL_PART_FILTER, else NULL. */
    const petal_manifest_layout *manifest; /* For PETAL_PART_MANIFEST, else NULL. */
    petal_slice problem; /* For damage or a torn tail: a few words, with a zero byte after. */
    petal_part_kind kind;
    bool compressed;
    bool has_position; /* It is a replica's record or manifest, */
    uint8_t reserved[2];
    petal_log_position position;              /* and leaves the replica here. */
    const petal_filter_layout *second_filter; /* For PETAL_PART_SECOND_FILTER, else NULL. */
    void *reserved_pointer;
} petal_part;

typedef enum petal_entry_kind {
    PETAL_ENTRY_PUT = 0,
    PETAL_ENTRY_DELETE,
    PETAL_ENTRY_DELETE_RANGE, /* From `key` to before `value`; an empty `value` means "to the end". */
    PETAL_ENTRY_INDEX         /* No key in the block that it points to is greater than `key`. */
} petal_entry_kind;

typedef struct petal_entry {
    petal_slice key, value;
    uint64_t sequence, expires_at;
    /* For PETAL_ENTRY_INDEX, the block. For a put of a large value, that value's part; if the part is
     * damaged, `value` is empty. */
    uint64_t block_offset, block_size;
    petal_entry_kind kind;
    uint32_t reserved;
} petal_entry;

/* For one thread at a time. A part, and the tables that it describes, are valid until you ask for the next
 * part. An entry is valid until you ask for the next entry or part, and the file's info until the close. */
typedef struct petal_layout petal_layout;

/* The file may have any name and lie anywhere, and is not changed. Gives PETAL_NOT_FOUND, with a message, if
 * there is none, and PETAL_INVALID if neither its name nor its first bytes are those of a store's file. */
PETAL_API petal_status petal_layout_open(const char *path, petal_layout **out, petal_error *error);
PETAL_API const petal_file_info *petal_layout_file(const petal_layout *layout);
/* Each gives PETAL_NOT_FOUND past the end: of the file, or of the current part. After a failure to read or to
 * allocate, both give that failure again. */
PETAL_API petal_status petal_layout_next_part(petal_layout *layout, const petal_part **part,
                                              petal_error *error);
PETAL_API petal_status petal_layout_next_entry(petal_layout *layout, const petal_entry **entry,
                                               petal_error *error);
/* The tables that the current part describes: one for PETAL_PART_PROPERTIES, which knows no level, and all of
 * a store's for PETAL_PART_MANIFEST. Their `run` is PETAL_NO_RUN, and they count no reads. NULL past the
 * end. */
PETAL_API const petal_table_stats *petal_layout_table(const petal_layout *layout, size_t index);
PETAL_API void petal_layout_close(petal_layout *layout);

#ifdef __cplusplus
}
#endif

#endif
