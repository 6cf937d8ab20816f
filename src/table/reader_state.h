/* What a table reader remembers. table/reader.h moves it, and table/fetch.h gets its blocks. */
#ifndef PT_TABLE_READER_STATE_H
#define PT_TABLE_READER_STATE_H

#include "base/read_window.h"
#include "table/block.h"
#include "table/table.h"

typedef enum pt_read_mode {
    PT_READ_CACHED,
    PT_READ_UNCACHED,  /* Data blocks pass the cache by. */
    PT_READ_COMPACTION /* Leaves do too, and reads count as compaction's. */
} pt_read_mode;

enum { PT_TOP, PT_LEAF, PT_DATA, PT_DEPTHS };

/* The block that a reader is in. A zeroed one is none. */
typedef struct pt_held_block {
    uint64_t offset;
    petal_slice bytes;
    pt_block *copy; /* What `bytes` lie in, or NULL if that is the table's mapping. */
} pt_held_block;

/* It points into itself, so it must not be copied. Its moves are those of entry/cursor.h. */
typedef struct pt_table_reader {
    pt_table *table;
    pt_read_mode mode;
    unsigned slot;
    pt_block_cursor path[PT_DEPTHS];
    pt_held_block held[PT_DEPTHS]; /* The top index belongs to the table, and is not held. */
    pt_handle data_handle;
    uint64_t leaf_reads;

    /* Reading ahead, which doubles as a scan goes on. */
    bool backward;
    unsigned blocks_in_a_row;
    pt_read_window window;
    pt_handle hinted; /* In a mapped table, in place of the window: the last part that it asked for. */
} pt_table_reader;

#endif
