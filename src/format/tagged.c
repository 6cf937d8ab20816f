#include "format/tagged.h"

#include <inttypes.h>

_Static_assert(sizeof(double) == sizeof(uint64_t), "a double is stored as its 64 bits");

void pt_tagged_append(pt_buffer *out, unsigned tag, petal_slice bytes)
{
    pt_buffer_append_varint(out, tag);
    pt_buffer_append_length_prefixed(out, bytes);
}

void pt_tagged_encode(pt_buffer *out, const pt_field *fields, const void *record)
{
    for (const pt_field *field = fields; field->tag; field++) {
        const void *member = (const uint8_t *)record + field->offset;
        uint8_t varint[PT_MAX_VARINT];
        petal_slice bytes = {0};
        if (field->type == PT_FIELD_BYTES) {
            bytes = *(const petal_slice *)member;
        } else if (field->type == PT_FIELD_NUMBER) {
            uint64_t number = 0;
            memcpy(&number, member, sizeof number);
            if (number)
                bytes = pt_slice(varint, (size_t)(pt_store_varint(varint, number) - varint));
        }
        if (bytes.size)
            pt_tagged_append(out, field->tag, bytes);
    }
}

static petal_status decode_field(petal_slice bytes, const pt_field *field, void *member, petal_error *error)
{
    if (field->type == PT_FIELD_LIST) {
        PT_ARRAY_PUSH(member, petal_slice, &bytes);
        return pt_buffer_check(member, error);
    }
    if (field->type == PT_FIELD_BYTES) {
        *(petal_slice *)member = bytes;
        return PETAL_OK;
    }
    pt_reader reader = pt_reader_over(bytes);
    const uint64_t number = pt_read_varint(&reader);
    if (reader.failed || reader.left)
        return pt_error_set(error, PETAL_CORRUPT, "field %u is not a number", field->tag);
    memcpy(member, &number, sizeof number);
    return PETAL_OK;
}

petal_status pt_tagged_decode(petal_slice bytes, const pt_field *fields, void *record, petal_error *error)
{
    pt_reader reader = pt_reader_over(bytes);
    while (reader.left) {
        const uint64_t tag = pt_read_varint(&reader);
        const petal_slice content = pt_read_length_prefixed(&reader);
        if (reader.failed)
            return pt_error_set(error, PETAL_CORRUPT, "a field runs past the end of its record");
        const pt_field *field = fields;
        while (field->tag && field->tag != tag)
            field++;
        if (field->tag)
            TRY(decode_field(content, field, (uint8_t *)record + field->offset, error));
        else if (tag & 1)
            return pt_error_set(error, PETAL_UNSUPPORTED,
                                "field %" PRIu64 " needs a later release than Petal " PETAL_VERSION, tag);
    }
    return PETAL_OK;
}
