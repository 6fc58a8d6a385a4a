#include "analysis/compare/cpu_waits.h"

#include "analysis/distribution.h"

#define SORT_MEMORY (8 * 1024 * 1024)

struct span {
	struct net_zone zone; /* of a wait, the subject is 0 */
	uint64_t thread;
};

struct open_zone {
	struct net_zone zone;
	int64_t waited_before;
};

struct waiting_thread {
	ARRAY(struct open_zone) open;
	int64_t waited;
};

void cpu_waits_init(struct cpu_waits *waits, net_zone_visit *visit, void *context,
		    struct error *error)
{
	*waits = (struct cpu_waits){ .visit = visit, .context = context, .error = error };
	sorter_init(&waits->sorter, SORT_MEMORY, error);
}

void cpu_waits_add_zone(struct cpu_waits *waits, const struct zone *zone, uint32_t subject)
{
	const struct span span = { { zone->end, zone->end - zone->start, zone->self, subject, false,
				     zone->is_recursive },
				   zone->thread->index };

	sorter_add(&waits->sorter, zone->start, zone->depth, &span, sizeof(span));
}

void cpu_waits_add_stretch(struct cpu_waits *waits, const struct stretch *stretch)
{
	const struct span span = { { .end = stretch->end, .length = stretch->end - stretch->start },
				   stretch->thread->index };

	if (stretch->state == STATE_RUNNABLE && stretch->flaw == FLAW_NONE)
		sorter_add(&waits->sorter, stretch->start, UINT64_MAX, &span, sizeof(span));
}

static void close_zones(struct cpu_waits *waits, struct waiting_thread *thread, int64_t until)
{
	while (thread->open.count && thread->open.items[thread->open.count - 1].zone.end <= until) {
		struct open_zone *last = &thread->open.items[--thread->open.count];

		last->zone.length =
			MAX(last->zone.length - (thread->waited - last->waited_before), 0);
		last->zone.has_waited = thread->waited > last->waited_before;
		waits->visit(waits->context, &last->zone);
	}
}

static void take_span(void *context, const void *record, size_t size)
{
	const struct span *span = record;
	struct cpu_waits *waits = context;
	struct waiting_thread *thread = array_at(&waits->threads, span->thread, waits->error);

	(void)size;
	if (!thread)
		return;
	close_zones(waits, thread, span->zone.end - span->zone.length);
	if (span->zone.subject) {
		if (array_extend(&thread->open, waits->error))
			thread->open.items[thread->open.count - 1] =
				(struct open_zone){ span->zone, thread->waited };
		return;
	}
	thread->waited = saturating_add(thread->waited, span->zone.length);
	if (thread->open.count) {
		struct net_zone *innermost = &thread->open.items[thread->open.count - 1].zone;

		innermost->self = MAX(innermost->self - span->zone.length, 0);
	}
}

void cpu_waits_drain(struct cpu_waits *waits)
{
	sorter_drain(&waits->sorter, take_span, waits);
	for (size_t i = 0; i < waits->threads.count; i++)
		close_zones(waits, &waits->threads.items[i], INT64_MAX);
}

int64_t cpu_waits_of(const struct cpu_waits *waits, const struct thread *thread)
{
	return thread && thread->index < waits->threads.count
		       ? waits->threads.items[thread->index].waited
		       : 0;
}

void cpu_waits_finish(struct cpu_waits *waits)
{
	for (size_t i = 0; i < waits->threads.count; i++)
		free(waits->threads.items[i].open.items);
	free(waits->threads.items);
	sorter_finish(&waits->sorter);
}
