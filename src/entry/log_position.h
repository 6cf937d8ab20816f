/* A replica's place in its replicated log, as the last write of each batch (entry/batch.h) in its WAL:
 *
 *   kind 4 | no key | a value of 32 bytes: log id (u64) | index (u64) | log time (u64) | check (u64)
 *
 * It takes a sequence number, so a batch whose condition failed is still a record. A flush moves the last one
 * to the manifest. */
#ifndef PT_ENTRY_LOG_POSITION_H
#define PT_ENTRY_LOG_POSITION_H

#include "base/bytes.h"
#include "entry/entry.h"

#define PT_LOG_POSITION_SIZE 32 /* Of the value. */

/* Returns the byte after the write. */
static inline uint8_t *pt_log_position_encode(uint8_t *out, const petal_log_position *position)
{
    *out++ = PT_LOG_POSITION;
    out = pt_store_varint(pt_store_varint(out, 0), PT_LOG_POSITION_SIZE);
    pt_store_u64(out, position->log_id);
    pt_store_u64(out + 8, position->index);
    pt_store_u64(out + 16, position->time);
    pt_store_u64(out + 24, position->check);
    return out + PT_LOG_POSITION_SIZE;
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
