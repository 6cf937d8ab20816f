/* An entry is one write: nothing is changed in place, so a key may have many. Each has a sequence number, its
 * place in the store's history.
 *
 * Invariant: everywhere, entries are ordered by key and then newest first. A reader at sequence S takes a
 * key's first entry with sequence <= S, and ignores the rest. */
#ifndef PT_ENTRY_ENTRY_H
#define PT_ENTRY_ENTRY_H

#include "base/slice.h"
#include "entry/expiry_time.h"

/* These numbers are in files. */
typedef enum pt_kind {
    PT_DELETE = 0, /* A tombstone: it hides older entries until compaction has dropped them. */
    PT_PUT = 1,
    PT_PUT_EXPIRING = 2,
    PT_DELETE_RANGE = 3, /* The key is the lower bound, and the value the upper one; empty for "no end". */
    PT_LOG_POSITION = 4  /* Only in a replica's WAL, and never in a table: see entry/log_position.h. */
} pt_kind;

#define PT_KIND_BITS 3
#define PT_MAX_SEQUENCE ((UINT64_C(1) << (64 - PT_KIND_BITS)) - 1)

typedef struct pt_entry {
    petal_slice key, value;
    uint64_t sequence;   /* From 1. */
    uint64_t expires_at; /* For PT_PUT_EXPIRING, as in entry/expiry_time.h; else 0. */
    pt_kind kind;
    /* NULL, unless the value lies apart in a table and has not been read. Then `value` has its size but no
     * data, and table/large_value.h can read it. */
    const struct pt_large_value *large;
} pt_entry;

/* What a search of one memtable or table came to. */
typedef enum pt_search {
    PT_SEARCH_MISS,
    PT_SEARCH_TOO_NEW, /* The key is there, but only with sequences that the reader cannot see. */
    PT_SEARCH_HIT
} pt_search;

static inline int pt_entry_compare(const pt_entry *a, const pt_entry *b)
{
    const int order = pt_slice_compare(a->key, b->key);
    return order ? order : (a->sequence < b->sequence) - (a->sequence > b->sequence);
}

/* Sequence and kind in one number. */
static inline uint64_t pt_entry_tag(const pt_entry *entry)
{
    return entry->sequence << PT_KIND_BITS | (uint64_t)entry->kind;
}

static inline void pt_entry_set_tag(pt_entry *entry, uint64_t tag)
{
    entry->sequence = tag >> PT_KIND_BITS;
    entry->kind = (pt_kind)(tag & ((1U << PT_KIND_BITS) - 1));
}

#endif
