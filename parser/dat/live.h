/*
 * Reads a recording into a sink while it is being made. There is no survey, so the facts are
 * empty, and threads have no name or process but what live_name_thread() gives them.
 */
#pragma once

#include "parser/timeline/timeline.h"

struct live;

/* Whether the sink wants the records of a kind that makes no other rows. Asked once for each. */
typedef bool live_wants(struct sink *sink, const struct event_kind *kind);

/* `front` is a .dat file without events. Borrows its arguments. Returns NULL on failure. */
struct live *live_open(struct text front, struct sink *sink, live_wants *wants,
		       struct error *error);
/* Hands nothing more to the sink. */
void live_close(struct live *live);

/* These two only copy. Each CPU's pages must come in order, and so must the markers. */
void live_add_page(struct live *live, uint32_t cpu, struct text bytes);
void live_add_marker(struct live *live, int64_t time, int32_t tid, struct text text);
/* Decodes what has been added up to `time`. */
void live_advance(struct live *live, int64_t time);

void live_name_thread(struct live *live, int32_t tid, int32_t pid, struct text name);
struct timeline *live_timeline(struct live *live);
