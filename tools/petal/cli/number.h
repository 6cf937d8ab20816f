/* Numbers as people type them. Digits may be grouped (1_000_000, 1,000,000) or scientific (1e6), and a unit
 * may be in any case. A failure quotes the text and shows a form that works; the caller adds whose it was. */
#ifndef COMMAND_CLI_NUMBER_H
#define COMMAND_CLI_NUMBER_H

#include "cli/buffer.h"

/* A whole number: 250, 10k, 1.5M, 2G (powers of 1,000), 64Ki (of 1,024). */
petal_status parse_count(const char *text, uint64_t *count, petal_error *error);

/* Bytes: 4096, 64m and 64MiB (powers of 1,024), 64MB (of 1,000). */
petal_status parse_size(const char *text, uint64_t *bytes, petal_error *error);

/* A finite number that is not negative: 9.6. */
petal_status parse_number(const char *text, double *number, petal_error *error);

/* A share above 0 and below 1: 1%, 0.01, 1e-6, 1/1000, "1 in 1M". */
petal_status parse_rate(const char *text, double *rate, petal_error *error);

/* 90 (seconds), 250ms, 10m, 1.5h, 1h30m, 2d, 1w, "3 days". A part of a millisecond is rounded up. */
petal_status parse_duration(const char *text, uint64_t *milliseconds, petal_error *error);

/* A Unix time in seconds, or 2030-01-31, or 2030-01-31T12:00[:00][Z|+01:00]. With no zone it is UTC. */
petal_status parse_time(const char *text, uint64_t *unix_seconds, petal_error *error);

/* Turns `*text` into its bytes, which lie in `out`. `why` ends the message if it is not hex. */
petal_status parse_hex(petal_slice *text, buffer *out, const char *why, petal_error *error);

#endif
