/* Makes a release's golden store in a new folder. `tools/dev add-release` runs it. */
#include "history.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define SOON_SECONDS 2

static petal_error error;

static void check(petal_status status)
{
    if (status != PETAL_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static void write_keys(petal_db *db, const step *next, size_t era_index)
{
    const uint64_t expires_at = next->action == PUT_UNTIL_FAR_FUTURE ? FAR_FUTURE
                                : next->action == PUT_UNTIL_LONG_AGO ? LONG_AGO
                                : next->action == PUT_UNTIL_SOON     ? (uint64_t)time(NULL) + SOON_SECONDS
                                                                     : 0;
    petal_batch *batch = NULL;
    check(petal_batch_new(&batch, &error));
    for (unsigned number = next->first; number < next->end; number += next->stride) {
        text key_room, value_room;
        const petal_slice key = history_key(&key_room, number);
        const petal_slice value = history_value(&value_room, number, era_index);
        if (next->action == DELETE)
            check(petal_delete(db, NULL, key, &error));
        else if (next->action == PUT_BATCH)
            check(petal_batch_put(batch, NULL, key, value, &error));
        else
            check(petal_put(db, PETAL_WRITE(.expires_at = expires_at), key, value, &error));
    }
    check(petal_write(db, PETAL_WRITE(.sync = true), batch, &error));
    petal_batch_free(batch);
}

static void play(petal_db *db, const step *next, size_t era_index)
{
    text first_room, end_room;
    const petal_slice first = history_key(&first_room, next->first);
    if (next->action == COMPACT)
        check(petal_compact(db, &error));
    else if (next->action == DELETE_RANGE)
        check(petal_delete_range(db, NULL, first, history_key(&end_room, next->end), &error));
    else if (next->action == DELETE_PREFIX)
        check(petal_delete_prefix(db, NULL, (petal_slice){first.data, PREFIX_SIZE}, &error));
    else if (next->action == DELETE_FROM)
        check(petal_delete_from(db, NULL, first, &error));
    else
        write_keys(db, next, era_index);
}

int main(int argc, char **argv)
{
    if (argc != 2 || access(argv[1], F_OK) == 0) {
        fprintf(stderr, "usage: %s NEW_FOLDER\n", argv[0]);
        return EXIT_FAILURE;
    }
    petal_db *db = NULL;
    for (size_t i = 0; i < era_count; i++) {
        petal_options options = history[i].settings;
        options.struct_size = sizeof options;
        options.create = options.no_threads = true;
        check(petal_close(db, &error));
        check(petal_open(argv[1], &options, &db, &error));
        for (const step *next = history[i].steps; next->action != END; next++)
            play(db, next, i);
    }
    sleep(SOON_SECONDS + 1);
    _exit(EXIT_SUCCESS); /* As a crash would, with the last era in its log. */
}
