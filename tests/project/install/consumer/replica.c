/* Uses libpetal-replica and the core together, in ways that need no server. */
#include <petal/replica.h>

#include <stdio.h>

int main(void)
{
    const uint64_t hash_of_nothing = 0xEF46DB3751D8E999U; /* From xxHash's own test vectors. */
    if (petal_replica_shard(petal_str(""), 1000) != hash_of_nothing % 1000)
        return 1;
    petal_log *log = NULL;
    petal_error error;
    const petal_status status = petal_log_open("this is no URL", NULL, &log, &error);
    printf("%s\n", petal_status_name(status));
    return status != PETAL_INVALID;
}
