#include "replica/inbox.h"

#include <string.h>

#define FLUSH_MS 2000

petal_status pt_inbox_open(pt_inbox *inbox, const pt_connection *connection, petal_error *error)
{
    *inbox = (pt_inbox){.nats = connection->nats};
    if (natsInbox_Create(&inbox->name) != NATS_OK)
        return pt_fail_no_memory(error);
    char subjects[PT_SUBJECT_SIZE];
    (void)snprintf(subjects, sizeof subjects, "%s.*", inbox->name);
    natsStatus result = natsConnection_SubscribeSync(&inbox->subscription, connection->nats, subjects);
    if (result == NATS_OK)
        result = natsSubscription_SetPendingLimits(inbox->subscription, -1, -1);
    return pt_connection_outcome(connection, result, 0, NULL, error);
}

/* Version 3.4 of the client crashes if a subscription is freed while its reading thread is delivering to it.
 * That thread also reads the answer to a flush, so after one it has moved on. */
void pt_inbox_close(pt_inbox *inbox)
{
    if (inbox->subscription) {
        natsSubscription_Unsubscribe(inbox->subscription);
        if (natsConnection_Status(inbox->nats) == NATS_CONN_STATUS_CONNECTED)
            natsConnection_FlushTimeout(inbox->nats, FLUSH_MS);
    }
    natsSubscription_Destroy(inbox->subscription);
    natsInbox_Destroy(inbox->name);
    *inbox = (pt_inbox){0};
}

void pt_inbox_subject(const pt_inbox *inbox, uint64_t number, char subject[PT_SUBJECT_SIZE])
{
    (void)snprintf(subject, PT_SUBJECT_SIZE, "%s.%" PRIu64, inbox->name, number);
}

uint64_t pt_inbox_number_of(const natsMsg *answer)
{
    const char *dot = strrchr(natsMsg_GetSubject(answer), '.');
    return dot ? strtoull(dot + 1, NULL, 10) : UINT64_MAX;
}
