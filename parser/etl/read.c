/* Hands each record of an ETL file to its decoders. */
#include "common/pipeline.h"
#include "parser/etl/fields.h"
#include "parser/etl/merge.h"
#include "parser/etl/types.h"
#include "parser/timeline/unrecorded.h"

/* A chunk comes from another CPU's cache. */
#define PREFETCH_DISTANCE 1024
#define CACHE_LINE 64
/* Providers that are switched on at a session's start have logged something by then. */
#define LONGEST_START (250 * NS_PER_MS)

struct reader {
	struct etl_file file;
	struct etl_types types;
	struct map adapters;
};

/* What the merge's thread works with. */
struct source {
	struct etl_merge merge;
	struct etl_types *types;
	uint32_t needs;
	bool lists_records;
} __attribute__((aligned(CACHE_LINE)));

struct reading {
	struct reader *reader;
	struct etl_pass pass;
	uint32_t needs;
	int64_t catch_up_time;	      /* of the earliest event that a subject holds back */
	ARRAY(struct cpu_pace) paces; /* in the survey */
	struct source source;
};

static uint32_t needs_of(const struct timeline *timeline)
{
	const struct sink *sink = timeline->sink;

	return FOR_EVERY_PASS | (timeline->catalog->surveying ? FOR_SURVEY : 0) |
	       (timeline->zones || sink->counter || sink->frame_mark ? FOR_MARKERS : 0) |
	       (timeline->scheduler ? FOR_SCHEDULER : 0) | (timeline->jobs ? FOR_JOBS : 0) |
	       (timeline->displays ? FOR_DISPLAYS : 0) | (sink->sample ? FOR_SAMPLES : 0);
}

static void catch_up(struct reading *reading, int64_t time)
{
	reading->catch_up_time = INT64_MAX;
	for (size_t i = 0; i < ETL_SUBJECT_COUNT; i++) {
		if (etl_subjects[i]->catch_up) {
			const int64_t next = etl_subjects[i]->catch_up(
				reading->reader->types.states[i], &reading->pass, time);

			reading->catch_up_time = MIN(reading->catch_up_time, next);
		}
	}
}

static void report_loss(struct reading *reading, const struct etl_record *record)
{
	struct etl_loss_note note;

	memcpy(&note, record->payload, sizeof(note));
	etl_warn_of_loss(reading->pass.file, note.loss);
	for (size_t i = 0; i < ETL_SUBJECT_COUNT; i++)
		if (etl_subjects[i]->lose)
			etl_subjects[i]->lose(reading->reader->types.states[i], &reading->pass,
					      record->cpu);
	timeline_gap(reading->pass.timeline,
		     (struct gap){ record->time, note.end, (int32_t)record->cpu, 0,
				   etl_loss_reason(note.loss) });
}

static inline void decode(struct reading *reading, const struct etl_record *record)
{
	if (record->time > reading->catch_up_time)
		catch_up(reading, record->time);
	if (!record->type)
		report_loss(reading, record);
	for (const struct etl_type *type = record->type; type; type = type->also)
		if (type->needs & reading->needs)
			type->decoder->decode(type->state, &reading->pass, record);
}

static inline bool is_needed(const struct etl_type *type, uint32_t needs)
{
	return type->needs & needs || (type->also && type->also->needs & needs);
}

/* Counts the record. Only those that have more to teach go through the merge. */
static bool survey_record(void *context, const struct etl_header *header, struct etl_record *record)
{
	struct reading *reading = context;
	const struct catalog *catalog = reading->pass.catalog;
	const struct etl_type *type = etl_find_type(&reading->reader->types, header, record);
	struct cpu_pace *pace = array_at(&reading->paces, record->cpu, catalog->error);

	if (!type || !pace)
		return false;
	record->type = type;
	/* The file's own header, and what a merge adds beside it, are at time 0. */
	if (record->time > 0)
		unrecorded_note_record(pace, record->time);
	timeline_record(
		reading->pass.timeline,
		&(struct record){ .time = record->time, .cpu = record->cpu, .kind = type->kind });
	if (record->tid > 0) {
		struct thread *thread = thread_if_familiar(catalog, record->tid);

		if (!thread || (thread->pid == NO_ID && record->pid > 0))
			return true;
		thread->last_seen = MAX(thread->last_seen, record->time);
	}
	return is_needed(type, reading->needs) &&
	       !(type->decoder->skim && type->decoder->skim(catalog, record));
}

