#include "parser/timeline/catalog.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "parser/timeline/fibers.h"
#include "parser/timeline/unrecorded.h"

#define MAX_WARNINGS 32
#define MAX_FACTS 1024

void catalog_init(struct catalog *catalog, struct error *error)
{
	catalog->facts = (struct trace_facts){ .start = INT64_MAX,
					       .end = NO_TIME,
					       .earliest = INT64_MAX,
					       .lossless_until = INT64_MAX };
	catalog->error = error;
	catalog->surveying = true;
	catalog->all_cpus_from = NO_TIME;
	threads_init(catalog);
}

static int compare_deaths(const void *a, const void *b)
{
	const struct death *left = a, *right = b;

	if (left->time != right->time)
		return left->time < right->time ? -1 : 1;
	return left->thread->index < right->thread->index ? -1 : 1;
}

void catalog_end_survey(struct catalog *catalog)
{
	struct trace_facts *facts = &catalog->facts;

	if (facts->events == 0)
		facts->start = NO_TIME;
	facts->earliest = MIN(facts->earliest, facts->start);
	facts->cpus = MAX(facts->cpus, (uint32_t)catalog->cpu_starts.count);
	facts->has_switches |= catalog_has_event(catalog, "sched_switch");
	facts->shows_exits |= catalog_shows_linux_exits(catalog);
	if (facts->lost_events)
		catalog_warn(catalog,
			     "%" PRIu64
			     " events were lost while recording; the gaps table says where",
			     facts->lost_events);
	else if (facts->gaps)
		catalog_warn(catalog, "events are missing; the gaps table says where");
	array_sort(&facts->deaths, compare_deaths);
	threads_end_survey(catalog);
	fibers_end_survey(catalog);
	unrecorded_end_survey(catalog);
	catalog->surveying = false;
}

void catalog_resume_survey(struct catalog *catalog)
{
	if (catalog->facts.events == 0)
		catalog->facts.start = catalog->facts.earliest = INT64_MAX;
	catalog->surveying = true;
}

void catalog_carry(struct catalog *to, const struct catalog *from)
{
	struct trace_facts *facts = &to->facts;

	facts->start = from->facts.start;
	facts->end = from->facts.end;
	facts->earliest = from->facts.earliest;
	facts->events = from->facts.events;
	facts->lost_events = from->facts.lost_events;
	facts->gaps = from->facts.gaps;
	facts->has_switches = from->facts.has_switches;
	facts->shows_exits = from->facts.shows_exits;
	threads_carry_named(to, from);
}

void catalog_finish(struct catalog *catalog)
{
	free(catalog->facts.kinds.items);
	free(catalog->facts.threads.items);
	free(catalog->expected_fibers.items);
	map_finish(&catalog->fibers);
	free(catalog->facts.warnings.items);
	free(catalog->facts.triggers.items);
	free(catalog->facts.stated.items);
	free(catalog->facts.deaths.items);
	free(catalog->facts.unrecorded.items);
	free(catalog->cpu_starts.items);
	free(catalog->late_starts.items);
	map_finish(&catalog->kinds);
	map_finish(&catalog->lives);
	map_finish(&catalog->findings);
	arena_finish(&catalog->arena);
	names_finish(&catalog->names);
}

int64_t catalog_monotonic_time(const struct catalog *catalog, uint64_t reading)
{
	if (!text_equals(name_text(catalog->facts.clock), TEXT("mono")) ||
	    catalog->clock_offset == NO_TIME || reading >= (uint64_t)TIME_LIMIT ||
	    (int64_t)reading + catalog->clock_offset >= TIME_LIMIT)
		return NO_TIME;
	return (int64_t)reading + catalog->clock_offset;
}

struct event_kind *catalog_kind(struct catalog *catalog, struct text system, struct text event)
{
	struct event_kind *kind, **slot;
	const struct name *name;
	char full[512];

	snprintf(full, sizeof(full), "%.*s%s%.*s", TEXT_ARGS(system), system.length ? ":" : "",
		 TEXT_ARGS(event));
	name = catalog_name(catalog, text_of(full));
	kind = map_get(&catalog->kinds, name->index, 0);
	if (kind)
		return kind;

	kind = arena_allocate(&catalog->arena, sizeof(*kind), catalog->error);
	slot = kind ? array_push(&catalog->facts.kinds, catalog->error) : NULL;
	if (!slot)
		return &catalog->spare_kind;
	kind->name = name;
	map_put(&catalog->kinds, name->index, 0, kind, catalog->error);
	return *slot = kind;
}

bool catalog_has_event(const struct catalog *catalog, const char *event)
{
	for (size_t i = 0; i < catalog->facts.kinds.count; i++) {
		const struct event_kind *kind = catalog->facts.kinds.items[i];
		const char *colon = strchr(kind->name->data, ':');

		if (kind->count && strcmp(colon ? colon + 1 : kind->name->data, event) == 0)
			return true;
	}
	return false;
}

bool catalog_shows_linux_exits(const struct catalog *catalog)
{
	return catalog_has_event(catalog, "sched_switch") ||
	       catalog_has_event(catalog, "sched_process_exit");
}

static bool same_process(const struct thread *a, const struct thread *b)
{
	return a == b || (a && b && a->leader && a->leader == b->leader);
}

void catalog_set_fact(struct catalog *catalog, const struct thread *thread, struct text key,
		      struct text value)
{
	struct trace_facts *facts = &catalog->facts;
	size_t i = 0;

	if (!catalog->surveying)
		return;
	while (i < facts->stated.count &&
	       !(same_process(facts->stated.items[i].thread, thread) &&
		 text_equals(name_text(facts->stated.items[i].key), key)))
		i++;
	if (thread && i >= MAX_FACTS)
		catalog_warn(
			catalog,
			"programs state more than %d facts; the rest are only in the events table",
			MAX_FACTS);
	else if (i < 2 * MAX_FACTS &&
		 (i < facts->stated.count || array_extend(&facts->stated, catalog->error)))
		facts->stated.items[i] = (struct fact){ catalog_name(catalog, key),
							catalog_name(catalog, value), thread };
}

void catalog_add_death(struct catalog *catalog, const struct death *death)
{
	struct death *slot =
		catalog->surveying ? array_push(&catalog->facts.deaths, catalog->error) : NULL;

	if (slot)
		*slot = *death;
}

void catalog_warn(struct catalog *catalog, const char *format, ...)
{
	const struct name *warning, **slot;
	char message[512];
	va_list args;

	/* What looks wrong after a failure is only its effect. */
	if (catalog->error->failed || catalog->facts.warnings.count >= MAX_WARNINGS)
		return;
	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);

	warning = catalog_name(catalog, text_of(message));
	for (size_t i = 0; i < catalog->facts.warnings.count; i++)
		if (catalog->facts.warnings.items[i] == warning)
			return;
	slot = array_push(&catalog->facts.warnings, catalog->error);
	if (slot)
		*slot = warning;
}
