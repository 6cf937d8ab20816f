/* Real words as keys: of many lengths, and bunched under common prefixes. They are put in random order. The
 * absent keys are typos: a stored word with one letter changed. */
#include "worker/data.h"
#include "worker/workloads.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_WORD_SIZE 63

/* Small enough that a word list fills several, and most words are in tables. */
#define WORDS_MEMTABLE_SIZE (4 * MIB)

/* Held inline and read in order, so that fetching the next key costs no cache miss. */
typedef struct word {
    uint8_t size;
    char text[MAX_WORD_SIZE];
} word;

typedef struct word_list {
    word *words, *typos;
    size_t count, typo_count;
    size_t next; /* Goes round the list. */
} word_list;

static petal_slice text_of(const word *self)
{
    return pt_slice(self->text, self->size);
}

/* What the word's value is made from. */
static uint64_t id_of_word(const word *self)
{
    return pt_mix(pt_load_u64(self) + pt_mix(pt_load_u64(self->text + 7)));
}

static int compare_words(const void *a, const void *b)
{
    return pt_slice_compare(text_of(a), text_of(b));
}

static void shuffle(word *words, size_t count, uint64_t seed)
{
    for (size_t i = count; i > 1; i--) {
        word *other = &words[pt_random(&seed) % i];
        const word kept = *other;
        *other = words[i - 1];
        words[i - 1] = kept;
    }
}

/* Takes the first `most`, and leaves them sorted. Empty and overlong lines are skipped. */
static void read_words(word_list *list, const char *path, size_t most)
{
    FILE *file = fopen(path, "r");
    if (!file)
        die("%s: %s", path, strerror(errno));
    char *line = NULL;
    size_t capacity = 0, lines = 0;
    while (lines < most && getline(&line, &capacity, file) > 0)
        lines++;
    rewind(file);
    list->words = allocate_or_stop(lines, sizeof(word));
    while (list->count < lines && getline(&line, &capacity, file) > 0) {
        const size_t size = strcspn(line, "\r\n");
        if (size == 0 || size > MAX_WORD_SIZE)
            continue;
        list->words[list->count].size = (uint8_t)size;
        memcpy(list->words[list->count++].text, line, size);
    }
    free(line);
    fclose(file);
    qsort(list->words, list->count, sizeof(word), compare_words);
}

static void make_typos(word_list *list)
{
    list->typos = allocate_or_stop(list->count, sizeof(word));
    uint64_t random = 0;
    for (size_t i = 0; i < list->count; i++) {
        word typo = list->words[i];
        const size_t position = pt_random(&random) % typo.size;
        typo.text[position] = (char)('a' + pt_random(&random) % 26);
        if (!bsearch(&typo, list->words, list->count, sizeof typo, compare_words))
            list->typos[list->typo_count++] = typo;
    }
}

static void put_word(client *self)
{
    word_list *list = self->trial->data;
    const word *next = &list->words[list->next++];
    value_bytes value;
    engine.put(self->session, text_of(next), make_value(&value, id_of_word(next), 0));
}

static void get_word(client *self)
{
    word_list *list = self->trial->data;
    const word *next = &list->words[list->next++ % list->count];
    petal_slice value;
    expect(engine.get(self->session, text_of(next), &value), "a stored word is absent");
    expect(is_value(value, id_of_word(next), 0), "a word has the wrong value");
}

static void get_typo(client *self)
{
    word_list *list = self->trial->data;
    petal_slice value;
    expect(!engine.get(self->session, text_of(&list->typos[list->next++ % list->typo_count]), &value),
           "a typo is present");
}

static void read_words_back(trial *self)
{
    const word_list *list = self->data;
    report_pass(self, "words_absent", get_typo, list->count / 4);
    report_pass(self, "words_present", get_word, list->count / 8);
}

void run_words(trial *self)
{
    word_list list = {0};
    read_words(&list, self->plan.word_list, self->plan.keys);
    make_typos(&list);
    if (list.typo_count == 0)
        die("%s has too few words", self->plan.word_list);
    shuffle(list.words, list.count, 1);
    shuffle(list.typos, list.typo_count, 2);
    self->data = &list;

    self->settings.memtable_size = WORDS_MEMTABLE_SIZE;
    self->settings.most_bytes = list.count * (MAX_WORD_SIZE + VALUE_SIZE);
    trial_open(self);
    report(self, "words_put", repeat(self, put_word, list.count, NULL));
    shuffle(list.words, list.count, 3);
    trial_close(self);
    sync_file_system(self->path);
    trial_read_frozen(self, read_words_back);

    self->data = NULL;
    free(list.words);
    free(list.typos);
}
