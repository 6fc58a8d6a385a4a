#include "analysis/compare/measures.h"

#include <stdio.h>

#include "analysis/compare/batch_means.h"
#include "analysis/compare/cpu_waits.h"
#include "analysis/totals/zone_lengths.h"
#include "common/sorter.h"

#define SORT_MEMORY (8 * 1024 * 1024)
#define MOST_KEPT_VALUES 24
/* Subjects go by one more than their place. */
#define NO_SUBJECT 0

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
	[FIGURE_CHOSEN... FIGURES - 1] = { "percentile", UNIT_TIME, ALL_KINDS, 0.15 },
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

typedef ARRAY(uint32_t) subject_table;

struct sorted_value {
	uint32_t subject;
	struct observation observation;
};

struct kept_value {
	struct kept_value *earlier;
	int64_t end, length, own, counted;
	uint32_t run;
};

/* A subject in the run being read. */
struct pending {
	uint64_t values;
	int64_t longest; /* of its complete zones */
};

/* Values are sorted by subject and time, so that only one subject's batches are in memory. */
struct run {
	struct sink sink;
	struct measures *measures;
	enum side side;
	struct error *error;
	struct sorter sorter;
	subject_table zones, queues, sets;     /* by the trace's own indexes */
	ARRAY(struct pending) pending;	       /* by subject */
	ARRAY(struct sorted_value) unfinished; /* zones */
	struct inner_times inner;
	struct cpu_waits waits;
	const struct thread *frame_thread; /* of the main set, or NULL */
	struct batch_means batches;
	struct run_extent extent;
	const struct trace_facts *facts;
	struct run_request request;
	bool has_gaps;
};

static struct subject_entry *entry_of(const struct run *run, uint32_t subject)
{
	return &run->measures->subjects.items[subject - 1];
}

static uint32_t add_subject(struct run *run, enum subject_kind kind, const struct name *name)
{
	struct subject_entry *entry = array_push(&run->measures->subjects, run->error);

	if (!entry)
		return NO_SUBJECT;
	*entry = (struct subject_entry){ .name = name, .kind = (uint8_t)kind };
	return (uint32_t)run->measures->subjects.count;
}

static void add_run(struct subject *subject, struct batch_means *batches,
		    const struct run_extent *extent, uint32_t figures)
{
	struct run_figure figure;

	for (enum figure i = 0; i < FIGURES; i++)
		if (figures & FIGURE_BIT(i) && figure_facts[i].kinds & KIND_BIT(subject->kind) &&
		    batch_means_figure(batches, i, extent, &figure))
			estimate_add(&subject->estimates[extent->side][i], figure.value,
				     figure.variance, batches->count);
}

/* Makes a subject of the values that an entry has kept. */
static void unfold(const struct measures *measures, const struct subject_entry *entry,
		   uint32_t figures, struct subject *subject, struct error *error)
{
	const struct kept_value *values[MOST_KEPT_VALUES];
	struct batch_means batches = { 0 };
	size_t left = 0;

	*subject = (struct subject){ .kind = entry->kind, .name = entry->name };
	for (const struct kept_value *value = entry->kept; value; value = value->earlier)
		values[left++] = value;
	while (left && !error->failed) {
		const uint32_t run = values[left - 1]->run;
		size_t count = 1;

		while (count < left && values[left - 1 - count]->run == run)
			count++;
		for (size_t i = 0; i < count; i++) {
			const struct kept_value *value = values[--left];
			const struct observation observation = { value->end, value->length,
								 value->own,
								 .counted = value->counted };

			if (batch_means_add(&batches, &observation, count, error))
				add_run(subject, &batches, &measures->runs.items[run], figures);
		}
		batch_means_clear(&batches);
	}
}

void measures_subject(const struct measures *measures, size_t index, uint32_t figures,
		      struct subject *subject, struct error *error)
{
	const struct subject_entry *entry = &measures->subjects.items[index];

	if (entry->is_whole)
		*subject = *entry->subject;
	else
		unfold(measures, entry, figures, subject, error);
	memcpy(subject->has_finished, entry->has_finished, sizeof(entry->has_finished));
	memcpy(subject->has_unfinished, entry->has_unfinished, sizeof(entry->has_unfinished));
	subject->shared_shift = entry->kind == SUBJECT_GPU ? 0 : measures->shared_shift;
}

/* NULL on failure. */
static struct subject *whole_subject(struct run *run, uint32_t number)
{
	struct subject_entry *entry = number ? entry_of(run, number) : NULL;
	struct subject *subject;

	if (!entry || entry->is_whole)
		return entry ? entry->subject : NULL;
	subject = arena_allocate(&run->measures->arena, sizeof(*subject), run->error);
	if (subject) {
		unfold(run->measures, entry, ALL_FIGURES, subject, run->error);
		entry->subject = subject;
		entry->is_whole = true;
	}
	return subject;
}

