#include "store/entry.h"

#include "cli/format.h"
#include "cli/output.h"
#include "cli/tuple_text.h"

const flag expiry_flag = {"expiry", .help = "Add a tab and the time at which the key expires, or \"never\""};

entry entry_at(const petal_iter *iter)
{
    return (entry){petal_iter_key(iter), petal_iter_value(iter), petal_iter_expiry(iter)};
}

void entry_print(const entry *item, entry_parts parts)
{
    if (parts.key)
        print_key(item->key);
    if (parts.key && parts.value)
        print_exact(slice_of("\t", 1));
    if (parts.value)
        print_data(item->value);
    if (parts.expiry)
        print("\t%s", item->expires_at ? format_time(item->expires_at).text : "never");
    print_exact(slice_of("\n", 1));
}

void entry_json(json *out, const entry *item, bool with_value)
{
    json_key(out, item->key);
    if (with_value)
        json_data(out, "value", item->value);
    if (item->expires_at)
        json_count(out, "expires_at", item->expires_at);
}
