#include "cli/arguments.h"

#include "cli/format.h"
#include "cli/number.h"
#include "cli/tuple_text.h"
#include "cli/verb.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

struct flag_value {
    const flag *flag;
    const char *text;
    uint64_t count;
    double number;
    petal_slice data;
    buffer decoded;
};

/* ---- What the verbs ask ---- */

static const flag_value *find_value(const arguments *args, const flag *which)
{
    for (size_t i = 0; i < args->value_count; i++)
        if (args->values[i].flag == which)
            return &args->values[i];
    return NULL;
}

bool flag_given(const arguments *args, const flag *which)
{
    return find_value(args, which) != NULL;
}

const flag *flag_given_among(const arguments *args, const flag *const *flags)
{
    while (*flags && !flag_given(args, *flags))
        flags++;
    return *flags;
}

const char *flag_text(const arguments *args, const flag *which, const char *fallback)
{
    const flag_value *value = find_value(args, which);
    return value ? value->text : fallback;
}

const char *flag_text_at(const arguments *args, const flag *which, size_t index)
{
    for (size_t i = 0; i < args->value_count; i++)
        if (args->values[i].flag == which && index-- == 0)
            return args->values[i].text;
    return NULL;
}

uint64_t flag_count(const arguments *args, const flag *which, uint64_t fallback)
{
    const flag_value *value = find_value(args, which);
    return value ? value->count : fallback;
}

double flag_number(const arguments *args, const flag *which, double fallback)
{
    const flag_value *value = find_value(args, which);
    return value ? value->number : fallback;
}

petal_slice flag_data(const arguments *args, const flag *which)
{
    const flag_value *value = find_value(args, which);
    return value ? value->data : slice_of(NULL, 0);
}

petal_status flags_exclude(const arguments *args, const flag *one, const flag *const *others,
                           petal_error *error)
{
    const flag *other = flag_given_among(args, others);
    if (flag_given(args, one) && other)
        return fail_usage(error, "--%s and --%s do not go together; give one of them", one->name,
                          other->name);
    return PETAL_OK;
}

static petal_status decode_data(const arguments *args, const char *text, buffer *decoded, petal_slice *data,
                                petal_error *error)
{
    *data = slice_of(text, strlen(text));
    return flag_given(args, &hex_flag)
               ? parse_hex(data, decoded, "; with --hex, write two digits for each byte, as in 00ff", error)
               : PETAL_OK;
}

static petal_status decode_key(const arguments *args, const char *text, buffer *decoded, petal_slice *key,
                               petal_error *error)
{
    TRY(decode_data(args, text, decoded, key, error));
    return flag_given(args, &tuple_flag) ? parse_tuple(key, decoded, error) : PETAL_OK;
}

petal_status operand_key(const arguments *args, size_t index, petal_slice *key, petal_error *error)
{
    return decode_key(args, args->operands[index], &args->decoded[index], key, error);
}

petal_status operand_data(const arguments *args, size_t index, petal_slice *data, petal_error *error)
{
    return decode_data(args, args->operands[index], &args->decoded[index], data, error);
}

bool operand_is_stdin(const arguments *args, size_t index)
{
    return index < args->literal_from && strcmp(args->operands[index], "-") == 0;
}

/* ---- Parsing ---- */

static petal_status convert_value(const arguments *args, flag_value *value, petal_error *error)
{
    switch (value->flag->type) {
    case FLAG_CHOICE:
        return parse_choice(value->flag->value_name, value->text, &value->count, error);
    case FLAG_DATA:
        return decode_data(args, value->text, &value->decoded, &value->data, error);
    case FLAG_KEY:
        return decode_key(args, value->text, &value->decoded, &value->data, error);
    case FLAG_COUNT:
        return parse_count(value->text, &value->count, error);
    case FLAG_SIZE:
        return parse_size(value->text, &value->count, error);
    case FLAG_DURATION:
        return parse_duration(value->text, &value->count, error);
    case FLAG_TIME:
        return parse_time(value->text, &value->count, error);
    case FLAG_NUMBER:
        return parse_number(value->text, &value->number, error);
    case FLAG_RATE:
        return parse_rate(value->text, &value->number, error);
    default:
        return PETAL_OK;
    }
}

static petal_status enter_verb(arguments *args, const char *word, petal_error *error)
{
    suggestion guess = {.typed = word};
    const verb *child = NULL;
    for (size_t i = 0; (child = verb_child(args->verb, i)) != NULL; i++) {
        if (strcmp(child->name, word) == 0) {
            const size_t length = strlen(args->path);
            snprintf(args->path + length, sizeof args->path - length, " %s", child->name);
            args->verb = child;
            return PETAL_OK;
        }
        suggestion_offer(&guess, child->name);
        suggestion_offer_by_meaning(&guess, child->name);
    }
    const phrase typed = format_quoted(petal_str(word));
    if (guess.best)
        return fail_usage(error, "unknown verb %s; did you mean \"%s %s\"?", typed.text, args->path,
                          guess.best);
    return fail_usage(error, "unknown verb %s; \"%s --help\" lists them", typed.text, args->path);
}

