#include "table/block.h"

#include "base/alloc.h"

/* A short piece of a key is copied as this many bytes, which takes two instructions and no call. */
#define WIDE_COPY 16

#define KIND_MASK ((1U << PT_KIND_BITS) - 1)

/* A restart repeats the bytes that its key shares with the one before. It waits until that comes to no more
 * than this for each entry since the last restart. */
#define RESTART_BYTES_PER_ENTRY 32

/* One key as it is stored. */
typedef struct record {
    size_t shared;
    petal_slice suffix;
    uint64_t value_size, tag, expires_at;
} record;

/* Takes a kind or a tag. */
static inline bool has_expiry(uint64_t kind)
{
    return kind % PT_LARGE_KIND == PT_PUT_EXPIRING;
}

/* The two kinds that have no meaning yet: 4 and 7. */
static inline bool is_from_later_release(uint64_t tag)
{
    return (1U << 4 | 1U << 7) >> (tag & KIND_MASK) & 1;
}

static uint8_t *encode_record(uint8_t *out, const pt_entry *entry, size_t shared)
{
    out = pt_store_varint(out, shared);
    out = pt_store_varint(out, entry->key.size - shared);
    out = pt_store_varint(out, entry->value.size);
    out = pt_store_varint(out, pt_entry_tag(entry));
    if (has_expiry(entry->kind))
        out = pt_time_has_fraction(entry->expires_at)
                  ? pt_store_varint(pt_store_varint(out, 0), entry->expires_at)
                  : pt_store_varint(out, pt_time_to_seconds(entry->expires_at));
    return entry->key.size > shared ? pt_store_bytes(out, pt_slice((const uint8_t *)entry->key.data + shared,
                                                                   entry->key.size - shared))
                                    : out;
}

PT_ALWAYS_INLINE static inline record decode_record(pt_reader *keys)
{
    record r;
    uint64_t unshared = 0;
    /* Usually the three sizes take a byte each and the tag at most five, so one load holds them all. */
    const uint64_t word = keys->left >= 8 ? pt_load_u64(keys->next) : UINT64_MAX;
    const uint64_t tag_ends = ~word >> 24 & UINT64_C(0x8080808080);
    if ((word & 0x808080) == 0 && tag_ends) {
        const unsigned tag_bits = pt_trailing_zeros(tag_ends) + 1;
        const uint64_t tag = word >> 24 & ((UINT64_C(1) << tag_bits) - 1);
        r.shared = word & 0xff;
        unshared = word >> 8 & 0xff;
        r.value_size = word >> 16 & 0xff;
        r.tag = pt_varint_of_word(tag);
        pt_read_bytes(keys, 3 + tag_bits / 8);
    } else {
        const uint64_t shared = pt_read_varint(keys);
        r.shared = (size_t)PT_MIN(shared, PETAL_MAX_KEY_SIZE + 1);
        unshared = pt_read_varint(keys);
        r.value_size = pt_read_varint(keys);
        r.tag = pt_read_varint(keys);
    }
    r.expires_at = 0;
    if (PT_UNLIKELY(has_expiry(r.tag) || is_from_later_release(r.tag))) {
        /* A later kind may have fields of its own, so nothing after its tag can be read. */
        if (is_from_later_release(r.tag))
            pt_read_bytes(keys, UINT64_MAX);
        const uint64_t seconds = pt_read_date(keys);
        r.expires_at = seconds ? pt_time_from_seconds(seconds) : pt_read_varint(keys);
    }
    r.suffix = pt_read_bytes(keys, unshared);
    return r;
}

static uint32_t head_of(petal_slice key, size_t prefix_size)
{
    return (uint32_t)(pt_slice_head(key, prefix_size) >> 32);
}

static pt_reader reader_from(petal_slice bytes, uint32_t offset)
{
    pt_reader reader = pt_reader_over(bytes);
    pt_read_bytes(&reader, offset);
    return reader;
}

static petal_slice whole_key_at(petal_slice keys, uint32_t offset)
{
    pt_reader reader = reader_from(keys, offset);
    return decode_record(&reader).suffix;
}

/* ---- Building ---- */

void pt_block_builder_deinit(pt_block_builder *builder)
{
    pt_buffer_deinit(&builder->offsets);
    pt_buffer_deinit(&builder->keys);
    pt_buffer_deinit(&builder->values);
    pt_buffer_deinit(&builder->last_key);
}

