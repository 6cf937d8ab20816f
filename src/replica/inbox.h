/* Where the answers to a series of numbered requests arrive: that to request N has the subject INBOX.N. The
 * client never drops one, so whoever asks must limit how much can come. */
#ifndef PT_REPLICA_INBOX_H
#define PT_REPLICA_INBOX_H

#include "replica/connection.h"

/* A zeroed one is closed. */
typedef struct pt_inbox {
    natsConnection *nats;
    natsInbox *name;
    natsSubscription *subscription;
} pt_inbox;

/* Close it even after a failure. */
PT_MUST_USE petal_status pt_inbox_open(pt_inbox *inbox, const pt_connection *connection, petal_error *error);
void pt_inbox_close(pt_inbox *inbox);

void pt_inbox_subject(const pt_inbox *inbox, uint64_t number, char subject[PT_SUBJECT_SIZE]);
uint64_t pt_inbox_number_of(const natsMsg *answer);

#endif
