/* The two formats that have no header, and fixed columns:
 *
 *   Twitter   time,key,key size,value size,client,operation,TTL
 *   RocksDB   key in hex, type, column family, value size and time, with spaces between them */
#ifndef COMMAND_REPLAY_LINE_FORMATS_H
#define COMMAND_REPLAY_LINE_FORMATS_H

#include "replay/trace_row.h"

/* Each fills a zeroed row from a line that is not blank. PETAL_INVALID gives only the cause. */
petal_status twitter_split(petal_slice line, trace_row *row, petal_error *error);
/* The row's key lies in `key`. */
petal_status rocksdb_split(petal_slice line, buffer *key, trace_row *row, petal_error *error);

/* Whether a line has the format's shape, with numbers where it has them. Its operation may be unknown. */
bool looks_like_twitter(petal_slice line);
bool looks_like_rocksdb(petal_slice line);

#endif