petal_status pt_block_builder_add(pt_block_builder *builder, const pt_entry *entry, size_t shared,
                                  petal_error *error)
{
    const size_t index = builder->count++;
    if (index == 0 ||
        index - builder->last_restart >= PT_MAX(builder->interval, shared / RESTART_BYTES_PER_ENTRY)) {
        builder->last_restart = index;
        pt_buffer_append_u32(&builder->offsets, (uint32_t)builder->keys.size);
        pt_buffer_append_u32(&builder->offsets, (uint32_t)builder->values.size);
        shared = 0;
    }
    pt_buffer *keys = &builder->keys;
    if (pt_buffer_reserve(keys, 5 * PT_MAX_VARINT + entry->key.size))
        keys->size = (size_t)(encode_record(keys->data + keys->size, entry, shared) - keys->data);
    pt_buffer_append(&builder->values, entry->value);
    if (builder->offsets.failed || keys->failed || builder->values.failed)
        return pt_error_no_memory(error);
    return pt_buffer_set(&builder->last_key, entry->key, error);
}

petal_status pt_block_builder_add_large(pt_block_builder *builder, const pt_entry *entry, pt_handle frame,
                                        size_t shared, petal_error *error)
{
    uint8_t handle[3 * PT_MAX_VARINT];
    const uint8_t *end = pt_store_varint(handle + pt_handle_encode(frame, handle).size, entry->value.size);
    pt_entry stored = *entry;
    stored.kind = (pt_kind)(entry->kind + PT_LARGE_KIND);
    stored.value = pt_slice(handle, (size_t)(end - handle));
    return pt_block_builder_add(builder, &stored, shared, error);
}

petal_status pt_block_builder_finish(pt_block_builder *builder, pt_buffer *out, petal_error *error)
{
    const petal_slice keys = pt_buffer_slice(&builder->keys);
    const size_t restarts = builder->offsets.size / 8;
    const size_t prefix_size = pt_slice_shared(whole_key_at(keys, 0), pt_buffer_slice(&builder->last_key));
    pt_buffer_clear(out);
    pt_buffer_append_u32(out, (uint32_t)restarts);
    pt_buffer_append_u32(out, (uint32_t)prefix_size);
    pt_buffer_append_u32(out, (uint32_t)keys.size);
    for (size_t i = 0; i < restarts; i++)
        pt_buffer_append_u32(
            out, head_of(whole_key_at(keys, pt_load_u32(builder->offsets.data + 8 * i)), prefix_size));
    pt_buffer_append(out, pt_buffer_slice(&builder->offsets));
    pt_buffer_append(out, keys);
    pt_buffer_append(out, pt_buffer_slice(&builder->values));

    builder->count = builder->offsets.size = builder->keys.size = builder->values.size = 0;
    return pt_buffer_check(out, error);
}

/* ---- Reading ---- */

void pt_block_cursor_init(pt_block_cursor *cursor)
{
    cursor->key = cursor->short_key;
    cursor->key_capacity = sizeof cursor->short_key - WIDE_COPY;
}

void pt_block_cursor_deinit(pt_block_cursor *cursor)
{
    if (cursor->key != cursor->short_key)
        pt_free(cursor->key);
}

static petal_status malformed(petal_error *error)
{
    return pt_error_set(error, PETAL_CORRUPT, "malformed entries");
}

/* Why the record with this tag could not be read. The block's checksum has passed, so an unknown kind is no
 * damage. */
static petal_status unreadable_record(uint64_t tag, petal_error *error)
{
    if (!is_from_later_release(tag))
        return malformed(error);
    return pt_error_set(error, PETAL_UNSUPPORTED,
                        "an entry of kind %u needs a later release than Petal " PETAL_VERSION,
                        (unsigned)(tag & KIND_MASK));
}

petal_status pt_block_open(pt_block_cursor *cursor, petal_slice block, petal_error *error)
{
    pt_reader reader = pt_reader_over(block);
    cursor->restarts = pt_read_u32(&reader);
    cursor->prefix_size = pt_read_u32(&reader);
    const uint32_t keys_size = pt_read_u32(&reader);
    cursor->heads = pt_read_bytes(&reader, (uint64_t)cursor->restarts * PT_RESTART_SIZE).data;
    cursor->all_keys = pt_read_bytes(&reader, keys_size);
    cursor->all_values = pt_slice(reader.next, reader.left);
    cursor->added_tag = 0;
    cursor->is_data = false;
    return reader.failed || cursor->restarts == 0 || keys_size == 0 ? malformed(error) : PETAL_OK;
}

