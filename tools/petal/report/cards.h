/* The report's pictures. Each function adds one card to the page. */
#ifndef COMMAND_REPORT_CARDS_H
#define COMMAND_REPORT_CARDS_H

#include "measure/filter_study.h"
#include "report/html.h"

/* The rate of false positives against bits per key. */
void add_chart_card(buffer *page, const measurement *measured, const filter_study *study);

/* Two cards on one axis of keys: the tree, and lookups through it. The data of `key` may be NULL; if not, its
 * lookup comes first. */
petal_status add_tree_cards(buffer *page, const measurement *measured, petal_slice key, petal_error *error);

/* The bytes of the largest table, and the start of its filter. */
petal_status add_bytes_card(buffer *page, const measurement *measured, petal_error *error);

#endif
