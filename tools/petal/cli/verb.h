/* A verb is a constant that describes itself. Parsing, --help, suggestions, the man page and the shells'
 * completion all come from that one description:
 *
 *     static const flag limit_flag = {"limit", FLAG_COUNT, "N", .help = "Stop after N keys"};
 *
 *     const verb scan_verb = {
 *         .name = "scan",
 *         .operands = "DB",
 *         .summary = "Print keys and values in order",
 *         .example = "petal scan words.db --limit 10",
 *         .flags = FLAGS(&limit_flag, &hex_flag, &json_flag),
 *         .run = scan,
 *     };
 *
 * and `scan` asks flag_count(args, &limit_flag, UINT64_MAX). */
#ifndef COMMAND_CLI_VERB_H
#define COMMAND_CLI_VERB_H

#include "cli/fail.h"

/* What follows a flag. The parser refuses a value of the wrong form, so a verb never sees one. */
typedef enum flag_type {
    FLAG_SWITCH, /* Nothing. */
    FLAG_TEXT,
    FLAG_PATH,   /* Text, completed as a file's name. */
    FLAG_CHOICE, /* One of the words in `value_name`, as in "bloom|ribbon|none". */
    FLAG_DATA,   /* A value or an item; in hex with --hex. */
    FLAG_KEY,    /* The same, or a tuple with --tuple. */
    /* See number.h for the rest. */
    FLAG_COUNT,
    FLAG_SIZE,
    FLAG_DURATION,
    FLAG_TIME,
    FLAG_NUMBER,
    FLAG_RATE
} flag_type;

typedef struct flag {
    const char *name; /* Without its dashes. */
    flag_type type;
    const char *value_name; /* As in "--limit N". */
    const char *help;       /* A phrase with a capital and no full stop. */
    char letter;            /* A short form, as in "-o", or 0. */
    bool repeats;           /* It may be given several times; see flag_text_at. */
} flag;

typedef struct arguments arguments;
typedef struct verb_group verb_group;
typedef struct manual_text manual_text;

typedef struct verb {
    const char *name;
    /* As in "DB KEY [VALUE]" or "FILTER [ITEM...]". The parser takes their least and greatest number from
     * this. KEY, VALUE, ITEM, N, URL and NAME=VALUE are completed as nothing, DB and DEST as folders, the
     * rest as files. */
    const char *operands;
    const char *summary; /* A phrase with a capital and no full stop, of up to 64 characters. */
    const char *details; /* Paragraphs, with one newline between them, or NULL. They are wrapped to fit. */
    const char *json;    /* The members that --json prints, likewise. */
    const char *example; /* Command lines, with newlines between them. */
    const flag *const *flags;
    petal_status (*run)(const arguments *args, petal_error *error);
    const verb_group *const
        *groups;               /* In place of operands, flags and run: the verbs that follow this one. */
    const manual_text *manual; /* Only for a program's root. */
} verb;

struct verb_group {
    const char *title;
    const verb *const *verbs;
};

#define FLAGS(...) ((const flag *const[]){__VA_ARGS__, NULL})
#define VERBS(...) ((const verb *const[]){__VA_ARGS__, NULL})
#define GROUPS(...) ((const verb_group *const[]){__VA_ARGS__, NULL})

extern const flag json_flag, hex_flag, tuple_flag;
#define KEY_FORM_FLAGS &hex_flag, &tuple_flag

/* The verbs that follow `parent`, through all its groups, and a verb's flags. NULL past the end. */
const verb *verb_child(const verb *parent, size_t index);
const flag *verb_flag(const verb *owner, size_t index);

/* The place of `word`, in any case, among choices such as "bloom|ribbon|none". */
petal_status parse_choice(const char *choices, const char *word, uint64_t *index, petal_error *error);

/* Finds the name that a mistyped word most likely meant. Set `typed`, offer each name, and read `best`. */
typedef struct suggestion {
    const char *typed;
    const char *best; /* NULL while no name is near enough. */
    size_t distance;
} suggestion;

void suggestion_offer(suggestion *guess, const char *name);

/* For a verb: also if the word is what other tools call it, as "rm" is for "delete". */
void suggestion_offer_by_meaning(suggestion *guess, const char *name);

#endif
