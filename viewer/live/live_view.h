/* Follows a stream from `record --stream`, and lets a server show, pause and save its latest time.
 */
#pragma once

#include <stdio.h>

#include "common/user.h"
#include "viewer/server/server.h"

struct live_options {
	const char *title;
	int64_t history;
	uint64_t most_bytes; /* of that time's pages */
	struct frame_options frames;
	const char *output; /* STEM.dat saves as STEM-001.dat, and so on */
	struct user owner;
};

struct live_view;

/*
 * Waits for the first slice. The stream's magic line has been read. Borrows its arguments. Returns
 * NULL on failure.
 */
struct live_view *live_view_open(FILE *stream, const struct live_options *options,
				 struct error *error);
/* For the server, which must be closed first. */
struct index *live_view_index(struct live_view *view);
struct server_control *live_view_control(struct live_view *view);
/* Returns at the stream's end, or on failure. What it has then can still be served. */
void live_view_follow(struct live_view *view);
/* Accepts NULL. */
void live_view_close(struct live_view *view);
