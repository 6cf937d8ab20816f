#include "table/stamp.h"

static petal_status append_tail(pt_table *table, petal_slice properties, pt_buffer *tail, pt_file *file,
                                petal_error *error)
{
    pt_tail_encode(tail, table->id, table->file_size, properties);
    TRY(pt_buffer_check(tail, error));
    TRY(pt_file_open(file, table->table_set->folder, pt_table_name(table), PT_OPEN_APPEND, error));
    TRY(pt_file_append(file, pt_buffer_slice(tail), error));
    TRY(pt_file_finish(file, error));
    return pt_table_describe(table, table->file_size + tail->size, properties, error);
}

petal_status pt_table_stamp(pt_table *table, uint64_t sequence, petal_error *error)
{
    PT_ASSERT(table->disposable && table->properties.ingest_sequence == 0); /* It is in no version yet. */
    pt_properties stamped = table->properties;
    stamped.ingest_sequence = stamped.smallest_sequence = stamped.largest_sequence = sequence;
    stamped.ranges_applied = sequence;
    stamped.features |= PT_FEATURE_INGEST;

    pt_buffer properties = {0};
    pt_buffer tail = {0};
    pt_file file = {0};
    pt_properties_encode(&stamped, &properties);
    petal_status status = pt_buffer_check(&properties, error);
    if (status == PETAL_OK)
        status = append_tail(table, pt_buffer_slice(&properties), &tail, &file, error);
    pt_file_close(&file);
    pt_buffer_deinit(&tail);
    pt_buffer_deinit(&properties);
    return status;
}
