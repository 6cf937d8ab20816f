#include "table/builder.h"

#include "base/alloc.h"
#include "os/pages.h"
#include "table/block.h"
#include "table/expiry.h"
#include "table/identity.h"
#include "table/large_value.h"
#include "table/second_filter.h"
#include "table/summary_filter.h"

#define DATA_RESTART_INTERVAL 16
#define INDEX_RESTART_INTERVAL 8
#define WRITE_SIZE ((size_t)256 << 10)

/* Sending bytes to the device as they come keeps the final sync short, and with it the WAL's pauses. */
#define WRITEBACK_SIZE ((uint64_t)4 << 20)

/* Ending a block costs its separator twice: the index stores it, and the next block starts with a whole key.
 * Most separators are a few bytes. A long one must be paid for, by a block several times its size; and in the
 * top index, which stays in memory, by a megabyte of keys and values. */
#define LONG_SEPARATOR 128
#define BLOCK_BYTES_PER_SEPARATOR_BYTE 4
#define DATA_PER_LONG_TOP_KEY ((uint64_t)1 << 20)

/* Damage to a data block loses the large values that it points to, so it ends once they come to this. */
#define LARGE_BYTES_PER_BLOCK ((uint64_t)4 << 20)

struct pt_builder {
    pt_table *table;
    pt_builder_options options;
    pt_properties properties;
    pt_buffer smallest;

    pt_block_builder data, leaf, top;
    uint64_t raw_bytes_before_leaf;
    uint64_t large_bytes_in_block;
    uint64_t large_values_end; /* Of the last one. Kept only for assertions. */
    pt_buffer hashes;
    pt_expiry_histogram expiry;
    uint8_t *filter;

    pt_file file;
    pt_compressor compressor;
    pt_buffer block;  /* The one being framed. */
    pt_buffer output; /* Frames not yet written. */
    uint64_t written;
};

static petal_status start_file(pt_builder *builder, pt_table_set *table_set, petal_error *error)
{
    builder->table = pt_table_new(table_set, pt_next_file_number(table_set));
    const size_t hashes =
        builder->options.settings->filter == PETAL_FILTER_NONE ? 0 : (size_t)builder->options.expected_keys;
    if (!builder->table || !pt_buffer_reserve(&builder->output, PT_FILE_HEADER_SIZE) ||
        !pt_buffer_reserve(&builder->hashes, hashes * sizeof(uint64_t)))
        return pt_error_no_memory(error);
    TRY(pt_table_set_pin(table_set, builder->table->id.number, error));
    pt_file_header_encode(builder->table->id, builder->output.data);
    builder->output.size = PT_FILE_HEADER_SIZE;
    TRY(pt_file_open(&builder->file, table_set->folder, pt_table_name(builder->table), PT_OPEN_CREATE,
                     error));
    builder->table->disposable = true;
    builder->table->confirmed = true;
    return PETAL_OK;
}

petal_status pt_builder_new(pt_table_set *table_set, const pt_builder_options *options, pt_builder **out,
                            petal_error *error)
{
    pt_builder *builder = pt_alloc_zeroed(1, sizeof *builder);
    if (!builder)
        return pt_error_no_memory(error);
    builder->options = *options;
    builder->properties = (pt_properties){.ranges_applied = options->ranges_applied,
                                          .features = options->features,
                                          .filter_kind = PETAL_FILTER_NONE,
                                          .prefix = options->settings->prefix};
    builder->data.interval = DATA_RESTART_INTERVAL;
    builder->leaf.interval = builder->top.interval = INDEX_RESTART_INTERVAL;
    builder->expiry.now = pt_time_to_seconds(options->now);
    builder->compressor.codec = pt_settings_codec(options->settings);
    const petal_status status = start_file(builder, table_set, error);
    if (status == PETAL_OK)
        *out = builder;
    else
        pt_builder_free(builder);
    return status;
}

