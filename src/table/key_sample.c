#include "table/key_sample.h"

#include "table/reader.h"

#define USUAL_KEY_BYTES 64
#define ENTRY_OVERHEAD 8 /* About what an entry takes in a block beside its key and value. */

/* Multiples of the golden ratio spread evenly over the unit interval, in step with no pattern in the data. */
static double spread(uint64_t index)
{
    return (double)(index * UINT64_C(0x9e3779b97f4a7c15) >> 11) / (double)(UINT64_C(1) << 53);
}

static uint64_t weight_of(const pt_entry *entry)
{
    return entry->key.size + entry->value.size + ENTRY_OVERHEAD;
}

/* From a block's first entry, to the one that lies `fraction` of the way through its bytes. */
static petal_status move_into_block(pt_block_cursor *block, double fraction, petal_error *error)
{
    uint64_t total = 0;
    petal_status status = PETAL_OK;
    for (; status == PETAL_OK; status = pt_block_next(block, error))
        total += weight_of(&block->entry);
    if (status != PETAL_NOT_FOUND)
        return status;
    TRY(pt_block_first(block, error));
    for (uint64_t left = (uint64_t)(fraction * (double)(total - 1)); left >= weight_of(&block->entry);) {
        left -= weight_of(&block->entry);
        TRY(pt_block_next(block, error));
    }
    return PETAL_OK;
}

/* `out` holds the sample, and grows by each key. The keys' addresses are set at the end. */
static petal_status take_sample(pt_table_reader *reader, pt_buffer *out, petal_error *error)
{
    const pt_table *table = reader->table;
    /* It stays in memory, so it should not have room to spare. */
    pt_buffer_reserve(out, sizeof(pt_key_sample) +
                               PT_SAMPLE_SIZE * PT_MIN(table->properties.largest.size, USUAL_KEY_BYTES));
    pt_buffer_append(out, pt_slice(&(pt_key_sample){0}, sizeof(pt_key_sample)));
    for (uint64_t i = 0; i < PT_SAMPLE_SIZE && !out->failed; i++) {
        const double position = ((double)i + spread(pt_mix(table->id.number + i))) / PT_SAMPLE_SIZE;
        petal_status status = pt_table_seek_offset(
            reader, (uint64_t)(position * (double)table->properties.top_index.offset), error);
        if (status == PETAL_OK)
            status = move_into_block(&reader->path[PT_DATA], spread(table->id.number + i), error);
        if (status == PETAL_CORRUPT)
            continue;
        TRY(status);
        pt_key_sample *sample = PT_ARRAY(out, pt_key_sample);
        const pt_entry *entry = pt_table_reader_entry(reader);
        pt_sampled_entry *last = &sample->entries[sample->count - (sample->count > 0)];
        if (sample->count && last->entry.sequence == entry->sequence &&
            pt_slice_equal(entry->key,
                           pt_slice(out->data + out->size - last->entry.key.size, last->entry.key.size))) {
            last->shares++;
            continue;
        }
        sample->entries[sample->count].shares = 1;
        sample->entries[sample->count++].entry = (pt_entry){.key.size = entry->key.size,
                                                            .sequence = entry->sequence,
                                                            .expires_at = entry->expires_at,
                                                            .kind = entry->kind};
        pt_buffer_append(out, entry->key);
    }
    return pt_buffer_check(out, error);
}

petal_status pt_table_load_sample(pt_table *table, petal_error *error)
{
    if (table->sample)
        return PETAL_OK;
    pt_table_reader reader;
    pt_buffer bytes = {0};
    pt_table_reader_init(&reader, table, PT_READ_COMPACTION, PT_NO_SLOT);
    const petal_status status = take_sample(&reader, &bytes, error);
    pt_table_reader_deinit(&reader);
    if (status != PETAL_OK) {
        pt_buffer_deinit(&bytes);
        return status;
    }
    table->sample = PT_ARRAY(&bytes, pt_key_sample);
    table->sample_size = bytes.capacity;
    pt_counter_add(&table->table_set->index_memory, bytes.capacity);
    const uint8_t *key = bytes.data + sizeof(pt_key_sample);
    for (size_t i = 0; i < table->sample->count; i++) {
        table->sample->entries[i].entry.key.data = key;
        key += table->sample->entries[i].entry.key.size;
    }
    return PETAL_OK;
}