static uint32_t find_zone(struct run *run, struct text text)
{
	struct measures *measures = run->measures;
	const struct name *name = names_intern(&measures->names, text, run->error);
	uint32_t *number = array_at(&measures->zones_by_name, name->index, run->error);

	if (number && !*number)
		*number = add_subject(run, SUBJECT_ZONE, name);
	return number ? *number : NO_SUBJECT;
}

/* For frames and queues, which are always whole. */
static uint32_t find_subject(struct run *run, enum subject_kind kind, struct text text,
			     struct text device_name)
{
	struct measures *measures = run->measures;
	const struct name *name = names_intern(&measures->names, text, run->error);
	const struct name *device =
		device_name.length ? names_intern(&measures->names, device_name, run->error) : NULL;
	const uint64_t key = (device ? device->index + UINT64_C(1) : 0) * SUBJECT_KIND_COUNT + kind;
	uint32_t *number = map_get(&measures->others_by_name, name->index, key);
	struct subject *subject;

	if (number)
		return *number;
	number = arena_allocate(&measures->arena, sizeof(*number), run->error);
	subject = number ? whole_subject(run, *number = add_subject(run, kind, name)) : NULL;
	if (!subject)
		return NO_SUBJECT;
	subject->device = device;
	map_put(&measures->others_by_name, name->index, key, number, run->error);
	return *number;
}

static void observe(struct run *run, uint32_t subject, struct observation observation)
{
	const struct sorted_value value = { subject, observation };
	struct pending *pending = subject ? array_at(&run->pending, subject, run->error) : NULL;

	if (!pending)
		return;
	pending->values++;
	sorter_add(&run->sorter, subject, (uint64_t)observation.end + (uint64_t)TIME_LIMIT, &value,
		   sizeof(value));
}

static void add_zone(struct sink *sink, const struct zone *zone)
{
	struct run *run = container_of(sink, struct run, sink);
	uint32_t *subject = array_at(&run->zones, zone->name->index, run->error);
	const struct zone_length lengths = length_of_zone(&run->inner, zone, run->error);
	const struct observation observation = { zone->end, lengths.length, lengths.self,
						 .counted = lengths.counted };
	struct pending *pending;

	if (!subject || !(zone->complete || zone->is_unfinished))
		return;
	if (!*subject)
		*subject = find_zone(run, name_text(zone->name));
	if (!*subject || !(pending = array_at(&run->pending, *subject, run->error)))
		return;
	if (zone->is_unfinished) {
		if (array_extend(&run->unfinished, run->error))
			run->unfinished.items[run->unfinished.count - 1] =
				(struct sorted_value){ *subject, observation };
		return;
	}
	pending->longest = MAX(pending->longest, observation.length);
	entry_of(run, *subject)->has_finished[run->side] = true;
	if (run->sink.stretch && !zone->overlaps)
		cpu_waits_add_zone(&run->waits, zone, *subject);
	else
		observe(run, *subject, observation);
}

