#include "replica/codes.h"

#include <nats/nats.h>
#include <string.h>

/* Version 3.4 of the client has no names for these. */
enum {
    MAX_BYTES_REQUIRED = 10113,
    OVER_MAX_STREAM_BYTES = 10122,
    DUPLICATE_IN_PROCESS = 10158,
    WRONG_LAST_SEQUENCE_IN_FLIGHT = 10164,
    TOO_MANY_REQUESTS = 10167,
    STREAM_OFFLINE_WITH_REASON = 10194
};

/* The first row that fits counts. */
static const struct {
    unsigned code;
    const char *words;
    pt_meaning meaning;
} codes[] = {
    {JSClusterIncompleteErr, "", {PT_RETRY, PETAL_TIMED_OUT}},
    {JSClusterNotActiveErr, "", {PT_RETRY, PETAL_TIMED_OUT}},
    {JSClusterNotAssignedErr, "", {PT_RETRY, PETAL_TIMED_OUT}},
    {JSClusterNotAvailErr, "", {PT_RETRY, PETAL_TIMED_OUT}},
    {JSClusterNotLeaderErr, "", {PT_RETRY, PETAL_TIMED_OUT}},
    {JSStreamOfflineErr, "", {PT_RETRY, PETAL_TIMED_OUT}},
    {STREAM_OFFLINE_WITH_REASON, "", {PT_RETRY, PETAL_TIMED_OUT}},
    {JSConsumerOfflineErr, "", {PT_RETRY, PETAL_TIMED_OUT}},
    {JSConsumerCreateErr, "", {PT_RETRY, PETAL_TIMED_OUT}},
    {JSMaximumConsumersLimitErr, "", {PT_RETRY, PETAL_TIMED_OUT}},
    {TOO_MANY_REQUESTS, "", {PT_RETRY, PETAL_TIMED_OUT}},

    {JSClusterNoPeersErr, "insufficient storage", {PT_REFUSED, PETAL_NO_SPACE}},
    {JSClusterNoPeersErr, "peer offline", {PT_RETRY, PETAL_TIMED_OUT}},
    {JSClusterNoPeersErr, "miscellaneous", {PT_RETRY, PETAL_TIMED_OUT}},
    {JSClusterNoPeersErr, "", {PT_REFUSED, PETAL_INVALID}},

    {JSStreamNotFoundErr, "", {PT_REFUSED, PETAL_NOT_FOUND}},
    {JSNoMessageFoundErr, "", {PT_REFUSED, PETAL_NOT_FOUND}},
    {JSStreamNameExistErr, "", {PT_REFUSED, PETAL_EXISTS}},
    {JSStreamWrongLastSequenceErr, "", {PT_REFUSED, PETAL_CONFLICT}},
    {WRONG_LAST_SEQUENCE_IN_FLIGHT, "", {PT_REFUSED, PETAL_CONFLICT}},
    {JSStreamReplicasNotSupportedErr, "", {PT_REFUSED, PETAL_UNSUPPORTED}},
    {MAX_BYTES_REQUIRED, "", {PT_REFUSED, PETAL_INVALID}},
    {JSStreamMessageExceedsMaximumErr, "", {PT_REFUSED, PETAL_INVALID}},
    {JSStreamSealedErr, "", {PT_REFUSED, PETAL_INVALID}},
    {JSAccountResourcesExceededErr, "", {PT_REFUSED, PETAL_NO_SPACE}},
    {JSStorageResourcesExceededErr, "", {PT_REFUSED, PETAL_NO_SPACE}},
    {OVER_MAX_STREAM_BYTES, "", {PT_REFUSED, PETAL_NO_SPACE}},
    {JSStreamStoreFailedErr, "maximum", {PT_REFUSED, PETAL_NO_SPACE}}, /* Bytes or messages. */

    /* The leader may say these of a message that its peers have stored. */
    {JSInsufficientResourcesErr, "", {PT_UNKNOWN, PETAL_NO_SPACE}},
    {JSStreamSequenceNotMatchErr, "", {PT_UNKNOWN, PETAL_TIMED_OUT}},
    {DUPLICATE_IN_PROCESS, "", {PT_UNKNOWN, PETAL_TIMED_OUT}},
    /* No code: NATS 2.10's duplicate in process, or a failed proposal. */
    {0, "", {PT_UNKNOWN, PETAL_TIMED_OUT}},
};

pt_meaning pt_meaning_of(unsigned code, const char *description)
{
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++)
        if (codes[i].code == code && strstr(description, codes[i].words))
            return codes[i].meaning;
    return (pt_meaning){PT_UNKNOWN, PETAL_IO};
}
