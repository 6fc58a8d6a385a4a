/*
 * Empties the rings in which programs' threads batch their markers, into one stream in time order.
 * A program can write anything to its ring at any time, so each value is read once and checked.
 */
#pragma once

#include <sys/types.h>

#include "common/text.h"
#include "format/layout.h"
#include "recorder/pages.h"
#include "recorder/programs/batch_clock.h"

struct batcher;

/* Borrows its arguments, and reports to `error` for as long as it lives. */
struct batcher *batcher_create(const struct layout *layout, struct page_sink *sink,
			       struct error *error);
void batcher_destroy(struct batcher *batcher);
/* Hands it each addition to the table of sites, ahead of the pages that need it. */
void batcher_keep_sites(struct batcher *batcher, void (*keep)(void *context, struct text sites),
			void *context);
/* While the sink can take no more, markers are drained but only counted as lost. */
void batcher_set_discarding(struct batcher *batcher, bool is_discarding);
/* The table that all pages so far need, for PART_SITES. It only grows, to a few megabytes. */
struct text batcher_sites(const struct batcher *batcher);
bool batcher_has_rings(const struct batcher *batcher);
/* Hands over the page that is partly filled. */
void batcher_flush(struct batcher *batcher);

/* For the attach server. */

/* What programs are granted: TRACEMARK_MODE_CLOCK or TRACEMARK_MODE_COUNTER. */
uint32_t batcher_mode(const struct batcher *batcher);
/* `fd` stays the caller's. If it is no ring, its thread has lost a marker. */
void batcher_add_ring(struct batcher *batcher, pid_t pid, uint32_t own_tid, int fd);
/* For markers that the process dropped since the last drain, outside any ring. */
void batcher_add_loss(struct batcher *batcher, pid_t pid, uint64_t markers);
/* Whether a thread would soon want its ring drained. */
bool batcher_is_filling(const struct batcher *batcher);
/* Adds lines of marker text that the process wrote before it attached. */
void batcher_add_earlier(struct batcher *batcher, pid_t pid, struct text lines);
struct moment batcher_now(const struct batcher *batcher);
/* Takes the markers up to `now`. Every ring that was sent by then must have been added. */
void batcher_drain(struct batcher *batcher, struct moment now);
/* Tells all threads to let go, and takes what they have written. */
void batcher_stop(struct batcher *batcher);
