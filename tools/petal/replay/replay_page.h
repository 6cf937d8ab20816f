/* An experiment as one page of HTML, in the style of `petal report`. It shows no key of the trace. */
#ifndef COMMAND_REPLAY_REPLAY_PAGE_H
#define COMMAND_REPLAY_REPLAY_PAGE_H

#include "replay/experiment.h"

/* `title` is the user's text. */
void replay_page(const experiment *result, const char *title, buffer *page);

#endif