static const uint8_t *offsets_of(const pt_block_cursor *cursor, uint32_t restart)
{
    return cursor->heads + 4 * (size_t)cursor->restarts + 8 * (size_t)restart;
}

static petal_slice restart_key(const pt_block_cursor *cursor, uint32_t restart)
{
    return whole_key_at(cursor->all_keys, pt_load_u32(offsets_of(cursor, restart)));
}

/* To just before a restart's entry. */
static petal_status rewind_to(pt_block_cursor *cursor, uint32_t restart, petal_error *error)
{
    cursor->keys = reader_from(cursor->all_keys, pt_load_u32(offsets_of(cursor, restart)));
    cursor->values = reader_from(cursor->all_values, pt_load_u32(offsets_of(cursor, restart) + 4));
    cursor->entry.key.size = 0;
    /* In an index, that is the whole stretch: its misses overlap instead of following each other. */
    PT_PREFETCH(cursor->keys.next + PT_CACHE_LINE);
    PT_PREFETCH(cursor->values.next);
    PT_PREFETCH(cursor->values.next + PT_CACHE_LINE);
    return cursor->keys.left == 0 || cursor->values.failed ? malformed(error) : PETAL_OK;
}

/* Makes room for a key of `size` bytes, and keeps the first `kept`. */
static petal_status grow_key(pt_block_cursor *cursor, size_t size, size_t kept, petal_error *error)
{
    if (size > PETAL_MAX_KEY_SIZE)
        return malformed(error);
    const size_t capacity = PT_MIN(2 * size, PETAL_MAX_KEY_SIZE);
    uint8_t *key = pt_alloc(capacity + WIDE_COPY);
    if (!key)
        return pt_error_no_memory(error);
    memcpy(key, cursor->key, kept);
    pt_block_cursor_deinit(cursor);
    cursor->key = key;
    cursor->key_capacity = capacity;
    return PETAL_OK;
}

/* For an entry whose stored kind is not a plain put or delete. */
PT_NO_INLINE static petal_status decode_rare_kind(pt_block_cursor *cursor, petal_error *error)
{
    pt_entry *entry = &cursor->entry;
    const unsigned kind = (unsigned)entry->kind - PT_LARGE_KIND;
    if (!cursor->is_data || (kind != PT_PUT && kind != PT_PUT_EXPIRING))
        return malformed(error);

    pt_reader handle = pt_reader_over(entry->value);
    cursor->large.frame.offset = pt_read_varint(&handle);
    cursor->large.frame.size = pt_read_varint(&handle);
    const uint64_t size = pt_read_varint(&handle);
    if (handle.failed || handle.left || size > PETAL_MAX_VALUE_SIZE)
        return malformed(error);
    cursor->large.size = (size_t)size;
    entry->kind = (pt_kind)kind;
    entry->value = (petal_slice){NULL, (size_t)size};
    entry->large = &cursor->large;
    return PETAL_OK;
}

/* Makes a record the current entry. The key buffer already holds the bytes that it shares. */
PT_ALWAYS_INLINE static inline petal_status land(pt_block_cursor *cursor, const record *r, petal_error *error)
{
    pt_entry *entry = &cursor->entry;
    entry->value = pt_read_bytes(&cursor->values, r->value_size);
    entry->expires_at = r->expires_at;
    entry->large = NULL;
    pt_entry_set_tag(entry, r->tag | cursor->added_tag);
    if (cursor->keys.failed || cursor->values.failed)
        return unreadable_record(r->tag, error);
    if (entry->kind >= PT_DELETE_RANGE)
        TRY(decode_rare_kind(cursor, error));

    const size_t size = r->shared + r->suffix.size;
    if (size > cursor->key_capacity)
        TRY(grow_key(cursor, size, r->shared, error));
    if (r->suffix.size <= WIDE_COPY && cursor->keys.left + cursor->all_values.size >= WIDE_COPY)
        memcpy(cursor->key + r->shared, r->suffix.data, WIDE_COPY);
    else
        memcpy(cursor->key + r->shared, r->suffix.data, r->suffix.size);
    entry->key = pt_slice(cursor->key, size);
    return PETAL_OK;
}

