/* Moves pages from an instance's ring buffers to a sink, without copying them on the way. */
#pragma once

#include "format/layout.h"
#include "recorder/kernel/instance.h"
#include "recorder/loop.h"
#include "recorder/pages.h"

struct drain;

/* The loop then drains each CPU whose buffer is filling. Borrows all its arguments. */
struct drain *drain_create(struct instance *instance, const struct layout *layout,
			   struct page_sink *sink, struct loop *loop, struct error *error);
void drain_destroy(struct drain *drain);

/* While paused, only the last two calls below take pages, and the kernel counts what it loses. */
void drain_set_paused(struct drain *drain, bool is_paused);
/* Takes full pages from every CPU. Call it on a timer: a quiet CPU wakes nobody. */
bool drain_full_pages(struct drain *drain, struct error *error);
/* Takes all that was written before the call, while tracing goes on. */
bool drain_to_now(struct drain *drain, struct error *error);
/* Takes all that is left, partly filled pages too. Turn tracing off first. */
bool drain_to_end(struct drain *drain, struct error *error);
