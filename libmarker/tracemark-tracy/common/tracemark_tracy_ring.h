/*
 * tracemark_tracy_ring.h: a short way into the thread's ring, for a zone that it has had before.
 * SPDX-License-Identifier: MIT
 *
 * Programs that were marked for Tracy count on a zone costing little more than two reads of the
 * CPU's counter. These two calls do what tracemark_begin() and tracemark_end_scope() do, and leave
 * all but the usual case to them.
 */
#ifndef TRACEMARK_TRACY_RING_H
#define TRACEMARK_TRACY_RING_H

#include "../../tracemark.h"

#ifdef _WIN32
#define tracemark_tracy_open(...) tracemark_begin(TRACEMARK_SCOPED, __VA_ARGS__)
#define tracemark_tracy_close tracemark_end_scope
#else
/* Returns whether it could add the entry. */
TRACEMARK_INLINE int tracemark_tracy_append(const struct tracemark_thread *thread, uint64_t site,
					    uint64_t hash, uint32_t depth)
{
	struct tracemark_slot *slot = thread->slot;
	struct tracemark_ring *ring;
	int is_usual;

	if (TRACEMARK_RARELY(!slot || slot->is_busy))
		return 0;
	__atomic_store_n(&slot->is_busy, 1, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	ring = TRACEMARK_LOAD(slot->ring);
	is_usual = TRACEMARK_SERVES(ring, TRACEMARK_LOAD(tracemark_self.epoch)) && !ring->is_due &&
		   ring->sites[site] == hash &&
		   TRACEMARK_LOAD(tracemark_self.mode) == TRACEMARK_MODE_COUNTER;
	if (!TRACEMARK_RARELY(!is_usual)) {
		const uint32_t head = ring->head + TRACEMARK_ENTRY_SIZE;
		uint64_t *entry = &ring->words[ring->head % TRACEMARK_RING_SIZE / 8];

		__builtin_prefetch(entry + 128); /* the recorder's CPU has had that line last */
		entry[0] = TRACEMARK_TICKS() << TRACEMARK_TIME_SHIFT | site;
		entry[1] = tracemark_nested_id(depth);
		if (TRACEMARK_RARELY(head % TRACEMARK_STRIDE < TRACEMARK_ENTRY_SIZE))
			ring->is_due = 1;
		TRACEMARK_STORE(ring->head, head);
	}
	TRACEMARK_STORE(slot->is_busy, 0);
	return is_usual;
}

TRACEMARK_CALL uint64_t tracemark_tracy_open(const char *file, int line, const char *name,
					     uint32_t style)
{
	const struct tracemark_marker zone = {
		TRACEMARK_TAG_NESTED_ZONE, name, 0, file, line, style, "", ""
	};
	struct tracemark_thread *thread = &tracemark_local;
	const uint32_t depth = thread->depth;

	if (style & TRACEMARK_LITERAL) {
		const uint64_t hash = tracemark_hash(&zone);

		if (tracemark_tracy_append(thread, TRACEMARK_SITE_OF(hash), hash, depth)) {
			thread->depth = depth + 1;
			return TRACEMARK_SCOPE_OF(thread, depth);
		}
	}
	return tracemark_begin(TRACEMARK_SCOPED, file, line, name, style);
}

TRACEMARK_CALL void tracemark_tracy_close(uint64_t scope)
{
	struct tracemark_thread *thread = &tracemark_local;
	const uint32_t depth = (uint16_t)scope;

	/* Ends have the site 0, whose hash is 1. */
	if (scope == TRACEMARK_SCOPE_OF(thread, depth) &&
	    tracemark_tracy_append(thread, 0, 1, depth))
		thread->depth = depth;
	else
		tracemark_end_scope(scope);
}
#endif
#endif /* TRACEMARK_TRACY_RING_H */
