/* The verb that draws a store and its measurement as a web page. */
#ifndef COMMAND_REPORT_REPORT_VERBS_H
#define COMMAND_REPORT_REPORT_VERBS_H

#include "cli/verb.h"

extern const verb report_verb;

#endif
