/* Tagged fields let a later release add to a record without a migration.
 *
 *   field:  tag (varint) | size (varint) | bytes
 *
 * An odd tag is required: a release that does not know it answers PETAL_UNSUPPORTED. An even tag is optional,
 * and is skipped. A number is a varint in a field's bytes; one that is zero is left out. */
#ifndef PT_FORMAT_TAGGED_H
#define PT_FORMAT_TAGGED_H

#include "base/buffer.h"

#define PT_OPTIONAL_TAG(id) (2 * (id))
#define PT_REQUIRED_TAG(id) (2 * (id) + 1)

typedef enum pt_field_type {
    PT_FIELD_NUMBER, /* A uint64_t, or the bits of a double. */
    PT_FIELD_BYTES,  /* A petal_slice. Decoded, it borrows from the record. */
    PT_FIELD_LIST    /* Any number of them, decoded into a pt_buffer of petal_slice. Encode with _append. */
} pt_field_type;

/* One member of a struct. A table of these, ended by a zero tag, describes a record for both directions. */
typedef struct pt_field {
    unsigned tag;
    pt_field_type type;
    size_t offset;
} pt_field;

void pt_tagged_append(pt_buffer *out, unsigned tag, petal_slice bytes);
void pt_tagged_encode(pt_buffer *out, const pt_field *fields, const void *record);

/* Sets the members that `bytes` has, and leaves the others. */
PT_MUST_USE petal_status pt_tagged_decode(petal_slice bytes, const pt_field *fields, void *record,
                                          petal_error *error);

#endif
