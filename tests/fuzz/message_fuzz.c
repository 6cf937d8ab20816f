/* The messages of a replicated log, and the checkpoint's record inside one. */
#include "replica/message.h"

/* The replicas' library has its own forms of the core's macros. */
#undef TRY
#undef PT_ASSERT

#include "fuzz/fuzz.h"

#include "base/hash.h"

#define LOG_ID 7
#define CHECKSUM_SIZE 8

/* Every field comes back, so no two messages decode alike. */
static void expect_round_trip(const pt_message *message, petal_slice bytes)
{
    EXPECT(pt_message_size(message) == bytes.size);
    uint8_t *again = malloc(bytes.size);
    EXPECT(again && pt_message_encode(message, again) == message->checksum);
    EXPECT(memcmp(again, bytes.data, bytes.size) == 0);
    free(again);

    petal_error error;
    pt_checkpoint checkpoint;
    uint8_t record[PT_CHECKPOINT_SIZE];
    if (pt_checkpoint_decode(message, &checkpoint, &error) != PETAL_OK)
        return;
    pt_checkpoint_encode(&checkpoint, record);
    EXPECT(pt_slice_equal(pt_slice(record, sizeof record), message->body));
}

static bool decode(petal_slice bytes)
{
    petal_error error = {0};
    pt_message message;
    const petal_status status = pt_message_decode(bytes, LOG_ID, &message, &error);
    EXPECT(status == PETAL_OK ||
           (error.message[0] && (status == PETAL_CORRUPT || status == PETAL_UNSUPPORTED)));
    if (status == PETAL_OK)
        expect_round_trip(&message, bytes);
    return status == PETAL_OK;
}

bool fuzz_one(petal_slice input)
{
    (void)decode(input);
    pt_buffer bytes = {0};
    pt_buffer_append(&bytes, input);
    pt_buffer_append_u64(&bytes, pt_hash(input));
    EXPECT(!bytes.failed);
    const bool is_accepted = decode(pt_buffer_slice(&bytes));
    pt_buffer_deinit(&bytes);
    return is_accepted;
}

void fuzz_sample(uint64_t *random, pt_buffer *out)
{
    uint8_t body[PT_CHECKPOINT_SIZE];
    uint8_t bytes[PT_CHECKPOINT_SIZE + PT_MESSAGE_OVERHEAD];
    for (size_t i = 0; i < sizeof body; i++)
        body[i] = (uint8_t)test_below(random, 256);
    pt_message message = {.log_id = LOG_ID, .body = {body, sizeof body}};
    message.kind = (pt_message_kind)(PT_MESSAGE_BATCH + test_below(random, 4));
    message.sync = test_below(random, 2);
    message.is_chained = test_below(random, 2);
    message.sender = pt_random(random);
    message.number = test_below(random, 1000);
    message.not_after = message.predecessor = pt_random(random);
    if (test_below(random, 2))
        message.body.size = test_below(random, sizeof body);
    pt_message_encode(&message, bytes);
    pt_buffer_append(out, pt_slice(bytes, pt_message_size(&message) - CHECKSUM_SIZE));
}
