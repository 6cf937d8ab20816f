/* A replica's place in its replicated log, as the last write of each record in its WAL:
 *
 *   kind 4 | no key | a value of 32 bytes: log id (u64) | index (u64) | log time (u64) | check (u64)
 *
 * It takes a sequence number, so a batch whose condition failed is still a record. A flush moves the last one
 * to the manifest. */
#ifndef PT_ENTRY_LOG_POSITION_H
#define PT_ENTRY_LOG_POSITION_H

#include "entry/batch.h"

#define PT_LOG_POSITION_SIZE 32 /* Of the value. */

/* Returns the byte after the write. */
static inline uint8_t *pt_log_position_encode(uint8_t *out, const petal_log_position *position)
{
    uint8_t value[PT_LOG_POSITION_SIZE];
    pt_store_u64(value, position->log_id);
    pt_store_u64(value + 8, position->index);
    pt_store_u64(value + 16, position->time);
    pt_store_u64(value + 24, position->check);
    return pt_batch_encode(out, &(pt_entry){.value = {value, sizeof value}, .kind = PT_LOG_POSITION});
}

static inline petal_log_position pt_log_position_decode(const pt_entry *entry)
{
    pt_reader reader = pt_reader_over(entry->value);
    petal_log_position position;
    position.log_id = pt_read_u64(&reader);
    position.index = pt_read_u64(&reader);
    position.time = pt_read_u64(&reader);
    position.check = pt_read_u64(&reader);
    return position;
}

static inline bool pt_log_position_is_valid(const pt_entry *entry)
{
    return entry->key.size == 0 && entry->value.size == PT_LOG_POSITION_SIZE &&
           pt_log_position_decode(entry).log_id != 0;
}

#endif