/*
 * A session in memory overwrites its oldest buffers, and does not count them. Merging drops the
 * mode that says so, but such a file's records begin long after its header.
 */
static void find_late_starts(struct reading *reading)
{
	const struct etl_file *file = reading->pass.file;
	const struct cpu_pace *paces = reading->paces.items;
	size_t prompt = 0;

	for (size_t cpu = 0; cpu < reading->paces.count; cpu++)
		prompt += paces[cpu].records && paces[cpu].first < LONGEST_START;
	if (file->overwritten.count || !(file->is_from_memory || (file->is_merged && prompt <= 1)))
		return;
	for (uint32_t cpu = 0; cpu < reading->paces.count; cpu++)
		if (file->is_from_memory || paces[cpu].first >= LONGEST_START)
			unrecorded_suspect_start(reading->pass.catalog, cpu, &paces[cpu]);
}

static void survey(struct reading *reading)
{
	struct etl_merge *merge = &reading->source.merge;
	struct catalog *catalog = reading->pass.catalog;
	const struct etl_record *record;

	etl_merge_init(merge, reading->pass.file, survey_record, reading);
	while (!catalog->error->failed && (record = etl_merge_next(merge))) {
		decode(reading, record);
		if (record->tid > 0 && etl_thread(&reading->pass, record)->pid == NO_ID)
			thread_set_pid(catalog, etl_thread(&reading->pass, record), record->pid);
	}
	if (merge->out_of_order)
		catalog_warn(catalog,
			     "too many buffers overlap in time, so some events are out of order");
	catalog->facts.has_switches = catalog_has_event(catalog, "CSwitch") ||
				      catalog_has_event(catalog, "CompactCSwitch");
	find_late_starts(reading);
	free(reading->paces.items);
	reading->reader->types.frozen = true;
}

static bool select_record(void *context, const struct etl_header *header, struct etl_record *record)
{
	const struct source *source = context;

	record->type = etl_find_type(source->types, header, record);
	if (!record->type)
		return false;
	if (record->type->fields) {
		uint64_t halves[2];

		memcpy(halves, header->activity, sizeof(halves));
		record->activity = halves[0] | halves[1] ? hash_pair(halves[0], halves[1]) | 1 : 0;
	}
	return source->lists_records || is_needed(record->type, source->needs);
}

static size_t size_in_chunk(const struct etl_record *record)
{
	return sizeof(*record) + ((record->size + 7) & ~(size_t)7);
}

/* A chunk holds records, each followed by its payload. It never moves, so they can point there. */
static bool produce(void *context, struct chunk *chunk)
{
	struct etl_merge *merge = context;

	if (!array_reserve(&chunk->bytes, PIPELINE_CHUNK_SIZE + 2 * ETL_MAX_RECORD_SIZE,
			   &merge->error))
		return false;
	while (chunk->bytes.count < PIPELINE_CHUNK_SIZE) {
		const struct etl_record *record = etl_merge_next(merge);
		struct etl_record *copy = (void *)(chunk->bytes.items + chunk->bytes.count);

		if (!record)
			return false;
		*copy = *record;
		copy->payload = memcpy(copy + 1, record->payload, record->size);
		chunk->bytes.count += size_in_chunk(record);
	}
	return true;
}

static void describe(void *source, struct buffer *out)
{
	etl_describe(source, out);
}

