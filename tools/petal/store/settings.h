/* The settings that a store keeps. Each has one name: a flag when the store is made, and a
 * NAME for `config`. */
#ifndef COMMAND_STORE_SETTINGS_H
#define COMMAND_STORE_SETTINGS_H

#include "cli/arguments.h"
#include "cli/format.h"
#include "cli/json.h"

typedef enum setting {
    SETTING_FILTER,
    SETTING_BITS,
    SETTING_FILTER_BUDGET,
    SETTING_PREFIX_LENGTH,
    SETTING_PREFIX_DELIMITER,
    SETTING_MEMTABLE_SIZE,
    SETTING_BLOCK_SIZE,
    SETTING_COMPRESSION,
    SETTINGS
} setting;

extern const flag setting_flags[SETTINGS];
#define SETTING_FLAGS                                                                                        \
    &setting_flags[0], &setting_flags[1], &setting_flags[2], &setting_flags[3], &setting_flags[4],           \
        &setting_flags[5], &setting_flags[6], &setting_flags[7]

/* Set the fields of `options` that the flags name, or that one NAME=VALUE does. */
petal_status settings_from_flags(const arguments *args, petal_options *options, petal_error *error);
petal_status setting_assign(const char *assignment, petal_options *options, petal_error *error);

/* A setting's value, in a form that can be typed back. */
phrase setting_text(setting which, const petal_options *options);

/* All of them, as one object. */
void settings_json(json *out, const char *name, const petal_options *options);

#endif
