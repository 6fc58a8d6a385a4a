#include "parser/timeline/fibers.h"

/* No process has this number, so one map holds the fibers and who is known to run them. */
#define RUNNERS_KEY (UINT64_C(1) << 32)

/* Of a thread or a fiber. */
struct pairing {
	const struct thread *partner; /* the fiber that it runs, or the thread that runs it */
	const struct thread *last;    /* a thread's partner before that */
	int64_t since;		      /* it has had that partner, or none */
	int64_t away;		      /* until then */
};

struct fibers {
	ARRAY(struct pairing) pairings; /* by thread */
};

/* NULL on failure. */
static const struct thread *fiber_named(struct catalog *catalog, const struct thread *runner,
					const struct name *name)
{
	struct thread *fiber = map_get(&catalog->fibers, process_number(runner), name->index);

	if (!fiber && (fiber = thread_add_fiber(catalog, runner, name)))
		map_put(&catalog->fibers, process_number(runner), name->index, fiber,
			catalog->error);
	return fiber;
}

void fibers_expect(struct catalog *catalog, const struct thread *thread, const struct name *name)
{
	const uint64_t key = RUNNERS_KEY + thread->index;
	struct expected_fiber *expected;

	if (map_get(&catalog->fibers, key, name->index) ||
	    !(expected = array_push(&catalog->expected_fibers, catalog->error)))
		return;
	*expected = (struct expected_fiber){ thread, name };
	map_put(&catalog->fibers, key, name->index, catalog, catalog->error);
}

void fibers_end_survey(struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->expected_fibers.count; i++)
		fiber_named(catalog, catalog->expected_fibers.items[i].runner,
			    catalog->expected_fibers.items[i].name);
}

static struct pairing pairing_of(const struct fibers *fibers, const struct thread *thread)
{
	return thread->index < fibers->pairings.count ? fibers->pairings.items[thread->index]
						      : (struct pairing){ 0 };
}

const struct thread *fiber_running_on(const struct fibers *fibers, const struct thread *thread)
{
	return thread->fiber_name ? NULL : pairing_of(fibers, thread).partner;
}

const struct thread *fiber_last_on(const struct fibers *fibers, const struct thread *thread)
{
	return pairing_of(fibers, thread).last;
}

const struct thread *fiber_host(const struct fibers *fibers, const struct thread *fiber,
				int64_t *since)
{
	const struct pairing pairing = pairing_of(fibers, fiber);

	*since = pairing.since;
	return pairing.partner;
}

int64_t fibers_time_away(const struct fibers *fibers, const struct thread *owner, int64_t time)
{
	const struct pairing pairing = pairing_of(fibers, owner);
	const bool is_away = owner->fiber_name ? !pairing.partner : pairing.partner != NULL;

	return pairing.away + (is_away ? MAX(time - pairing.since, 0) : 0);
}

static void set_partner(struct timeline *timeline, const struct thread *thread,
			const struct thread *partner, int64_t time)
{
	const int64_t away = fibers_time_away(timeline->fibers, thread, time);
	struct pairing *pairing =
		array_at(&timeline->fibers->pairings, thread->index, timeline->error);

	if (pairing)
		*pairing = (struct pairing){ partner,
					     pairing->partner ? pairing->partner : pairing->last,
					     MAX(time, pairing->since), away };
}

static void end_run(struct timeline *timeline, const struct thread *thread, int64_t time)
{
	const struct pairing pairing = pairing_of(timeline->fibers, thread);
	const struct fiber_run run = { pairing.since, MAX(time, pairing.since), thread,
				       pairing.partner };

	if (!run.fiber)
		return;
	set_partner(timeline, thread, NULL, time);
	set_partner(timeline, run.fiber, NULL, time);
	if (timeline->sink->fiber_run && timeline_keeps(timeline, run.start, run.end, thread))
		timeline->sink->fiber_run(timeline->sink, &run);
}

const struct thread *fiber_of(struct timeline *timeline, const struct thread *thread,
			      const struct name *name)
{
	if (!timeline->fibers)
		timeline->fibers = allocate(1, sizeof(*timeline->fibers), timeline->error);
	return timeline->fibers ? fiber_named(timeline->catalog, thread, name) : NULL;
}

void fiber_switch(struct timeline *timeline, int64_t time, const struct thread *thread,
		  const struct name *name)
{
	const struct thread *fiber = name ? fiber_of(timeline, thread, name) : NULL;

	if (!timeline->fibers)
		return;
	end_run(timeline, thread, time);
	if (!fiber)
		return;
	/* The thread that it comes from may tell of its next fiber only later. */
	if (pairing_of(timeline->fibers, fiber).partner)
		end_run(timeline, pairing_of(timeline->fibers, fiber).partner, time);
	set_partner(timeline, thread, fiber, time);
	set_partner(timeline, fiber, thread, time);
}

static void put_pairing(struct timeline *timeline, const struct thread *thread,
			struct pairing pairing)
{
	struct pairing *slot =
		array_at(&timeline->fibers->pairings, thread->index, timeline->error);

	if (slot)
		*slot = pairing;
}

const struct thread *fiber_carry(struct timeline *to, const struct timeline *from,
				 const struct thread *fiber, const struct thread *thread)
{
	const struct pairing old = pairing_of(from->fibers, fiber);
	const struct thread *carried =
		fiber_of(to, thread, catalog_carry_name(to->catalog, fiber->fiber_name));

	if (carried && !pairing_of(to->fibers, carried).partner)
		put_pairing(to, carried, (struct pairing){ .since = old.since, .away = old.away });
	return carried;
}

void fibers_carry_runs(struct timeline *to, const struct timeline *from)
{
	for (size_t i = 0; from->fibers && i < from->fibers->pairings.count; i++) {
		const struct thread *thread = from->catalog->facts.threads.items[i];
		struct pairing pairing = from->fibers->pairings.items[i];

		if (thread->fiber_name || thread_has_ended(thread) ||
		    !(pairing.partner || pairing.last))
			continue;
		thread = thread_carry(to->catalog, thread);
		if (pairing.last)
			pairing.last = fiber_carry(to, from, pairing.last, thread);
		if (pairing.partner)
			pairing.partner = fiber_carry(to, from, pairing.partner, thread);
		if (to->error->failed)
			return;
		put_pairing(to, thread, pairing);
		if (pairing.partner)
			to->fibers->pairings.items[pairing.partner->index].partner = thread;
	}
}

void fibers_finish(struct timeline *timeline)
{
	const struct trace_facts *facts = &timeline->catalog->facts;

	for (size_t i = 0; i < timeline->fibers->pairings.count; i++)
		if (!facts->threads.items[i]->fiber_name)
			end_run(timeline, facts->threads.items[i], facts->end);
	free(timeline->fibers->pairings.items);
	free(timeline->fibers);
	timeline->fibers = NULL;
}