void pt_builder_free(pt_builder *builder)
{
    if (!builder)
        return;
    pt_file_close(&builder->file);
    pt_table_unref(builder->table);
    pt_block_builder_deinit(&builder->data);
    pt_block_builder_deinit(&builder->leaf);
    pt_block_builder_deinit(&builder->top);
    pt_buffer_deinit(&builder->smallest);
    pt_pages_release_buffer(&builder->hashes);
    pt_pages_release_buffer(&builder->block);
    pt_pages_release_buffer(&builder->output);
    pt_compressor_deinit(&builder->compressor);
    pt_free(builder->filter);
    pt_free(builder);
}

static uint64_t size_so_far(const pt_builder *builder)
{
    return builder->written + builder->output.size;
}

petal_slice pt_builder_last_key(const pt_builder *builder)
{
    return pt_buffer_slice(&builder->data.last_key);
}

bool pt_builder_is_full(const pt_builder *builder, uint64_t bytes, uint64_t keys)
{
    return size_so_far(builder) >= bytes || builder->properties.filter_keys >= keys;
}

static petal_status write_output(pt_builder *builder, petal_error *error)
{
    TRY(pt_buffer_check(&builder->output, error));
    TRY(pt_file_append(&builder->file, pt_buffer_slice(&builder->output), error));
    if (size_so_far(builder) / WRITEBACK_SIZE > builder->written / WRITEBACK_SIZE)
        pt_file_start_writeback(&builder->file);
    builder->written += builder->output.size;
    pt_buffer_clear(&builder->output);
    return PETAL_OK;
}

static petal_status emit(pt_builder *builder, pt_frame_kind kind, petal_slice raw, pt_handle *handle,
                         petal_error *error)
{
    /* Whoever chooses zstd wants a small store, so it takes the index leaves too. */
    const bool compress = kind == PT_FRAME_DATA || kind == PT_FRAME_VALUE ||
                          (kind == PT_FRAME_LEAF && builder->compressor.codec == PT_CODEC_ZSTD);
    pt_compressor *compressor = compress ? &builder->compressor : NULL;
    handle->offset = size_so_far(builder);
    if (pt_frame_encode(&builder->output, builder->table->id, handle->offset, kind, raw, compressor) ==
        PT_CODEC_ZSTD)
        builder->properties.features |= PT_FEATURE_ZSTD;
    handle->size = size_so_far(builder) - handle->offset;
    TRY(pt_buffer_check(&builder->output, error));
    builder->properties.identity =
        pt_identity_add_frame(builder->properties.identity,
                              builder->output.data + (handle->offset - builder->written), handle->size);
    return builder->output.size >= WRITE_SIZE ? write_output(builder, error) : PETAL_OK;
}

static petal_status emit_block(pt_builder *builder, pt_frame_kind kind, pt_block_builder *block,
                               pt_handle *handle, petal_error *error)
{
    TRY(pt_block_builder_finish(block, &builder->block, error));
    return emit(builder, kind, pt_buffer_slice(&builder->block), handle, error);
}

static petal_status add_to_index(pt_block_builder *index, petal_slice key, pt_handle handle,
                                 petal_error *error)
{
    uint8_t storage[2 * PT_MAX_VARINT];
    const pt_entry entry = {.key = key, .value = pt_handle_encode(handle, storage), .kind = PT_PUT};
    return pt_block_builder_add(index, &entry, pt_slice_shared(pt_buffer_slice(&index->last_key), key),
                                error);
}

/* The size at which a block may end under this separator. */
static size_t full_size(const pt_builder *builder, petal_slice separator)
{
    const size_t usual = (size_t)builder->options.settings->block_size;
    return separator.size > LONG_SEPARATOR ? PT_MAX(usual, BLOCK_BYTES_PER_SEPARATOR_BYTE * separator.size)
                                           : usual;
}

