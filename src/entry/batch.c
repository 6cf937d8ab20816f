#include "entry/batch.h"

#include "entry/log_position.h"

/* This number is in files. */
#define PUT_EXPIRING_MS 5

static uint8_t *encode_expiry(uint8_t *kind, uint64_t expires_at)
{
    if (!pt_time_has_fraction(expires_at))
        return pt_store_date(kind + 1, pt_time_to_seconds(expires_at));
    *kind = PUT_EXPIRING_MS;
    return pt_store_varint(kind + 1, expires_at);
}

uint8_t *pt_batch_encode(uint8_t *out, const pt_entry *entry)
{
    *out = (uint8_t)entry->kind;
    out = entry->kind == PT_PUT_EXPIRING ? encode_expiry(out, entry->expires_at) : out + 1;
    out = pt_store_length_prefixed(out, entry->key);
    if (entry->kind != PT_DELETE)
        out = pt_store_length_prefixed(out, entry->value);
    return out;
}

static inline void decode_rare_kind(pt_reader *reader, pt_entry *entry)
{
    if (entry->kind == PT_PUT_EXPIRING) {
        entry->expires_at = pt_time_from_seconds(pt_read_date(reader));
    } else if ((unsigned)entry->kind == PUT_EXPIRING_MS) {
        entry->kind = PT_PUT_EXPIRING;
        entry->expires_at = pt_read_varint(reader);
        reader->failed |= !pt_time_has_fraction(entry->expires_at);
    } else if (entry->kind > PT_LOG_POSITION) {
        reader->failed = true;
    }
}

bool pt_batch_next(pt_reader *reader, pt_entry *entry)
{
    if (reader->left == 0)
        return false;
    const uint8_t kind = pt_read_u8(reader);
    entry->kind = (pt_kind)kind;
    entry->large = NULL;
    entry->expires_at = 0;
    if (kind > PT_PUT)
        decode_rare_kind(reader, entry);
    entry->key = pt_read_length_prefixed(reader);
    entry->value = pt_read_bytes(reader, kind == PT_DELETE ? 0 : pt_read_varint(reader));
    if (entry->key.size > PETAL_MAX_KEY_SIZE || entry->value.size > PETAL_MAX_VALUE_SIZE)
        reader->failed = true;
    return !reader->failed;
}

bool pt_batch_has(petal_slice batch, pt_kind kind)
{
    pt_entry entry;
    for (pt_reader reader = pt_reader_over(batch); pt_batch_next(&reader, &entry);)
        if (entry.kind == kind)
            return true;
    return false;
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
