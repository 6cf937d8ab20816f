#include "replay/op_names.h"

#include "cli/format.h"
#include "cli/verb.h"
#include "input/names.h"

#include <stdlib.h>

#define NAME(text, kind)                                                                                     \
    {                                                                                                        \
        {text, sizeof(text) - 1}, kind                                                                       \
    }

static const op_name generic_names[] = {
    NAME("get", OP_GET),        NAME("put", OP_PUT),     NAME("set", OP_PUT),
    NAME("delete", OP_DELETE),  NAME("read", OP_GET),    NAME("write", OP_PUT),
    NAME("del", OP_DELETE),     NAME("seek", OP_SEEK),   NAME("r", OP_GET),
    NAME("w", OP_PUT),          NAME("d", OP_DELETE),    NAME("scan", OP_SEEK),
    NAME("lookup", OP_GET),     NAME("fetch", OP_GET),   NAME("find", OP_GET),
    NAME("gets", OP_GET),       NAME("insert", OP_PUT),  NAME("update", OP_PUT),
    NAME("upsert", OP_PUT),     NAME("store", OP_PUT),   NAME("remove", OP_DELETE),
    NAME("erase", OP_DELETE),   NAME("rm", OP_DELETE),   NAME("add", OP_UPDATE),
    NAME("replace", OP_UPDATE), NAME("cas", OP_UPDATE),  NAME("append", OP_UPDATE),
    NAME("prepend", OP_UPDATE), NAME("incr", OP_UPDATE), NAME("decr", OP_UPDATE),
    NAME("merge", OP_UPDATE)};

static const op_name twitter_names[] = {
    NAME("get", OP_GET),        NAME("set", OP_PUT),       NAME("gets", OP_GET),
    NAME("delete", OP_DELETE),  NAME("add", OP_UPDATE),    NAME("cas", OP_UPDATE),
    NAME("replace", OP_UPDATE), NAME("append", OP_UPDATE), NAME("prepend", OP_UPDATE),
    NAME("incr", OP_UPDATE),    NAME("decr", OP_UPDATE)};

static const op_name meta_names[] = {NAME("get", OP_GET), NAME("set", OP_PUT), NAME("delete", OP_DELETE),
                                     NAME("get_lease", OP_GET), NAME("set_lease", OP_PUT)};

/* 3 is a single delete, 5 a merge, and 8 one key of a multi-get. */
static const op_name rocksdb_names[] = {
    NAME("0", OP_GET),    NAME("1", OP_PUT),          NAME("2", OP_DELETE),
    NAME("3", OP_DELETE), NAME("4", OP_DELETE_RANGE), NAME("5", OP_UPDATE),
    NAME("6", OP_SEEK),   NAME("7", OP_SEEK_BACK),    NAME("8", OP_GET)};

static const struct {
    const op_name *names;
    size_t count;
} names_by_format[] = {[TRACE_GENERIC] = {generic_names, COUNT_OF(generic_names)},
                       [TRACE_TWITTER] = {twitter_names, COUNT_OF(twitter_names)},
                       [TRACE_META] = {meta_names, COUNT_OF(meta_names)},
                       [TRACE_ROCKSDB] = {rocksdb_names, COUNT_OF(rocksdb_names)}};

/* Most traces spell a name as the table does, and comparing bytes is several times faster than folding case.
 */
static const op_name *find_among(const op_name *names, size_t count, petal_slice name)
{
    for (size_t i = 0; i < count; i++)
        if (slice_equal(names[i].name, name))
            return &names[i];
    for (size_t i = 0; i < count; i++)
        if (names[i].name.size == name.size && text_same_name(names[i].name, name))
            return &names[i];
    return NULL;
}

static petal_status add_pair(op_names *names, petal_slice pair, petal_error *error)
{
    static const op_kind kinds[] = {OP_GET, OP_PUT, OP_DELETE, OP_SEEK, OP_SKIP};
    const char *equals = memchr(pair.data, '=', pair.size);
    const size_t length = equals ? (size_t)(equals - (const char *)pair.data) : 0;
    const petal_slice name = text_trim(slice_of(pair.data, length));
    if (name.size == 0)
        return fail_usage(error, "%s is not NAME=OPERATION, as in 28=get,2a=put", format_quoted(pair).text);
    if (find_among(names->given, names->given_count, name))
        return fail_usage(error, "%s is named twice", format_quoted(name).text);
    const phrase meaning = format_brief(text_trim(slice_of(equals + 1, pair.size - length - 1)));
    uint64_t index = 0;
    TRY(parse_choice("get|put|delete|seek|skip", meaning.text, &index, error));
    names->given = reallocate(names->given, names->given_count + 1, sizeof *names->given);
    names->given[names->given_count++] = (op_name){name, kinds[index]};
    return PETAL_OK;
}

petal_status op_names_init(op_names *names, const char *list, petal_error *error)
{
    *names = (op_names){0};
    while (list) {
        const size_t length = strcspn(list, ",");
        if (add_pair(names, slice_of(list, length), error) != PETAL_OK) {
            error_prepend(error, "--ops: ");
            return PETAL_INVALID;
        }
        list = list[length] ? list + length + 1 : NULL;
    }
    return PETAL_OK;
}

void op_names_deinit(op_names *names)
{
    free(names->given);
}

petal_status op_names_find(const op_names *names, trace_format format, petal_slice name, op_kind *kind,
                           petal_error *error)
{
    name = text_trim(name);
    const op_name *found = find_among(names->given, names->given_count, name);
    if (!found)
        found = find_among(names_by_format[format].names, names_by_format[format].count, name);
    if (found) {
        *kind = found->kind;
        return PETAL_OK;
    }
    if (name.size == 0)
        return fail_usage(error, "the operation is empty");
    return fail_usage(
        error, "%s is an unknown operation; say what it is, as in --ops %s=get (or put, delete, seek, skip)",
        format_quoted(name).text, format_brief(name).text);
}
