#include "analysis/compare/measures.h"

#include <stdio.h>

#include "analysis/compare/batch_means.h"
#include "analysis/compare/cpu_waits.h"
#include "analysis/totals/statistics.h"
#include "common/sorter.h"

#define SORT_MEMORY (16 * 1024 * 1024)

#define FRAMES KIND_BIT(SUBJECT_FRAMES)
#define ZONES KIND_BIT(SUBJECT_ZONE)
#define QUEUES KIND_BIT(SUBJECT_GPU)

const struct figure_facts figure_facts[FIGURES] = {
	[FIGURE_MEAN] = { "mean", UNIT_TIME, ALL_KINDS, 0.08 },
	[FIGURE_MEDIAN] = { "median", UNIT_TIME, ALL_KINDS, 0.08 },
	[FIGURE_P90] = { "p90", UNIT_TIME, ALL_KINDS, 0.15 },
	[FIGURE_P95] = { "p95", UNIT_TIME, ALL_KINDS, 0.15 },
	[FIGURE_P99] = { "p99", UNIT_TIME, ALL_KINDS, 0.15 },
	[FIGURE_MAX] = { "max", UNIT_TIME, ALL_KINDS, 0.25 },
	[FIGURE_TOTAL] = { "total", UNIT_TIME, ALL_KINDS, 0.08 },
	[FIGURE_COUNT] = { "count", UNIT_NUMBER, ALL_KINDS, 0.08 },
	[FIGURE_SELF] = { "self", UNIT_TIME, ZONES, 0.08 },
	[FIGURE_PER_FRAME] = { "per_frame", UNIT_TIME, ZONES | QUEUES, 0.08 },
	[FIGURE_BUSY] = { "busy", UNIT_SHARE, QUEUES, 0.08 },
	[FIGURE_FPS] = { "fps", UNIT_NUMBER, FRAMES, 0.08 },
	[FIGURE_LOW] = { "low", UNIT_NUMBER, FRAMES, 0.15 },
	[FIGURE_LATE] = { "late", UNIT_NUMBER, FRAMES, 0.25 },
	[FIGURE_LATE_SHARE] = { "late", UNIT_SHARE, FRAMES, 0.25 },
};

const enum figure paced_figures[PACED_FIGURES] = {
	[PACED_MEAN] = FIGURE_MEAN,
	[PACED_MEDIAN] = FIGURE_MEDIAN,
	[PACED_SELF] = FIGURE_SELF,
};

const char *subject_kind_name(enum subject_kind kind)
{
	static const char *const names[] = {
		[SUBJECT_FRAMES] = "frames",
		[SUBJECT_ZONE] = "zone",
		[SUBJECT_GPU] = "gpu",
	};

	return names[kind];
}

typedef ARRAY(struct subject *) subject_table;

struct sorted_value {
	struct subject *subject;
	struct observation observation;
};

/* Values are sorted by subject and time, so that only one subject's batches are in memory. */
struct run {
	struct sink sink;
	struct measures *measures;
	enum side side;
	struct error *error;
	struct sorter sorter;
	subject_table zones, queues, sets;     /* by the trace's own indexes */
	ARRAY(struct sorted_value) unfinished; /* zones */
	struct cpu_waits waits;
	const struct thread *frame_thread; /* of the main set, or NULL */
	struct batch_means batches;
	struct run_extent extent;
	const struct trace_facts *facts;
	struct run_request request;
	bool has_gaps;
};

static struct subject *find_subject(struct run *run, enum subject_kind kind, struct text text,
				    struct text device_name)
{
	struct measures *measures = run->measures;
	const struct name *name = names_intern(&measures->names, text, run->error);
	const struct name *device =
		device_name.length ? names_intern(&measures->names, device_name, run->error) : NULL;
	const uint64_t key = (device ? device->index + UINT64_C(1) : 0) * SUBJECT_KIND_COUNT + kind;
	struct subject *subject = map_get(&measures->subjects_by_name, name->index, key), **slot;

	if (subject)
		return subject;
	subject = arena_allocate(&measures->arena, sizeof(*subject), run->error);
	slot = subject ? array_push(&measures->subjects, run->error) : NULL;
	if (!slot)
		return NULL;
	*subject = (struct subject){ .kind = kind, .name = name, .device = device };
	map_put(&measures->subjects_by_name, name->index, key, subject, run->error);
	return *slot = subject;
}

static void observe(struct run *run, struct subject *subject, struct observation observation)
{
	const struct sorted_value value = { subject, observation };

	if (!subject)
		return;
	subject->pending++;
	sorter_add(&run->sorter, (int64_t)(uintptr_t)subject,
		   (uint64_t)observation.end + (uint64_t)TIME_LIMIT, &value, sizeof(value));
}

