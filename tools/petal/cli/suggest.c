#include "cli/verb.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#define MAX_LENGTH 32

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The insertions, deletions, changes and swaps of neighbours that turn one word into the other. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[MAX_LENGTH + 1][MAX_LENGTH + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

void suggestion_offer(suggestion *guess, const char *name)
{
    const size_t typed_length = strlen(guess->typed);
    const size_t name_length = strlen(name);
    if (typed_length > MAX_LENGTH || name_length > MAX_LENGTH)
        return;
    const size_t allowed = typed_length <= 4 ? 1 : 2;
    size_t distance = edit_distance(guess->typed, typed_length, name, name_length);
    if (least(typed_length, name_length) >= 3 && (strstr(name, guess->typed) || strstr(guess->typed, name)))
        distance = least(distance, allowed);
    if (distance <= allowed && (!guess->best || distance < guess->distance)) {
        guess->best = name;
        guess->distance = distance;
    }
}

void suggestion_offer_by_meaning(suggestion *guess, const char *name)
{
    static const char *const synonyms[][2] = {
        {"set", "put"},     {"insert", "put"},     {"add", "put"},       {"create", "put"},
        {"init", "put"},    {"rm", "delete"},      {"remove", "delete"}, {"list", "scan"},
        {"ls", "scan"},     {"keys", "scan"},      {"count", "scan"},    {"import", "load"},
        {"export", "dump"}, {"check", "verify"},   {"fsck", "verify"},   {"info", "stats"},
        {"copy", "backup"}, {"vacuum", "compact"}, {"drop", "destroy"},  {"man", "manual"},
        {"create", "new"},  {"delete", "remove"},  {"union", "merge"},   {"uniq", "dedupe"}};
    for (size_t i = 0; i < sizeof synonyms / sizeof *synonyms; i++)
        if (strcmp(guess->typed, synonyms[i][0]) == 0 && strcmp(name, synonyms[i][1]) == 0)
            *guess = (suggestion){guess->typed, name, 0};
}
