#include "tree/run.h"

#include "base/alloc.h"

void pt_run_init(pt_run *run, unsigned level, pt_table *const *tables, size_t count, uint64_t *fences)
{
    petal_slice prefix = tables[0]->properties.smallest;
    prefix.size = pt_slice_shared(prefix, tables[count - 1]->properties.largest);
    *run = (pt_run){.tables = tables, .count = count, .fences = fences, .prefix = prefix, .level = level};
    for (size_t i = 0; i < count; i++) {
        const pt_properties *properties = &tables[i]->properties;
        fences[2 * i] = pt_slice_head(properties->smallest, prefix.size);
        fences[2 * i + 1] = pt_slice_head(properties->largest, prefix.size);
        run->bytes += pt_table_data_bytes(tables[i]);
        run->filter_keys += properties->filter_keys;
        run->largest_sequence = PT_MAX(run->largest_sequence, properties->largest_sequence);
    }
}

uint64_t pt_run_bytes(const pt_run *run, pt_span span)
{
    uint64_t bytes = 0;
    for (size_t i = span.begin; i < span.end; i++)
        bytes += pt_table_data_bytes(run->tables[i]);
    return bytes;
}

size_t pt_run_first_reaching(const pt_run *run, petal_slice key)
{
    size_t low = 0;
    for (size_t high = run->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (pt_slice_compare(run->tables[middle]->properties.largest, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

pt_run_place pt_run_place_exactly(const pt_run *run, petal_slice key)
{
    const size_t index = pt_run_first_reaching(run, key);
    return (pt_run_place){run->tables[PT_MIN(index, run->count - 1)],
                          index < run->count &&
                              pt_slice_compare(run->tables[index]->properties.smallest, key) <= 0};
}

/* How many tables start before `key`; or, with `tolerance` 1, not after it. */
static size_t count_starting(const pt_run *run, petal_slice key, int tolerance)
{
    const size_t index = pt_run_first_reaching(run, key);
    return index +
           (index < run->count && pt_slice_compare(run->tables[index]->properties.smallest, key) < tolerance);
}

pt_span pt_run_overlap(const pt_run *run, petal_slice smallest, petal_slice largest)
{
    return (pt_span){pt_run_first_reaching(run, smallest), count_starting(run, largest, 1)};
}

pt_span pt_run_within(const pt_run *run, const pt_bounds *bounds)
{
    const size_t begin = pt_run_first_reaching(run, bounds->lower);
    const size_t end = bounds->has_upper ? count_starting(run, bounds->upper, 0) : run->count;
    return (pt_span){begin, PT_MAX(begin, end)};
}

typedef struct run_cursor {
    pt_cursor cursor;
    const pt_run *run;
    pt_span span;
    size_t index;
    uint64_t visible;
    pt_prefix_window *window;
    pt_table_reader reader;
} run_cursor;

/* Seeks in one table. `key` is NULL only for the last entry. */
static petal_status seek_table(run_cursor *self, size_t index, bool backward, const petal_slice *key,
                               petal_error *error)
{
    pt_table *table = self->run->tables[index];
    bool maybe = table->properties.smallest_sequence <= self->visible;
    if (maybe && self->window)
        TRY(pt_prefix_window_ask(self->window, table, &maybe, error));
    if (!maybe)
        return PETAL_NOT_FOUND;
    self->index = index;
    pt_counter_add(&table->seeks, 1);
    self->cursor.skipped_tombstones = &table->skipped_tombstones;
    pt_table_reader_switch(&self->reader, table);
    return backward ? pt_table_seek_before(&self->reader, key, error)
                    : pt_table_seek(&self->reader, *key, error);
}

static petal_status forward_from(run_cursor *self, size_t index, petal_slice key, petal_error *error)
{
    petal_status status = PETAL_NOT_FOUND;
    for (; status == PETAL_NOT_FOUND && index < self->span.end; index++)
        status = seek_table(self, index, false, &key, error);
    return status;
}

static petal_status backward_from(run_cursor *self, size_t end, const petal_slice *key, petal_error *error)
{
    petal_status status = PETAL_NOT_FOUND;
    for (; status == PETAL_NOT_FOUND && end > self->span.begin; end--)
        status = seek_table(self, end - 1, true, key, error);
    return status;
}

static petal_status run_seek(pt_cursor *cursor, petal_slice key, petal_error *error)
{
    run_cursor *self = (run_cursor *)cursor;
    const size_t index = pt_run_first_reaching(self->run, key);
    return forward_from(self, PT_MAX(index, self->span.begin), key, error);
}

static petal_status run_seek_before(pt_cursor *cursor, const petal_slice *key, petal_error *error)
{
    run_cursor *self = (run_cursor *)cursor;
    const size_t end = key ? count_starting(self->run, *key, 0) : self->span.end;
    return backward_from(self, PT_MIN(end, self->span.end), key, error);
}

static petal_status run_next(pt_cursor *cursor, petal_error *error)
{
    run_cursor *self = (run_cursor *)cursor;
    const petal_status status = pt_table_next(&self->reader, error);
    return status == PETAL_NOT_FOUND ? forward_from(self, self->index + 1, pt_slice("", 0), error) : status;
}

static petal_status run_prev(pt_cursor *cursor, petal_error *error)
{
    run_cursor *self = (run_cursor *)cursor;
    const petal_status status = pt_table_prev(&self->reader, error);
    return status == PETAL_NOT_FOUND ? backward_from(self, self->index, NULL, error) : status;
}

static petal_status run_skip_newer(pt_cursor *cursor, uint64_t visible, petal_error *error)
{
    run_cursor *self = (run_cursor *)cursor;
    const petal_status status = pt_table_skip_newer(&self->reader, visible, error);
    return status == PETAL_NOT_FOUND ? forward_from(self, self->index + 1, pt_slice("", 0), error) : status;
}

/* Jumps to the range's far end, or to the first table on the way that has entries too new for it to hide. */
static petal_status run_skip_range(pt_cursor *cursor, pt_range_skip *skip, petal_error *error)
{
    run_cursor *self = (run_cursor *)cursor;
    const pt_bounds *bounds = &skip->range.bounds;
    const pt_span within = pt_run_within(self->run, bounds);
    for (size_t i = self->index;
         self->run->largest_sequence >= skip->range.sequence && i >= within.begin && i < within.end;
         i += skip->backward ? SIZE_MAX : 1) {
        if (self->run->tables[i]->properties.largest_sequence < skip->range.sequence)
            continue;
        if (i == self->index)
            return PETAL_OK;
        return skip->backward ? backward_from(self, i + 1, NULL, error)
                              : forward_from(self, i, pt_slice("", 0), error);
    }
    if (skip->backward)
        return run_seek_before(cursor, &bounds->lower, error);
    return bounds->has_upper ? run_seek(cursor, bounds->upper, error) : PETAL_NOT_FOUND;
}

static void run_free(pt_cursor *cursor)
{
    pt_table_reader_deinit(&((run_cursor *)cursor)->reader);
    pt_free(cursor);
}

pt_cursor *pt_run_cursor_new(const pt_run *run, pt_span span, pt_read_mode mode, pt_prefix_window *window)
{
    static const pt_cursor_calls calls = {.seek = run_seek,
                                          .seek_before = run_seek_before,
                                          .next = run_next,
                                          .prev = run_prev,
                                          .skip_newer = run_skip_newer,
                                          .skip_range = run_skip_range,
                                          .free = run_free};
    run_cursor *self = pt_alloc(sizeof *self);
    if (!self)
        return NULL;
    pt_table_reader_init(&self->reader, NULL, mode, PT_NO_SLOT);
    self->cursor = (pt_cursor){.calls = &calls, .entry = pt_table_reader_entry(&self->reader)};
    self->run = run;
    self->span = span;
    self->index = span.begin;
    self->visible = PT_MAX_SEQUENCE;
    self->window = window;
    return &self->cursor;
}

void pt_run_cursor_set_span(pt_cursor *cursor, pt_span span, uint64_t visible)
{
    ((run_cursor *)cursor)->span = span;
    ((run_cursor *)cursor)->visible = visible;
}