static void add_zone(struct sink *sink, const struct zone *zone)
{
	struct run *run = container_of(sink, struct run, sink);
	struct subject **slot = array_at(&run->zones, zone->name->index, run->error), *subject;
	const struct zone_length lengths = length_of_zone(zone);
	const struct observation observation = { zone->end, lengths.length, lengths.self, false,
						 zone->is_recursive };

	if (!slot || !(zone->complete || zone->is_unfinished))
		return;
	if (!*slot && (*slot = find_subject(run, SUBJECT_ZONE, name_text(zone->name), TEXT(""))))
		(*slot)->longest = 0;
	if (!(subject = *slot))
		return;
	if (zone->is_unfinished) {
		if (array_extend(&run->unfinished, run->error))
			run->unfinished.items[run->unfinished.count - 1] =
				(struct sorted_value){ subject, observation };
		return;
	}
	subject->longest = MAX(subject->longest, observation.length);
	subject->has_finished[run->side] = true;
	if (run->sink.stretch && !zone->overlaps)
		cpu_waits_add_zone(&run->waits, zone, subject);
	else
		observe(run, subject, observation);
}

/* As in the report, one counts once it has outlasted all complete zones of its name. */
static void add_unfinished_zones(struct run *run)
{
	for (size_t i = 0; i < run->unfinished.count; i++) {
		const struct sorted_value *value = &run->unfinished.items[i];

		if (value->observation.length > value->subject->longest) {
			value->subject->has_unfinished[run->side] = true;
			observe(run, value->subject, value->observation);
		}
	}
}

static void add_stretch(struct sink *sink, const struct stretch *stretch)
{
	cpu_waits_add_stretch(&container_of(sink, struct run, sink)->waits, stretch);
}

static void add_net_zone(void *context, const struct net_zone *zone)
{
	struct run *run = context;

	run->measures->has_discounted |= zone->has_waited;
	observe(run, zone->subject,
		(struct observation){ zone->end, zone->length, zone->self, false,
				      zone->is_recursive });
}

static void add_job(struct sink *sink, const struct job *job)
{
	struct run *run = container_of(sink, struct run, sink);
	struct subject **subject = array_at(&run->queues, job->queue->index, run->error);

	if (!subject || job->status == JOB_INCOMPLETE)
		return;
	if (!*subject)
		*subject = find_subject(run, SUBJECT_GPU, name_text(job->queue->name),
					name_text(job->queue->device));
	observe(run, *subject,
		(struct observation){ .end = job->end,
				      .length = job->end - job->start,
				      .own = recorded_time(run->facts, run->request.filter,
							   job->start, job->end) });
}

static void add_gap(struct sink *sink, const struct gap *gap)
{
	container_of(sink, struct run, sink)->has_gaps |=
		!gap_is_of_samples(gap) && strcmp(gap->reason, GAP_LATE_START) != 0;
}

static void add_frame(void *context, const struct frame *frame)
{
	struct run *run = context;
	const struct frame_span *span = &frame->span;
	struct subject *subject = run->sets.items[frame->summary->place];

	if (!subject || span->lacks_events)
		return;
	(span->is_unfinished ? subject->has_unfinished : subject->has_finished)[run->side] = true;
	observe(run, subject,
		(struct observation){
			.end = span->end, .length = span->end - span->start, .late = frame->late });
}

/*
 * Process ids change between runs, and so may a program's name. So the first set of a name goes by
 * that alone, and the others also by their process's name and by their place among its sets.
 */
static struct subject *subject_of_set(struct run *run, const struct frame_set *set,
				      struct map *repeats)
{
	const struct text process = name_text(set->thread ? process_name(set->thread) : NULL);
	struct subject *first = find_subject(run, SUBJECT_FRAMES, set->name, TEXT(""));
	const struct name *owner = names_intern(&run->measures->names, process, run->error);
	uint32_t *count;
	char label[128];

	if (!first)
		return NULL;
	if (!map_get(repeats, (uintptr_t)first, 0)) {
		map_put(repeats, (uintptr_t)first, 0, first, run->error);
		first->process = owner;
		return first;
	}
	count = map_get(repeats, (uintptr_t)first, (uintptr_t)owner);
	if (!count && !(count = arena_allocate(&run->measures->arena, sizeof(*count), run->error)))
		return NULL;
	map_put(repeats, (uintptr_t)first, (uintptr_t)owner, count, run->error);
	snprintf(label, sizeof(label), "%.*s #%u", (int)MIN(process.length, 100), process.data,
		 ++*count + (owner == first->process));
	first = find_subject(run, SUBJECT_FRAMES, set->name, text_of(label));
	if (first)
		first->process = owner;
	return first;
}