/* As in the report, one counts once it has outlasted all complete zones of its name. */
static void add_unfinished_zones(struct run *run)
{
	for (size_t i = 0; i < run->unfinished.count; i++) {
		const struct sorted_value *value = &run->unfinished.items[i];

		if (value->observation.length > run->pending.items[value->subject].longest) {
			entry_of(run, value->subject)->has_unfinished[run->side] = true;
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
		(struct observation){ zone->end, zone->length, zone->self,
				      .counted = zone->is_recursive ? zone->length : 0 });
}

static void add_job(struct sink *sink, const struct job *job)
{
	struct run *run = container_of(sink, struct run, sink);
	uint32_t *subject = array_at(&run->queues, job->queue->index, run->error);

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
	const uint32_t subject = run->sets.items[frame->summary->place];
	const int64_t length = span->end - span->start;
	/* A slow run is one finding, but a program must not pass for having more late frames. */
	const bool late = frame->late || (frame->slow_run && length > frame->summary->late_after);
	struct subject_entry *entry;

	if (!subject || span->lacks_events)
		return;
	entry = entry_of(run, subject);
	(span->is_unfinished ? entry->has_unfinished : entry->has_finished)[run->side] = true;
	observe(run, subject,
		(struct observation){ .end = span->end, .length = length, .late = late });
}

/*
 * Process ids change between runs, and so may a program's name. So the first set of a name goes by
 * that alone, and the others also by their process's name and by their place among its sets.
 */
static uint32_t subject_of_set(struct run *run, const struct frame_set *set, struct map *repeats)
{
	const struct text process = name_text(set->thread ? process_name(set->thread) : NULL);
	uint32_t number = find_subject(run, SUBJECT_FRAMES, set->name, TEXT(""));
	struct subject *first = whole_subject(run, number);
	const struct name *owner = names_intern(&run->measures->names, process, run->error);
	uint32_t *count;
	char label[128];

	if (!first)
		return NO_SUBJECT;
	if (!map_get(repeats, (uintptr_t)first, 0)) {
		map_put(repeats, (uintptr_t)first, 0, first, run->error);
		first->process = owner;
		return number;
	}
	count = map_get(repeats, (uintptr_t)first, (uintptr_t)owner);
	if (!count && !(count = arena_allocate(&run->measures->arena, sizeof(*count), run->error)))
		return NO_SUBJECT;
	map_put(repeats, (uintptr_t)first, (uintptr_t)owner, count, run->error);
	snprintf(label, sizeof(label), "%.*s #%u", (int)MIN(process.length, 100), process.data,
		 ++*count + (owner == first->process));
	number = find_subject(run, SUBJECT_FRAMES, set->name, text_of(label));
	if (number)
		entry_of(run, number)->subject->process = owner;
	return number;
}

static void name_sets(struct run *run, const struct frames *frames)
{
	struct map repeats = { 0 };

	for (size_t i = 0; frames->summaries.count && i < run->measures->subjects.count; i++)
		if (run->measures->subjects.items[i].is_whole)
			run->measures->subjects.items[i].subject->is_main = false;
	for (size_t i = 0; i < frames->summaries.count && array_extend(&run->sets, run->error);
	     i++) {
		run->sets.items[i] = subject_of_set(run, frames->summaries.items[i].set, &repeats);
		if (run->sets.items[i])
			entry_of(run, run->sets.items[i])->subject->is_main =
				frames->summaries.items[i].is_main;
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

/* Whether the entry has room for the `count` values that this run has left for it. */
static bool has_room(const struct subject_entry *entry, uint64_t count)
{
	if (entry->is_whole || count >= MAX_BATCHES)
		return false;
	for (const struct kept_value *value = entry->kept; value; value = value->earlier)
		count++;
	return count <= MOST_KEPT_VALUES;
}

static void keep_value(struct run *run, struct subject_entry *entry,
		       const struct observation *observation)
{
	struct kept_value *kept = arena_allocate(&run->measures->arena, sizeof(*kept), run->error);

	if (!kept)
		return;
	*kept = (struct kept_value){
		entry->kept,	  observation->end,	observation->length,
		observation->own, observation->counted, (uint32_t)run->measures->runs.count - 1
	};
	entry->kept = kept;
}

static void take_sorted(void *context, const void *record, size_t size)
{
	const struct sorted_value *value = record;
	struct run *run = context;
	struct subject_entry *entry = entry_of(run, value->subject);
	struct pending *pending = &run->pending.items[value->subject];
	struct subject *subject;

	(void)size;
	entry->has_values[run->side] = true;
	if (has_room(entry, pending->values)) {
		keep_value(run, entry, &value->observation);
		pending->values--;
		return;
	}
	subject = whole_subject(run, value->subject);
	if (!subject ||
	    !batch_means_add(&run->batches, &value->observation, pending->values, run->error))
		return;
	add_run(subject, &run->batches, &run->extent, ALL_FIGURES);
	if (subject->kind == SUBJECT_ZONE && run->batches.count == MAX_BATCHES &&
	    array_extend(&subject->courses, run->error))
		subject->courses.items[subject->courses.count - 1] =
			batch_means_course(&run->batches, &run->extent);
	batch_means_clear(&run->batches);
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
		.extent = { .span = recorded_span(facts, request->filter),
			    .percentiles = request->percentiles,
			    .side = side },
		.facts = facts,
		.request = *request,
	};
	measures->is_filtered = request->filter->pid != NO_ID || request->filter->zone_pattern ||
				request->filter->from > facts->start ||
				request->filter->to < facts->end;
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
	if (!array_extend(&run->measures->runs, run->error))
		return;
	run->measures->runs.items[run->measures->runs.count - 1] = run->extent;
	add_unfinished_zones(run);
	cpu_waits_drain(&run->waits);
	sorter_drain(&run->sorter, take_sorted, run);
	if (run->extent.frames && !run->error->failed)
		entry_of(run, run->sets.items[0])->subject->cpu_wait[run->side] +=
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
	inner_times_finish(&run->inner);
	free(run->pending.items);
	free(run->unfinished.items);
	free(run->zones.items);
	free(run->queues.items);
	free(run->sets.items);
	free(run);
}

void measures_finish(struct measures *measures)
{
	for (size_t i = 0; i < measures->subjects.count; i++)
		if (measures->subjects.items[i].is_whole)
			free(measures->subjects.items[i].subject->courses.items);
	free(measures->subjects.items);
	free(measures->runs.items);
	free(measures->zones_by_name.items);
	map_finish(&measures->others_by_name);
	names_finish(&measures->names);
	arena_finish(&measures->arena);
}
