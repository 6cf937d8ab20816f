#include "replica/message.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MAGIC "PTLR"
#define MAGIC_SIZE 4
#define VERSION 1
#define FLAG_SYNC 1
#define FLAG_CHAINED 2
#define HEADER_SIZE 40
#define WORD sizeof(uint64_t)

static void store_words(uint8_t *out, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count * WORD; i++)
        out[i] = (uint8_t)(words[i / WORD] >> (i % WORD * 8));
}

static uint64_t word_at(const void *bytes, size_t offset)
{
    uint64_t word = 0;
    for (size_t i = 0; i < WORD; i++)
        word |= (uint64_t)((const uint8_t *)bytes)[offset + i] << (i * 8);
    return word;
}

size_t pt_message_size(const pt_message *message)
{
    return HEADER_SIZE + message->body.size + WORD;
}

uint64_t pt_message_encode(const pt_message *message, uint8_t *bytes)
{
    const size_t checked_size = HEADER_SIZE + message->body.size;
    const uint8_t flags = (message->sync ? FLAG_SYNC : 0) | (message->is_chained ? FLAG_CHAINED : 0);
    const uint8_t start[WORD] = {'P', 'T', 'L', 'R', VERSION, (uint8_t)message->kind, flags};
    const uint64_t words[] = {message->log_id, message->sender, message->number,
                              message->is_chained ? message->predecessor : message->not_after};
    memcpy(bytes, start, WORD);
    store_words(bytes + WORD, words, 4);
    if (message->body.size)
        memcpy(bytes + HEADER_SIZE, message->body.data, message->body.size);
    const uint64_t checksum = XXH3_64bits(bytes, checked_size);
    store_words(bytes + checked_size, &checksum, 1);
    return checksum;
}

petal_status pt_message_decode(petal_slice bytes, uint64_t log_id, pt_message *message, petal_error *error)
{
    const uint8_t *data = bytes.data;
    if (bytes.size < MAGIC_SIZE || memcmp(data, MAGIC, MAGIC_SIZE) != 0)
        return pt_fail(error, PETAL_CORRUPT, "it is foreign: Petal did not write it");
    if (bytes.size < HEADER_SIZE + WORD ||
        XXH3_64bits(data, bytes.size - WORD) != word_at(data, bytes.size - WORD))
        return pt_fail(error, PETAL_CORRUPT, "it is damaged: bad checksum");
    const unsigned version = data[MAGIC_SIZE];
    const unsigned kind = data[MAGIC_SIZE + 1];
    const unsigned flags = data[MAGIC_SIZE + 2] | (unsigned)data[MAGIC_SIZE + 3] << 8;
    if (version != VERSION || kind < PT_MESSAGE_BATCH || kind > PT_MESSAGE_CHECKPOINT ||
        flags > (FLAG_SYNC | FLAG_CHAINED))
        return pt_fail(error, PETAL_UNSUPPORTED,
                       "version %u, kind %u, flags %u needs a later release than Petal " PETAL_VERSION,
                       version, kind, flags);
    const bool is_chained = flags & FLAG_CHAINED;
    *message = (pt_message){.kind = (pt_message_kind)kind,
                            .sync = flags & FLAG_SYNC,
                            .log_id = word_at(data, WORD),
                            .sender = word_at(data, 2 * WORD),
                            .number = word_at(data, 3 * WORD),
                            .not_after = is_chained ? 0 : word_at(data, 4 * WORD),
                            .body = {data + HEADER_SIZE, bytes.size - HEADER_SIZE - WORD},
                            .checksum = word_at(data, bytes.size - WORD),
                            .is_chained = is_chained,
                            .predecessor = is_chained ? word_at(data, 4 * WORD) : 0};
    if (message->log_id != log_id)
        return pt_fail(
            error, PETAL_CORRUPT,
            "it is foreign: it was written for another log, or this one was deleted and made again");
    return PETAL_OK;
}

void pt_checkpoint_encode(const pt_checkpoint *checkpoint, uint8_t body[PT_CHECKPOINT_SIZE])
{
    const uint64_t words[PT_CHECKPOINT_SIZE / WORD] = {checkpoint->id,
                                                       checkpoint->chunk_count,
                                                       checkpoint->bytes,
                                                       checkpoint->first_chunk,
                                                       checkpoint->last_chunk,
                                                       checkpoint->position.index,
                                                       checkpoint->position.time,
                                                       checkpoint->position.check};
    store_words(body, words, PT_CHECKPOINT_SIZE / WORD);
}

petal_status pt_checkpoint_decode(const pt_message *message, pt_checkpoint *checkpoint, petal_error *error)
{
    if ((message->kind != PT_MESSAGE_SEED && message->kind != PT_MESSAGE_CHECKPOINT) ||
        message->body.size != PT_CHECKPOINT_SIZE)
        return pt_fail(error, PETAL_CORRUPT, "it is not a checkpoint's record");
    uint64_t words[PT_CHECKPOINT_SIZE / WORD];
    for (size_t i = 0; i < PT_CHECKPOINT_SIZE / WORD; i++)
        words[i] = word_at(message->body.data, i * WORD);
    *checkpoint = (pt_checkpoint){words[0], words[1], words[2],
                                  words[3], words[4], {message->log_id, words[5], words[6], words[7]}};
    return PETAL_OK;
}

/* Filters hash with XXH3. If this did too, the keys of one log could crowd into a part of each filter. */
uint32_t petal_replica_shard(petal_slice key, uint32_t count)
{
    return count ? (uint32_t)(XXH64(key.data ? key.data : "", key.data ? key.size : 0, 0) % count) : 0;
}
