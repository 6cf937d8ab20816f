#include "db/commit/read_set.h"

enum { KEY, SPAN, ENDLESS_SPAN };

#define OVERHEAD (1 + 2 * PT_MAX_VARINT)

/* So that a few short keys take one allocation. */
#define FIRST_CAPACITY 192

/* As each pop of a queue reads again all that the one before did. */
static bool takes_in_last_span(const pt_read_set *reads, const pt_bounds *span)
{
    pt_read last;
    pt_reader reader =
        pt_reader_over(pt_slice(reads->bytes.data + reads->last, reads->bytes.size - reads->last));
    return pt_read_set_next(&reader, &last) && !last.is_key &&
           pt_slice_compare(span->lower, last.bounds.lower) <= 0 &&
           (!span->has_upper ||
            (last.bounds.has_upper && pt_slice_compare(last.bounds.upper, span->upper) <= 0));
}

void pt_read_set_add(pt_read_set *reads, const pt_read *read)
{
    pt_buffer *bytes = &reads->bytes;
    const pt_bounds *bounds = &read->bounds;
    const size_t size = OVERHEAD + bounds->lower.size + (bounds->has_upper ? bounds->upper.size : 0);
    reads->too_large = reads->too_large || size > PETAL_MAX_BATCH_SIZE - bytes->size;
    if (reads->too_large || !pt_buffer_reserve(bytes, bytes->size ? size : PT_MAX(size, FIRST_CAPACITY)))
        return;

    if (!read->is_key && takes_in_last_span(reads, bounds))
        bytes->size = reads->last;
    uint8_t *const start = bytes->data + bytes->size;
    *start = read->is_key ? KEY : bounds->has_upper ? SPAN : ENDLESS_SPAN;
    uint8_t *end = pt_store_length_prefixed(start + 1, bounds->lower);
    if (bounds->has_upper)
        end = pt_store_length_prefixed(end, bounds->upper);
    const petal_slice added = pt_slice(start, (size_t)(end - start));
    if (pt_slice_equal(added, pt_slice(bytes->data + reads->last, bytes->size - reads->last)))
        return; /* Reading one thing over and over takes no more room. */
    reads->last = bytes->size;
    reads->has_spans = reads->has_spans || !read->is_key;
    bytes->size += added.size;
    PT_ASSERT(bytes->size <= PETAL_MAX_BATCH_SIZE);
}

petal_status pt_read_set_check(const pt_read_set *reads, petal_error *error)
{
    if (reads->too_large)
        return pt_error_set(error, PETAL_INVALID,
                            "the keys that the transaction read take more than the limit of %zu bytes",
                            PETAL_MAX_BATCH_SIZE);
    return pt_buffer_check(&reads->bytes, error);
}

bool pt_read_set_next(pt_reader *reader, pt_read *read)
{
    if (reader->left == 0)
        return false;
    const uint8_t kind = pt_read_u8(reader);
    *read = (pt_read){.bounds = {.lower = pt_read_length_prefixed(reader), .has_upper = kind == SPAN},
                      .is_key = kind == KEY};
    if (kind == SPAN)
        read->bounds.upper = pt_read_length_prefixed(reader);
    return true;
}

petal_status pt_read_changed(const pt_view *view, const pt_read *read, uint64_t since, bool *changed,
                             petal_error *error)
{
    return read->is_key ? pt_view_key_changed(view, read->bounds.lower, since, changed, error)
                        : pt_view_span_changed(view, &read->bounds, since, changed, error);
}

petal_status pt_read_conflict(const pt_read *read, petal_error *error)
{
    return pt_error_set(error, PETAL_CONFLICT, "another write has touched %s since it began",
                        read->is_key ? "a key that the transaction read"
                                     : "a range that the transaction scanned");
}