static bool leaf_is_full(const pt_builder *builder, petal_slice separator)
{
    const uint64_t covered = builder->properties.raw_bytes - builder->raw_bytes_before_leaf;
    return builder->leaf.count >= 2 &&
           pt_block_builder_size(&builder->leaf) >= full_size(builder, separator) &&
           (separator.size <= LONG_SEPARATOR || covered >= DATA_PER_LONG_TOP_KEY);
}

/* Ends the data block, under this key in the index; and the leaf too if that is full, or this is the last. */
static petal_status end_data_block(pt_builder *builder, petal_slice separator, bool last, petal_error *error)
{
    pt_handle handle;
    PT_ASSERT(pt_slice_compare(pt_builder_last_key(builder), separator) <= 0);
    TRY(emit_block(builder, PT_FRAME_DATA, &builder->data, &handle, error));
    PT_ASSERT(builder->large_bytes_in_block == 0 || handle.offset == builder->large_values_end);
    builder->large_bytes_in_block = 0;
    TRY(add_to_index(&builder->leaf, separator, handle, error));
    if (!last && !leaf_is_full(builder, separator))
        return PETAL_OK;
    builder->raw_bytes_before_leaf = builder->properties.raw_bytes;
    TRY(emit_block(builder, PT_FRAME_LEAF, &builder->leaf, &handle, error));
    pt_table_offer_index(builder->table, PT_FRAME_LEAF, handle, pt_buffer_slice(&builder->block));
    return add_to_index(&builder->top, separator, handle, error);
}

/* A short key between two blocks: "b" will do between "apple" and "banana". */
static petal_slice separator_of(petal_slice last, petal_slice next, size_t shared)
{
    const petal_slice separator =
        shared + 1 < PT_MIN(last.size, next.size) ? pt_slice(next.data, shared + 1) : last;
    PT_ASSERT(pt_slice_compare(separator, next) < 0 || pt_slice_equal(last, next));
    return separator;
}

static void add_hash(pt_builder *builder, uint64_t hash)
{
    builder->properties.filter_keys++;
    if (builder->options.settings->filter != PETAL_FILTER_NONE)
        PT_ARRAY_PUSH(&builder->hashes, uint64_t, &hash);
}

static void note_entry(pt_builder *builder, const pt_entry *entry, bool new_key, size_t shared)
{
    pt_properties *properties = &builder->properties;
    if (properties->entries++ == 0) {
        pt_buffer_append(&builder->smallest, entry->key);
        properties->smallest_sequence = entry->sequence;
    }
    properties->smallest_sequence = PT_MIN(properties->smallest_sequence, entry->sequence);
    properties->largest_sequence = PT_MAX(properties->largest_sequence, entry->sequence);
    properties->tombstones += entry->kind == PT_DELETE;
    properties->expiring += entry->kind == PT_PUT_EXPIRING;
    properties->shadowed += !new_key;
    properties->raw_bytes += entry->key.size + entry->value.size;
    if (entry->kind == PT_PUT_EXPIRING) {
        pt_expiry_add(&builder->expiry, pt_time_to_seconds(entry->expires_at),
                      entry->key.size + entry->value.size);
        if (pt_time_has_fraction(entry->expires_at))
            properties->features |= PT_FEATURE_EXPIRY_MS;
    }
    if (!new_key)
        return;
    add_hash(builder, pt_hash(entry->key));
    petal_slice prefix;
    if (pt_prefix_of(properties->prefix, entry->key, &prefix) && prefix.size > shared)
        add_hash(builder, pt_prefix_hash(prefix));
}

static petal_status add_large(pt_builder *builder, const pt_entry *entry, size_t shared, petal_error *error)
{
    pt_block *read = NULL;
    pt_handle frame;
    petal_status status =
        entry->large ? pt_large_value_read(entry->large, PT_READ_COMPACTION, PT_NO_SLOT, &read, error)
                     : PETAL_OK;
    if (status == PETAL_OK)
        status = emit(builder, PT_FRAME_VALUE, read ? pt_block_bytes(read) : entry->value, &frame, error);
    pt_block_unref(read);
    TRY(status);
    PT_ASSERT(builder->large_bytes_in_block == 0 || frame.offset == builder->large_values_end);
    builder->large_values_end = frame.offset + frame.size;
    builder->large_bytes_in_block += entry->value.size;
    builder->properties.large_values++;
    builder->properties.large_value_bytes += frame.size;
    builder->properties.features |= PT_FEATURE_LARGE_VALUES;
    return pt_block_builder_add_large(&builder->data, entry, frame, shared, error);
}

