#include "store/row_batch.h"

#include <stdlib.h>

typedef struct row_header {
    uint32_t key_size, value_size;
    uint64_t expires_at;
} row_header;

/* Sorting moves these, and seldom needs to look at the row itself. */
struct row_place {
    uint64_t head; /* The key's eight bytes after those that all keys share, as a number. */
    const char *row;
};

void row_batch_deinit(row_batch *rows)
{
    buffer_deinit(&rows->bytes);
    free(rows->places);
    free(rows->spare);
}

void row_batch_clear(row_batch *rows)
{
    rows->count = rows->bytes.size = 0;
}

void row_batch_add(row_batch *rows, const entry *row)
{
    const row_header header = {(uint32_t)row->key.size, (uint32_t)row->value.size, row->expires_at};
    rows->last_offset = rows->bytes.size;
    buffer_append(&rows->bytes, slice_of(&header, sizeof header));
    buffer_append(&rows->bytes, row->key);
    buffer_append(&rows->bytes, row->value);
    rows->count++;
}

size_t row_batch_bytes(const row_batch *rows)
{
    return rows->bytes.size;
}

static entry entry_of(const char *row)
{
    row_header header;
    memcpy(&header, row, sizeof header);
    const char *key = row + sizeof header;
    return (entry){{key, header.key_size}, {key + header.key_size, header.value_size}, header.expires_at};
}

entry row_batch_last(const row_batch *rows)
{
    return entry_of(rows->bytes.data + rows->last_offset);
}

void row_batch_drop_last(row_batch *rows)
{
    rows->bytes.size = rows->last_offset;
    rows->count--;
}

entry row_batch_get(const row_batch *rows, size_t index)
{
    enum { AHEAD = 8 };
    if (index + AHEAD < rows->count)
        PREFETCH(rows->places[index + AHEAD].row);
    return entry_of(rows->places[index].row);
}

/* Points a place at each row. Returns whether they are in order already. */
static bool place_rows(row_batch *rows)
{
    if (rows->count > rows->capacity) {
        rows->capacity = rows->count + rows->count / 8;
        rows->places = reallocate(rows->places, rows->capacity, sizeof *rows->places);
        rows->spare = reallocate(rows->spare, rows->capacity, sizeof *rows->spare);
    }
    bool ascending = true;
    petal_slice previous = {0};
    const char *row = rows->bytes.data;
    for (size_t i = 0; i < rows->count; i++) {
        const entry item = entry_of(row);
        rows->places[i].row = row;
        ascending = ascending && slice_compare(previous, item.key) <= 0;
        previous = item.key;
        row = (const char *)item.value.data + item.value.size;
    }
    return ascending;
}

static void set_heads(row_place *places, size_t count)
{
    const petal_slice first = entry_of(places[0].row).key;
    size_t shared = first.size;
    for (size_t i = 1; i < count; i++) {
        const petal_slice key = entry_of(places[i].row).key;
        while (shared > key.size || memcmp(key.data, first.data, shared) != 0)
            shared--;
    }
    for (size_t i = 0; i < count; i++) {
        const petal_slice key = entry_of(places[i].row).key;
        uint64_t head = 0;
        for (size_t j = shared; j < shared + sizeof head; j++)
            head = head << 8 | (j < key.size ? ((const uint8_t *)key.data)[j] : 0U);
        places[i].head = head;
    }
}

/* A radix sort, from the heads' last byte to their first. Each pass is stable. */
static void sort_by_head(row_batch *rows)
{
    for (unsigned shift = 0; shift < 64; shift += 8) {
        size_t starts[256 + 1] = {0};
        for (size_t i = 0; i < rows->count; i++)
            starts[1 + (rows->places[i].head >> shift & 255)]++;
        if (starts[1 + (rows->places[0].head >> shift & 255)] == rows->count)
            continue;
        for (size_t byte = 1; byte < 256; byte++)
            starts[byte] += starts[byte - 1];
        row_place *sorted = rows->spare;
        for (size_t i = 0; i < rows->count; i++)
            sorted[starts[rows->places[i].head >> shift & 255]++] = rows->places[i];
        rows->spare = rows->places;
        rows->places = sorted;
    }
}

static int compare_rows(const void *one, const void *other)
{
    const char *a = ((const row_place *)one)->row;
    const char *b = ((const row_place *)other)->row;
    const int order = slice_compare(entry_of(a).key, entry_of(b).key);
    return order ? order : (a > b) - (a < b);
}

void row_batch_sort(row_batch *rows)
{
    if (place_rows(rows))
        return;
    set_heads(rows->places, rows->count);
    sort_by_head(rows);
    for (size_t start = 0, end = 0; start < rows->count; start = end) {
        while (end < rows->count && rows->places[end].head == rows->places[start].head)
            end++;
        if (end - start > 1)
            qsort(rows->places + start, end - start, sizeof *rows->places, compare_rows);
    }
}
