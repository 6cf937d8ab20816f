/* A command line, parsed against the verbs' descriptions.
 *
 * Flags may stand before, between or after operands, as "--name value" or "--name=value". "--" ends them.
 * "-" and negative numbers are operands. A flag with a value may be given once,
 * unless its description says that it repeats. */
#ifndef COMMAND_CLI_ARGUMENTS_H
#define COMMAND_CLI_ARGUMENTS_H

#include "cli/buffer.h"
#include "cli/verb.h"

typedef struct flag_value flag_value;

struct arguments {
    const char **operands; /* As many as the verb allows, and then NULL. */
    size_t operand_count;
    const verb *root, *verb;
    char path[64]; /* As in "petal bloom add". */
    bool wants_help, wants_version;

    /* Private. */
    flag_value *values;
    size_t value_count;
    size_t literal_from; /* The first operand after "--". */
    buffer *decoded;     /* For each operand. */
};

/* `words` follow the program's name. Call arguments_deinit also after a failure. */
petal_status arguments_parse(arguments *args, const verb *root, int count, char *const *words,
                             petal_error *error);
void arguments_deinit(arguments *args);

/* An operand as FLAG_DATA or FLAG_KEY takes it. Good as long as the arguments are. */
petal_status operand_data(const arguments *args, size_t index, petal_slice *data, petal_error *error);
petal_status operand_key(const arguments *args, size_t index, petal_slice *key, petal_error *error);

/* Whether an operand that is otherwise data is "-". After "--" it is only a dash. */
bool operand_is_stdin(const arguments *args, size_t index);

/* A flag that the verb does not list counts as not given. */
bool flag_given(const arguments *args, const flag *which);
/* The first of them that was given, or NULL. */
const flag *flag_given_among(const arguments *args, const flag *const *flags);
/* Any flag's value, as it was typed. */
const char *flag_text(const arguments *args, const flag *which, const char *fallback);
/* The values of a flag that repeats, in order from 0. NULL past the last. */
const char *flag_text_at(const arguments *args, const flag *which, size_t index);
/* A count, size, duration or time; for a choice, its place among the choices, from 0. */
uint64_t flag_count(const arguments *args, const flag *which, uint64_t fallback);
/* A number or a rate. */
double flag_number(const arguments *args, const flag *which, double fallback);
/* Its data is NULL only if the flag was not given. */
petal_slice flag_data(const arguments *args, const flag *which);

/* Fails if `one` was given with any of the others. */
petal_status flags_exclude(const arguments *args, const flag *one, const flag *const *others,
                           petal_error *error);

#endif
