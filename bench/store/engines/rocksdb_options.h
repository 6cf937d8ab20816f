/* Every setting that the benchmark gives RocksDB. It is tuned for point lookups. */
#ifndef BENCH_STORE_ROCKSDB_OPTIONS_H
#define BENCH_STORE_ROCKSDB_OPTIONS_H

#include "engines/engine.h"

#include <rocksdb/c.h>

/* The caller destroys them. */
rocksdb_options_t *tuned_options(const settings *wanted);

#endif