static void name_sets(struct run *run, const struct frames *frames)
{
	struct map repeats = { 0 };

	for (size_t i = 0; frames->summaries.count && i < run->measures->subjects.count; i++)
		run->measures->subjects.items[i]->is_main = false;
	for (size_t i = 0; i < frames->summaries.count && array_extend(&run->sets, run->error);
	     i++) {
		run->sets.items[i] = subject_of_set(run, frames->summaries.items[i].set, &repeats);
		if (run->sets.items[i])
			run->sets.items[i]->is_main = frames->summaries.items[i].is_main;
	}
	map_finish(&repeats);
}

static void add_frames(struct run *run, struct frames *frames)
{
	name_sets(run, frames);
	if (frames->summaries.count && frames_list(frames, add_frame, run)) {
		run->extent.frames = frames->summaries.items[0].count;
		run->frame_thread = frames->summaries.items[0].set->thread;
	}
}

void estimate_add(struct estimate *estimate, double value, double variance, uint32_t batches)
{
	const double deviation = value - estimate->mean;

	estimate->mean += deviation / ++estimate->runs;
	estimate->squares += deviation * (value - estimate->mean);
	estimate->variance += variance;
	estimate->batches = batches;
}

static void take_sorted(void *context, const void *record, size_t size)
{
	const struct sorted_value *value = record;
	struct subject *subject = value->subject;
	struct run *run = context;
	struct run_figure figure;

	(void)size;
	if (!batch_means_add(&run->batches, &value->observation, subject->pending, run->error))
		return;
	for (enum figure i = 0; i < FIGURES; i++)
		if (figure_facts[i].kinds & KIND_BIT(subject->kind) &&
		    batch_means_figure(&run->batches, i, &run->extent, &figure))
			estimate_add(&subject->estimates[run->side][i], figure.value,
				     figure.variance, run->batches.count);
	if (subject->kind == SUBJECT_ZONE && run->batches.count == MAX_BATCHES &&
	    array_extend(&subject->courses, run->error))
		subject->courses.items[subject->courses.count - 1] =
			batch_means_course(&run->batches, run->side);
	batch_means_clear(&run->batches);
	subject->pending = 0;
}

struct run *measures_open_run(struct measures *measures, enum side side,
			      const struct run_request *request, struct error *error)
{
	const struct trace_facts *facts = trace_facts(request->trace);
	struct run *run = allocate(1, sizeof(*run), error);

	if (!run)
		return NULL;
	*run = (struct run){
		.sink = { .zone = request->kinds & ZONES ? add_zone : NULL,
			  .stretch = request->discounts_cpu_waits ? add_stretch : NULL,
			  .job = request->kinds & QUEUES ? add_job : NULL,
			  .gap = facts->gaps ? add_gap : NULL,
			  .needs_nesting = true,
			  .ignores_wakers = true },
		.measures = measures,
		.side = side,
		.error = error,
		.extent.span = recorded_span(facts, request->filter),
		.facts = facts,
		.request = *request,
	};
	sorter_init(&run->sorter, SORT_MEMORY, error);
	cpu_waits_init(&run->waits, add_net_zone, run, error);
	if (run->sink.zone || run->sink.job || run->sink.gap)
		trace_subscribe(request->trace, &run->sink, request->filter);
	return run;
}

static void add_figures(struct run *run, struct frames *frames)
{
	struct side_facts *totals = &run->measures->sides[run->side];

	if (run->request.kinds & FRAMES)
		add_frames(run, frames);
	add_unfinished_zones(run);
	cpu_waits_drain(&run->waits);
	sorter_drain(&run->sorter, take_sorted, run);
	if (run->extent.frames && !run->error->failed)
		run->sets.items[0]->cpu_wait[run->side] +=
			(double)cpu_waits_of(&run->waits, run->frame_thread) /
			(double)run->extent.frames;

	totals->runs++;
	totals->frames += run->extent.frames;
	if (run->has_gaps && !totals->run_with_gaps)
		totals->run_with_gaps = names_intern(&run->measures->names,
						     text_of(run->request.label), run->error);
}

void measures_close_run(struct run *run, struct frames *frames)
{
	if (!run)
		return;
	if (!run->error->failed)
		add_figures(run, frames);
	batch_means_clear(&run->batches);
	sorter_finish(&run->sorter);
	cpu_waits_finish(&run->waits);
	free(run->unfinished.items);
	free(run->zones.items);
	free(run->queues.items);
	free(run->sets.items);
	free(run);
}

void measures_finish(struct measures *measures)
{
	for (size_t i = 0; i < measures->subjects.count; i++)
		free(measures->subjects.items[i]->courses.items);
	free(measures->subjects.items);
	map_finish(&measures->subjects_by_name);
	names_finish(&measures->names);
	arena_finish(&measures->arena);
}
