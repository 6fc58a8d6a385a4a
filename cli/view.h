/* What the two halves of `view` share: view.c shows a file, and view_live.c a recording in
 * progress. */
#pragma once

#include "cli/reading.h"
#include "viewer/live/live_view.h"

struct serving {
	struct server_options server;
	bool skips_browser;
	struct live_options live;
};

/* They fill a struct serving. */
extern const struct option_row serving_options[];

void serving_init(struct serving *serving);
void serving_open_browser(const struct server *server);
void serving_announce(const struct server *server);

/* `view --live`, with all of its arguments. Returns the exit status. */
int view_live(int argc, char **argv);
/*
 * Whether standard input is a stream, whose magic line it then consumes. Anything else can still be
 * read from its start.
 */
bool input_is_stream(struct error *error);
/* Serves that stream. Returns the exit status. */
int view_stream(const struct serving *serving, struct server *server);