static void read_chunk(struct reading *reading, const struct chunk *chunk)
{
	struct etl_pass *pass = &reading->pass;
	const bool lists_records = timeline_lists_records(pass->timeline);
	const struct error *error = pass->catalog->error;

	for (size_t at = 0; at < chunk->bytes.count && !error->failed;) {
		struct etl_record *record = (void *)(chunk->bytes.items + at);

		__builtin_prefetch(chunk->bytes.items + at + PREFETCH_DISTANCE);
		at += size_in_chunk(record);
		decode(reading, record);
		if (lists_records && record->type)
			timeline_record(
				pass->timeline,
				&(struct record){ record->time, record->cpu,
						  record->tid < 0 ? NULL : etl_thread(pass, record),
						  record->type->kind, describe, record });
	}
}

static void read_rows(struct reading *reading)
{
	const struct error *error = reading->pass.catalog->error;
	struct source *source = &reading->source;
	struct pipeline pipeline;

	source->types = &reading->reader->types;
	source->needs = reading->needs;
	source->lists_records = timeline_lists_records(reading->pass.timeline);
	etl_merge_init(&source->merge, reading->pass.file, select_record, source);
	pipeline_start(&pipeline, produce, &source->merge, true);
	for (const struct chunk *chunk; !error->failed && (chunk = pipeline_next(&pipeline));)
		read_chunk(reading, chunk);
	pipeline_finish(&pipeline);
	catch_up(reading, INT64_MAX);
}

static void etl_read(void *state, struct timeline *timeline)
{
	struct reader *reader = state;
	struct reading reading = {
		.reader = reader,
		.pass = { .timeline = timeline,
			  .catalog = timeline->catalog,
			  .file = &reader->file,
			  .adapters = &reader->adapters },
		.needs = needs_of(timeline),
		.catch_up_time = NO_TIME,
	};

	buffer_init(&reading.pass.scratch, timeline->error);
	for (size_t i = 0; i < ETL_SUBJECT_COUNT; i++)
		if (etl_subjects[i]->begin_pass)
			etl_subjects[i]->begin_pass(reader->types.states[i], &reading.pass);
	for (size_t i = 0; i < reader->file.overwritten.count && !timeline->error->failed; i++)
		timeline_gap(timeline, reader->file.overwritten.items[i]);
	if (timeline->catalog->surveying)
		survey(&reading);
	else
		read_rows(&reading);
	if (reading.source.merge.error.failed && !timeline->error->failed)
		*timeline->error = reading.source.merge.error;
	etl_merge_finish(&reading.source.merge);

	for (size_t i = 0; i < reader->file.unplaced.count && !timeline->error->failed; i++)
		timeline_gap(timeline, reader->file.unplaced.items[i]);
	for (size_t i = 0; i < ETL_SUBJECT_COUNT; i++)
		if (etl_subjects[i]->end_pass)
			etl_subjects[i]->end_pass(reader->types.states[i], &reading.pass);
	buffer_finish(&reading.pass.scratch);
}

static void etl_close(void *state)
{
	struct reader *reader = state;

	for (size_t i = 0; i < ETL_SUBJECT_COUNT; i++) {
		if (reader->types.states[i] && etl_subjects[i]->finish)
			etl_subjects[i]->finish(reader->types.states[i]);
		free(reader->types.states[i]);
	}
	map_finish(&reader->adapters);
	etl_types_finish(&reader->types);
	etl_file_finish(&reader->file);
	free(reader);
}

static void *etl_open(const struct input *input, struct catalog *catalog)
{
	struct reader *reader = allocate(1, sizeof(*reader), catalog->error);

	if (!reader)
		return NULL;
	reader->file.input = input;
	reader->file.catalog = reader->types.catalog = catalog;
	catalog->facts.is_from_windows = true;
	for (size_t i = 0; i < ETL_SUBJECT_COUNT; i++)
		reader->types.states[i] = allocate(1, etl_subjects[i]->state_size, catalog->error);
	if (!catalog->error->failed && etl_file_load(&reader->file))
		return reader;
	etl_close(reader);
	return NULL;
}

const struct input_format etl_format = {
	.name = "etl",
	.recognise = etl_recognise,
	.open = etl_open,
	.read = etl_read,
	.close = etl_close,
};