petal_status pt_builder_add(pt_builder *builder, const pt_entry *entry, petal_error *error)
{
    const petal_slice key = entry->key;
    const petal_slice last = pt_buffer_slice(&builder->data.last_key);
    const size_t shared = pt_slice_shared(last, key);
    if (shared < last.size &&
        (shared == key.size || ((const uint8_t *)key.data)[shared] < builder->data.last_key.data[shared]))
        return pt_error_set(error, PETAL_CORRUPT, "%s: a table's keys are out of order",
                            builder->table->table_set->folder->path);

    /* A value that fills a block starts one, so that its neighbours can be read without it. */
    const bool is_large = entry->large || entry->value.size >= PETAL_LARGE_VALUE_SIZE;
    const petal_slice separator = separator_of(last, key, shared);
    const size_t block_size = full_size(builder, separator);
    if (builder->data.count && (pt_block_builder_size(&builder->data) >= block_size ||
                                (!is_large && entry->value.size >= block_size) ||
                                builder->large_bytes_in_block >= LARGE_BYTES_PER_BLOCK))
        TRY(end_data_block(builder, separator, false, error));
    note_entry(builder, entry, builder->properties.entries == 0 || shared < key.size, shared);
    return is_large ? add_large(builder, entry, shared, error)
                    : pt_block_builder_add(&builder->data, entry, shared, error);
}

/* Frames what `block` holds, and gives its memory back. */
static petal_status emit_large_block(pt_builder *builder, pt_frame_kind kind, pt_handle *handle,
                                     petal_error *error)
{
    TRY(emit(builder, kind, pt_buffer_slice(&builder->block), handle, error));
    pt_pages_release_buffer(&builder->block);
    return PETAL_OK;
}

/* They go before the filter, so that it lies next to the properties and one read gets both. */
static petal_status emit_second_filter_and_hashes(pt_builder *builder, size_t filter_size, petal_error *error)
{
    pt_properties *properties = &builder->properties;
    const uint64_t *hashes = PT_ARRAY(&builder->hashes, const uint64_t);
    const size_t count = PT_ARRAY_COUNT(&builder->hashes, uint64_t);
    if (8 * (uint64_t)filter_size < PT_BITS_WITHOUT_SECOND_FILTER * (uint64_t)count) {
        TRY(pt_second_filter_encode(builder->table, hashes, count, &builder->block, error));
        TRY(emit_large_block(builder, PT_FRAME_SECOND_FILTER, &properties->second_filter, error));
    }
    if (!builder->options.stores_hashes || count > PT_MOST_KEY_HASHES)
        return PETAL_OK;
    TRY(pt_short_hashes_encode(hashes, count, &builder->block, error));
    return emit_large_block(builder, PT_FRAME_KEY_HASHES, &properties->key_hashes, error);
}

static petal_status emit_filters(pt_builder *builder, petal_error *error)
{
    TRY(pt_buffer_check(&builder->hashes, error));
    pt_properties *properties = &builder->properties;
    const petal_filter_kind kind = (petal_filter_kind)builder->options.settings->filter;
    const size_t count = PT_ARRAY_COUNT(&builder->hashes, uint64_t);
    const size_t size = pt_filter_size(kind, count, builder->options.filter_bits);
    TRY(emit_second_filter_and_hashes(builder, size, error));
    builder->filter = pt_alloc_aligned(PT_CACHE_LINE, size);
    if (!builder->filter)
        return pt_error_no_memory(error);

    const uint64_t seed = pt_table_filter_seed(builder->table);
    TRY(pt_filter_build(kind, builder->options.filter_bits, seed, PT_ARRAY(&builder->hashes, uint64_t), count,
                        builder->filter, error));
    PT_ASSERT(count == properties->filter_keys && count >= properties->entries - properties->shadowed);
    pt_pages_release_buffer(&builder->hashes);
    properties->filter_kind = kind;
    properties->filter_bits = builder->options.filter_bits;
    return emit(builder, PT_FRAME_FILTER, pt_slice(builder->filter, size), &properties->filter, error);
}

