#include "cli/verb.h"

#include "cli/format.h"
#include "system/system.h"

#include <string.h>

const flag json_flag = {"json", .help = "Print JSON"};
const flag hex_flag = {"hex", .help = "Take and print keys and values in hexadecimal"};
const flag tuple_flag = {"tuple", .help = "Take and print keys as tuples, such as user,42 or [\"user\",42]"};

const verb *verb_child(const verb *parent, size_t index)
{
    for (const verb_group *const *group = parent->groups; group && *group; group++)
        for (const verb *const *child = (*group)->verbs; *child; child++)
            if (index-- == 0)
                return *child;
    return NULL;
}

const flag *verb_flag(const verb *owner, size_t index)
{
    return owner->flags ? owner->flags[index] : NULL;
}

petal_status parse_choice(const char *choices, const char *word, uint64_t *index, petal_error *error)
{
    *index = 0;
    for (const char *choice = choices; *choice; ++*index) {
        const size_t length = strcspn(choice, "|");
        if (strlen(word) == length && strncasecmp(choice, word, length) == 0)
            return PETAL_OK;
        choice += length + (choice[length] == '|');
    }
    return fail_usage(error, "%s is not one of %s", format_quoted(petal_str(word)).text, choices);
}