static petal_status find_flag(const arguments *args, const char *word, const flag **out, petal_error *error)
{
    const bool is_long = word[1] == '-';
    const char *start = word + (is_long ? 2 : 1);
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    suggestion guess = {.typed = name};
    for (size_t i = 0; (*out = verb_flag(args->verb, i)) != NULL; i++) {
        if (is_long ? strcmp((*out)->name, name) == 0 : name[0] && name[0] == (*out)->letter && !name[1])
            return PETAL_OK;
        suggestion_offer(&guess, (*out)->name);
    }
    suggestion_offer(&guess, "help");
    const phrase typed = format_brief(slice_of(word, strcspn(word, "=")));
    if (guess.best)
        return fail_usage(error, "unknown flag %s; did you mean --%s?", typed.text, guess.best);
    if (args->verb->groups)
        return fail_usage(error, "%s comes before any verb; write \"%s VERB ...\" and then the flags",
                          typed.text, args->path);
    return fail_usage(error,
                      "unknown flag %s; see \"%s --help\", or put -- before an operand that starts with -",
                      typed.text, args->path);
}

/* Takes the flag at words[*index], and moves on to its value if that is the next word. */
static petal_status take_flag(arguments *args, int count, char *const *words, int *index, petal_error *error)
{
    const flag *which = NULL;
    TRY(find_flag(args, words[*index], &which, error));
    const char *equals = strchr(words[*index], '=');
    const char *text = equals ? equals + 1 : "";
    if (which->type == FLAG_SWITCH && equals)
        return fail_usage(error, "--%s takes no value", which->name);
    if (which->type != FLAG_SWITCH && !which->repeats && flag_given(args, which))
        return fail_usage(error, "--%s is given twice; give it once", which->name);
    if (which->type != FLAG_SWITCH && !equals) {
        if (++*index == count)
            return fail_usage(error, "--%s needs a value: --%s %s", which->name, which->name,
                              which->value_name);
        text = words[*index];
    }
    args->values[args->value_count++] = (flag_value){.flag = which, .text = text};
    return PETAL_OK;
}

static petal_status check_operand_count(const arguments *args, petal_error *error)
{
    const char *form = args->verb->operands ? args->verb->operands : "";
    size_t allowed = 0;
    for (const char *word = form; *word; allowed++) {
        const size_t length = strcspn(word, " ");
        if (*word != '[' && allowed >= args->operand_count)
            return fail_usage(error, "%.*s is missing; usage: %s %s", (int)strcspn(word, " ."), word,
                              args->path, form);
        word += length + (word[length] == ' ');
    }
    if (args->operand_count > allowed && !strstr(form, "..."))
        return fail_usage(error, "%s is one operand too many; usage: %s %s",
                          format_quoted(petal_str(args->operands[allowed])).text, args->path,
                          *form ? form : "[FLAGS]");
    return PETAL_OK;
}

static petal_status take_words(arguments *args, int count, char *const *words, petal_error *error)
{
    for (int i = 0; i < count; i++) {
        const char *word = words[i];
        const bool flags_ended = args->literal_from != SIZE_MAX;
        const bool is_flag = !flags_ended && word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]);
        if (is_flag && strcmp(word, "--") == 0)
            args->literal_from = args->operand_count;
        else if (is_flag ? strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0
                         : args->verb->groups && strcmp(word, "help") == 0)
            args->wants_help = true;
        else if (is_flag ? strcmp(word, "--version") == 0
                         : args->verb == args->root && strcmp(word, "version") == 0)
            args->wants_version = true;
        else if (is_flag)
            TRY(take_flag(args, count, words, &i, error));
        else if (args->verb->groups)
            TRY(enter_verb(args, word, error));
        else
            args->operands[args->operand_count++] = word;
    }
    return PETAL_OK;
}

petal_status arguments_parse(arguments *args, const verb *root, int count, char *const *words,
                             petal_error *error)
{
    const size_t room = count > 0 ? (size_t)count + 1 : 1;
    *args = (arguments){.root = root,
                        .verb = root,
                        .literal_from = SIZE_MAX,
                        .operands = allocate(room, sizeof *args->operands),
                        .values = allocate(room, sizeof *args->values),
                        .decoded = allocate(room, sizeof *args->decoded)};
    snprintf(args->path, sizeof args->path, "%s", root->name);
    TRY(take_words(args, count, words, error));
    args->wants_help |= args->verb->groups != NULL;
    if (args->wants_help || args->wants_version)
        return PETAL_OK;
    /* Only now is it known whether --hex or --tuple was given. */
    TRY(flags_exclude(args, &tuple_flag, FLAGS(&hex_flag), error));
    for (size_t i = 0; i < args->value_count; i++) {
        if (convert_value(args, &args->values[i], error) != PETAL_OK) {
            error_prepend(error, "--%s: ", args->values[i].flag->name);
            return PETAL_INVALID;
        }
    }
    return check_operand_count(args, error);
}

void arguments_deinit(arguments *args)
{
    for (size_t i = 0; i < args->operand_count; i++)
        buffer_deinit(&args->decoded[i]);
    for (size_t i = 0; i < args->value_count; i++)
        buffer_deinit(&args->values[i].decoded);
    free(args->decoded);
    free(args->values);
    free(args->operands);
}