static petal_status finish_entries(pt_builder *builder, petal_error *error)
{
    pt_properties *properties = &builder->properties;
    TRY(pt_buffer_check(&builder->smallest, error));
    properties->smallest = pt_buffer_slice(&builder->smallest);
    properties->largest = pt_buffer_slice(&builder->data.last_key);
    properties->expiry_due = pt_expiry_time_of(&builder->expiry, properties->raw_bytes / 4);
    TRY(end_data_block(builder, properties->largest, true, error));
    TRY(emit_block(builder, PT_FRAME_TOP_INDEX, &builder->top, &properties->top_index, error));
    pt_table_offer_index(builder->table, PT_FRAME_TOP_INDEX, properties->top_index,
                         pt_buffer_slice(&builder->block));
    return builder->options.settings->filter == PETAL_FILTER_NONE ? PETAL_OK : emit_filters(builder, error);
}

static petal_status finish_ranges(pt_builder *builder, const pt_range_tombstones *ranges, petal_error *error)
{
    pt_properties *properties = &builder->properties;
    properties->range_deletes = pt_range_tombstones_count(ranges);
    properties->smallest_sequence = UINT64_MAX;
    pt_bounds all = pt_range_tombstones_get(ranges, 0)->bounds;
    for (size_t i = 0; i < pt_range_tombstones_count(ranges); i++) {
        const pt_range_tombstone *range = pt_range_tombstones_get(ranges, i);
        properties->smallest_sequence = PT_MIN(properties->smallest_sequence, range->sequence);
        properties->largest_sequence = PT_MAX(properties->largest_sequence, range->sequence);
        pt_bounds_widen(&all, &range->bounds);
    }
    properties->smallest = all.lower;
    properties->largest = all.upper;
    pt_range_tombstones_encode(ranges, &builder->block);
    TRY(pt_buffer_check(&builder->block, error));
    if (builder->block.size > INT32_MAX)
        return pt_error_set(error, PETAL_NO_MEMORY,
                            "the range deletes that snapshots keep alive have passed 2 GiB");
    return emit(builder, PT_FRAME_RANGES, pt_buffer_slice(&builder->block), &properties->ranges, error);
}

petal_status pt_builder_finish(pt_builder *builder, const pt_range_tombstones *ranges, pt_table **out,
                               petal_error *error)
{
    pt_table *table = builder->table;
    TRY(ranges ? finish_ranges(builder, ranges, error) : finish_entries(builder, error));

    const bool unstamped = builder->options.unstamped;
    pt_buffer_clear(&builder->block);
    pt_properties_encode(&builder->properties, &builder->block);
    TRY(pt_buffer_check(&builder->block, error));
    if (!unstamped)
        pt_tail_encode(&builder->output, table->id, size_so_far(builder), pt_buffer_slice(&builder->block));
    TRY(write_output(builder, error));
    TRY(pt_file_finish(&builder->file, error));

    TRY(pt_table_describe(table, builder->written, pt_buffer_slice(&builder->block), error));
    uint8_t *filter = builder->filter;
    if (filter && !unstamped) {
        builder->filter = NULL;
        TRY(pt_table_take_filter(table, filter, 0, (size_t)pt_properties_filter_bytes(&table->properties),
                                 error));
    }
    *out = pt_table_ref(table);
    return PETAL_OK;
}
