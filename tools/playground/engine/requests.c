/* Splits a request into words, and hands it to its handler. */
#include "engine/playground.h"

#include "cli/encoding.h"
#include "cli/number.h"
#include "cli/output.h"

#include <stdlib.h>

typedef enum store_need { NEEDS_NOTHING, NEEDS_WRITER, NEEDS_READER } store_need;

static const struct request_kind {
    const char *name;
    size_t least_words;
    store_need need;
    request_handler *answer;
} kinds[] = {
    {"new", 6, NEEDS_NOTHING, answer_new}, /* MEMTABLE BLOCK FILTER BITS BUDGET MERGING */
    {"put", 2, NEEDS_WRITER, answer_put},  /* KEY VALUE */
    {"delete", 1, NEEDS_WRITER, answer_delete},
    {"pour", 2, NEEDS_WRITER, answer_pour}, /* SERIES COUNT [step] */
    {"flush", 0, NEEDS_WRITER, answer_flush},
    {"compact", 0, NEEDS_WRITER, answer_compact},
    {"snapshot", 0, NEEDS_WRITER, answer_snapshot},
    {"release", 0, NEEDS_WRITER, answer_release},
    {"load-file", 1, NEEDS_WRITER, answer_load_file}, /* The words of a command line: PATH [FLAG...] */
    {"crash", 1, NEEDS_WRITER, answer_crash},         /* TORN_BYTES */
    {"recover", 0, NEEDS_NOTHING, answer_recover},
    {"flip", 2, NEEDS_NOTHING, answer_flip}, /* FILE OFFSET */
    {"verify", 0, NEEDS_NOTHING, answer_verify},
    {"repair", 0, NEEDS_NOTHING, answer_repair},
    {"backup", 0, NEEDS_READER, answer_backup},
    {"state", 0, NEEDS_NOTHING, answer_state},
    {"trace", 2, NEEDS_READER, answer_trace}, /* KEY filters|cached|plain|snapshot */
    {"scan", 2, NEEDS_READER, answer_scan},   /* FROM COUNT */
    {"measure", 0, NEEDS_READER, answer_measure},
    {"false-positive", 1, NEEDS_READER, answer_false_positive}, /* NTH */
    {"what-if", 0, NEEDS_READER, answer_what_if},
    {"layout", 1, NEEDS_NOTHING, answer_layout},     /* FILE */
    {"block", 2, NEEDS_NOTHING, answer_block},       /* FILE OFFSET */
    {"versions", 2, NEEDS_NOTHING, answer_versions}, /* FILE FROM [TO] */
    {"bloom", 4, NEEDS_NOTHING, answer_bloom},       /* KIND BITS PROBES QUERY [add|remove ITEM]... */
    {"solve", 4, NEEDS_NOTHING, answer_solve},       /* ITEMS BITS PROBES RATE, with 0 for the unknown */
    {"number", 1, NEEDS_NOTHING, answer_number},     /* TEXT */
};

uint64_t word_number(const page_request *asked, size_t index)
{
    return strtoull(asked->words[index], NULL, 10);
}

petal_slice word_data(const page_request *asked, size_t index)
{
    return buffer_slice(&asked->decoded[index]);
}

const char *word_text(const page_request *asked, size_t index)
{
    return buffer_text(&asked->decoded[index]);
}

bool word_is(const page_request *asked, size_t index, const char *text)
{
    return index < asked->word_count && strcmp(asked->words[index], text) == 0;
}

/* Reads a typed number as the command does. The page words the refusal, since it knows the field. */
petal_status answer_number(const page_request *asked, petal_error *error)
{
    uint64_t whole = 0;
    double number = 0;
    if (parse_count(word_text(asked, 0), &whole, error) == PETAL_OK)
        json_count(asked->out, "whole", whole);
    else if (parse_number(word_text(asked, 0), &number, error) == PETAL_OK)
        json_number(asked->out, "number", number);
    return PETAL_OK;
}

static petal_status dispatch(const char *name, page_request *asked, petal_error *error)
{
    const struct request_kind *kind = kinds;
    while (kind < kinds + COUNT_OF(kinds) && strcmp(kind->name, name) != 0)
        kind++;
    if (kind == kinds + COUNT_OF(kinds) || asked->word_count < kind->least_words)
        return fail_usage(error, "there is no request \"%.40s\" of %zu words", name, asked->word_count);
    for (size_t i = 0; i < asked->word_count; i++) {
        const char *word = asked->words[i];
        if (strncmp(word, "0x", 2) != 0)
            buffer_set(&asked->decoded[i], petal_str(word));
        else if (word[2] && !hex_decode(&asked->decoded[i], petal_str(word)))
            return fail_usage(error, "\"%.40s\" is not hex", word);
    }
    if (kind->need != NEEDS_NOTHING && !asked->session->db)
        return fail_usage(error, "the store is not open; recover it first");
    if (kind->need == NEEDS_READER)
        TRY(open_reader(asked->session, &asked->reader, error));
    return kind->answer(asked, error);
}

static void print_failure(petal_status status, const petal_error *error)
{
    print("\n"); /* A result may have been cut off in the middle of its line. */
    json out = json_begin();
    json_text(&out, "error", error->message);
    json_bool(&out, "refused", status == PETAL_INVALID);
    json_end(&out);
}

void playground_answer(char *line)
{
    static session the_session;
    json out = {0};
    page_request asked = {.session = &the_session, .out = &out};
    asked.words = allocate(strlen(line) / 2 + 1, sizeof *asked.words);
    char *rest = NULL;
    const char *name = strtok_r(line, " \n", &rest);
    for (char *word = NULL; name && (word = strtok_r(NULL, " \n", &rest));)
        asked.words[asked.word_count++] = word;
    asked.decoded = allocate(asked.word_count + 1, sizeof *asked.decoded);

    petal_error error = {0};
    output_set_hex(true);
    the_session.stepping = false;
    json_open_object(&out, NULL);
    const petal_status status = dispatch(name ? name : "", &asked, &error);
    if (status == PETAL_OK)
        json_close(&out);
    else
        print_failure(status, &error);
    (void)output_flush(&error);

    petal_close(asked.reader, NULL);
    for (size_t i = 0; i < asked.word_count; i++)
        buffer_deinit(&asked.decoded[i]);
    free(asked.decoded);
    free(asked.words);
    json_deinit(&out);
}
