#include "store/destination.h"

#include "store/writer.h"

/* More than a command line holds, so that its keys are deleted together or not at all. */
#define BATCH_BYTES ((size_t)4 << 20)

static petal_status open_store(destination *to, bool create, petal_error *error)
{
    to->batch_bytes = BATCH_BYTES;
    return writer_open(to->args, (writer_mode){.create = create}, &to->db, error);
}

static petal_status write_to_store(destination *to, const petal_write_options *options,
                                   const petal_batch *batch, petal_error *error)
{
    return petal_write(to->db, options, batch, error);
}

static petal_status close_store(destination *to, petal_status status, petal_error *error)
{
    return writer_close(to->args, to->db, status, error);
}

destination destination_store(const arguments *args)
{
    return (destination){.open = open_store, .write = write_to_store, .close = close_store, .args = args};
}