petal_status pt_block_next(pt_block_cursor *cursor, petal_error *error)
{
    if (cursor->keys.left == 0)
        return PETAL_NOT_FOUND;
    cursor->record = cursor->keys.next;
    const record r = decode_record(&cursor->keys);
    return r.shared > cursor->entry.key.size ? malformed(error) : land(cursor, &r, error);
}

/* The last restart whose key is before `key`; or the first restart. */
static uint32_t find_restart(const pt_block_cursor *cursor, petal_slice key)
{
    petal_slice prefix = restart_key(cursor, 0);
    prefix.size = PT_MIN(prefix.size, cursor->prefix_size);
    if (!pt_slice_starts_with(key, prefix))
        return pt_slice_compare(key, prefix) < 0 ? 0 : cursor->restarts - 1;

    const uint32_t head = head_of(key, prefix.size);
    uint32_t found = 0;
    for (uint32_t count = cursor->restarts; count > 1; count -= count / 2) {
        const uint32_t middle = found + count / 2;
        const uint32_t other = pt_load_u32(cursor->heads + 4 * (size_t)middle);
        if (PT_UNLIKELY(other == head))
            found = pt_slice_compare(restart_key(cursor, middle), key) < 0 ? middle : found;
        else
            found = other < head ? middle : found;
    }
    return found;
}

petal_status pt_block_seek(pt_block_cursor *cursor, petal_slice key, petal_error *error)
{
    TRY(rewind_to(cursor, find_restart(cursor, key), error));
    const uint8_t *target = key.size ? key.data : (const void *)"";
    pt_reader keys = cursor->keys;
    uint64_t passed_values = 0;
    uint64_t passed_tag = 0;

    /* The keys skipped are never put together. `matched` is what the last of them shared with the target.
     * The next is also too small if it keeps more than that, and is too large if it keeps less. */
    for (size_t matched = 0; keys.left;) {
        const uint8_t *start = keys.next;
        const record r = decode_record(&keys);
        bool smaller = r.shared > matched;
        if (r.shared == matched) {
            const petal_slice rest = pt_slice(target + matched, key.size - matched);
            const size_t more = pt_slice_shared(r.suffix, rest);
            smaller = more < rest.size && (more == r.suffix.size ||
                                           ((const uint8_t *)r.suffix.data)[more] < target[matched + more]);
            matched += more;
        }
        if (!smaller) {
            cursor->record = start;
            cursor->keys = keys;
            pt_read_bytes(&cursor->values, passed_values);
            if (r.shared > cursor->key_capacity)
                TRY(grow_key(cursor, r.shared, 0, error));
            PT_ASSERT(r.shared <= key.size && r.shared <= cursor->key_capacity);
            memcpy(cursor->key, target, r.shared);
            return land(cursor, &r, error);
        }
        passed_values += r.value_size;
        passed_tag = r.tag & KIND_MASK; /* The rest need not be decoded. */
    }
    return keys.failed ? unreadable_record(passed_tag, error) : PETAL_NOT_FOUND;
}

petal_status pt_block_first(pt_block_cursor *cursor, petal_error *error)
{
    TRY(rewind_to(cursor, 0, error));
    return pt_block_next(cursor, error);
}

/* To the entry that ends at `end` among the keys. Keys decode only forwards, so this walks from a restart. */
static petal_status land_before(pt_block_cursor *cursor, const uint8_t *end, petal_error *error)
{
    const size_t offset = (size_t)(end - (const uint8_t *)cursor->all_keys.data);
    if (offset == 0)
        return PETAL_NOT_FOUND;
    uint32_t restart = 0;
    for (uint32_t count = cursor->restarts; count > 1; count -= count / 2)
        if (pt_load_u32(offsets_of(cursor, restart + count / 2)) < offset)
            restart += count / 2;
    TRY(rewind_to(cursor, restart, error));
    do
        TRY(pt_block_next(cursor, error));
    while (cursor->keys.next < end);
    return cursor->keys.next == end ? PETAL_OK : malformed(error);
}

petal_status pt_block_last(pt_block_cursor *cursor, petal_error *error)
{
    return land_before(cursor, cursor->all_values.data, error);
}

petal_status pt_block_prev(pt_block_cursor *cursor, petal_error *error)
{
    return land_before(cursor, cursor->record, error);
}
