#include "entry/batch.h"

#include "entry/log_position.h"

uint8_t *pt_batch_encode(uint8_t *out, const pt_entry *entry)
{
    *out++ = (uint8_t)entry->kind;
    if (entry->kind == PT_PUT_EXPIRING)
        out = pt_store_varint(out, entry->expires_at);
    out = pt_store_length_prefixed(out, entry->key);
    if (entry->kind != PT_DELETE)
        out = pt_store_length_prefixed(out, entry->value);
    return out;
}

bool pt_batch_next(pt_reader *reader, pt_entry *entry)
{
    if (reader->left == 0)
        return false;
    const uint8_t kind = pt_read_u8(reader);
    entry->kind = (pt_kind)kind;
    entry->large = NULL;
    entry->expires_at = kind == PT_PUT_EXPIRING ? pt_read_varint(reader) : 0;
    entry->key = pt_read_length_prefixed(reader);
    entry->value = pt_read_bytes(reader, kind == PT_DELETE ? 0 : pt_read_varint(reader));
    if (kind > PT_LOG_POSITION || entry->key.size > PETAL_MAX_KEY_SIZE ||
        entry->value.size > PETAL_MAX_VALUE_SIZE)
        reader->failed = true;
    return !reader->failed;
}

petal_status pt_batch_check(petal_slice batch, uint64_t *count, petal_error *error)
{
    pt_reader reader = pt_reader_over(batch);
    pt_entry entry = {0};
    for (*count = 0; pt_batch_next(&reader, &entry); ++*count)
        if (entry.kind == PT_LOG_POSITION && (reader.left || !pt_log_position_is_valid(&entry)))
            return pt_error_set(error, PETAL_CORRUPT, "malformed log position");
    if (entry.kind > PT_LOG_POSITION)
        return pt_error_set(error, PETAL_UNSUPPORTED,
                            "a write of kind %u needs a later release than Petal " PETAL_VERSION,
                            (unsigned)entry.kind);
    if (reader.failed || *count == 0)
        return pt_error_set(error, PETAL_CORRUPT, "malformed batch");
    return PETAL_OK;
}
