/*
 * Takes out of drained pages what a recording should not tell: kernel addresses, the paths of other
 * programs, and stale bytes. Events that the user asked for stay whole. Scrubbing twice gives the
 * same pages, so a save can be repeated after a full disk or a kill.
 */
#pragma once

#include "common/buffer.h"
#include "common/cursor.h"
#include "format/layout.h"
#include "recorder/pages.h"

/* Borrows its arguments. NULL on failure. */
struct scrub *scrub_create(const struct layout *layout, struct error *error);
void scrub_destroy(struct scrub *scrub);

/* Every event of the kernel must be noted before the calls below. */
void scrub_note_event(struct scrub *scrub, struct cursor payload, uint64_t time);
/* Rewrites the kernel's streams in place. */
bool scrub_streams(struct scrub *scrub, const struct page_stream *streams);
/* For a stream, which cannot wait until events are noted. It keeps no path and no address. */
void scrub_page_alone(struct scrub *scrub, uint8_t *page);
/* The number that the scrubbed pages have for an address. */
uint64_t scrub_address(const struct scrub *scrub, uint64_t address);
/* Copies those lines of tracefs's printk_formats that whole events refer to. */
void scrub_printk_formats(const struct scrub *scrub, struct text formats, struct buffer *out);
