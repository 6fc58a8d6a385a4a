/*
 * Samples and their stacks. The parts of a stack come any time after their sample, and a part
 * may be a key that is defined later still. So all are set aside, and joined at the pass's end
 * by two sorts: one brings keys to their definitions, the other parts to their samples. Where
 * frames get names, a third sort holds the samples until all their addresses have been looked up.
 */
#include "common/sorter.h"
#include "parser/etl/named_stacks.h"

#define SORTER_MEMORY (8 * 1024 * 1024)
#define DEFAULT_INTERVAL NS_PER_MS
#define SOURCE_TIMER 0
#define MAX_FRAMES 16384

enum piece_kind {
	PIECE_SAMPLE,
	PIECE_STACK,
	PIECE_KEY_USE,
	PIECE_KEY_DEFINITION,
};

/* What the sorters hold. Frames follow it, leaf first. */
struct piece {
	enum piece_kind kind;
	int32_t tid;
	int64_t time;	 /* of the sample */
	uint64_t key;	 /* or a joined sample's number among the named stacks */
	uint64_t serial; /* the order of the records */
	const struct thread *thread;
	const struct name *module;
	int64_t weight;
	uint32_t cpu;
	bool in_kernel;
	uint64_t frames[];
};

struct samples {
	struct images images;
	struct named_stacks named;
	int64_t first_interval; /* 0 if the file states none */

	struct etl_pass *pass;
	int64_t interval;
	uint64_t serial;
	struct sorter by_key, by_sample, joined;
	struct piece *draft; /* with room for MAX_FRAMES */
	size_t draft_frames; /* while joining: of the key's definition, or the sample's stack */
	struct lent_name lent;
};

static size_t piece_size(size_t frames)
{
	return sizeof(struct piece) + frames * sizeof(uint64_t);
}

static size_t frames_in(size_t size)
{
	return (size - sizeof(struct piece)) / sizeof(uint64_t);
}

/* Within a thread's instant: the sample, then kernel parts, then the others, each as logged. */
static void add_by_sample(struct samples *samples, const struct piece *piece, size_t frames)
{
	const uint64_t rank = piece->kind == PIECE_SAMPLE ? 0 : piece->in_kernel ? 1 : 2;

	sorter_add(&samples->by_sample, piece->time,
		   (uint64_t)piece->tid << 33 | rank << 31 | (piece->serial & INT32_MAX), piece,
		   piece_size(frames));
}

/* Latest first, so that a definition comes just before the uses that it answers. */
static void add_by_key(struct samples *samples, const struct piece *piece, size_t frames)
{
	sorter_add(&samples->by_key, (int64_t)piece->key, ~piece->serial, piece,
		   piece_size(frames));
}

static struct piece *new_piece(struct samples *samples, enum piece_kind kind)
{
	*samples->draft = (struct piece){ .kind = kind, .serial = samples->serial++ };
	return samples->draft;
}

static size_t read_frames(struct piece *piece, struct cursor payload,
			  const struct etl_record *record)
{
	const size_t count = MIN(payload.left / record->pointer_size, MAX_FRAMES);

	for (size_t i = 0; i < count; i++)
		piece->frames[i] = etl_pointer(&payload, record);
	piece->in_kernel = count && piece->frames[0] >> (8 * record->pointer_size - 1);
	return count;
}

static void decode_sample(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct samples *samples = state;
	struct piece *piece = new_piece(samples, PIECE_SAMPLE);
	struct cursor payload = etl_payload(record);
	uint16_t count;

	piece->frames[0] = etl_pointer(&payload, record);
	piece->tid = (int32_t)cursor_u32(&payload);
	count = cursor_u16(&payload);
	if (piece->tid <= 0)
		return;
	piece->time = record->time;
	piece->cpu = record->cpu;
	piece->thread = thread_of(pass->catalog, piece->tid);
	piece->weight = samples->interval * MAX(count, 1);
	if (pass->catalog->surveying)
		timeline_sample(pass->timeline,
				&(struct sample){ .time = piece->time, .thread = piece->thread });
	else
		add_by_sample(samples, piece, 1);
}

/* Most samples are of the idle thread. */
static bool skim_sample(const struct catalog *catalog, const struct etl_record *record)
{
	const struct cursor payload = etl_payload(record);

	(void)catalog;
	return cursor_peek(&payload, record->pointer_size, 4) == 0;
}

/* Returns whether the owner could be a sample that gets a row. */
static bool read_owner(struct piece *piece, struct cursor *payload, const struct etl_pass *pass)
{
	piece->time = etl_time(pass->file, (int64_t)cursor_u64(payload));
	cursor_skip(payload, 4);
	piece->tid = (int32_t)cursor_u32(payload);
	return piece->tid > 0 && piece->time != NO_TIME;
}

static void decode_stack(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct piece *piece = new_piece(state, PIECE_STACK);
	struct cursor payload = etl_payload(record);

	if (read_owner(piece, &payload, pass))
		add_by_sample(state, piece, read_frames(piece, payload, record));
}

static void decode_key_use(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct piece *piece = new_piece(state, PIECE_KEY_USE);
	struct cursor payload = etl_payload(record);

	if (read_owner(piece, &payload, pass)) {
		piece->key = etl_pointer(&payload, record);
		add_by_key(state, piece, 0);
	}
}

static void decode_key(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct piece *piece = new_piece(state, PIECE_KEY_DEFINITION);
	struct cursor payload = etl_payload(record);

	(void)pass;
	piece->key = etl_pointer(&payload, record);
	add_by_key(state, piece, read_frames(piece, payload, record));
}

static void decode_interval(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct samples *samples = state;
	const struct cursor payload = etl_payload(record);
	const int64_t interval = (int64_t)cursor_peek(&payload, 4, 4) * 100;

	(void)pass;
	if (cursor_peek(&payload, 0, 4) != SOURCE_TIMER || interval == 0)
		return;
	samples->interval = interval;
	if (!samples->first_interval)
		samples->first_interval = interval;
}

static void decode_image(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct samples *samples = state;

	images_add(&samples->images, pass, record);
}

static void decode_module_id(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct samples *samples = state;

	images_announce_module(&samples->images, pass, record);
}

static void decode_pdb_id(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	struct samples *samples = state;

	images_announce_pdb(&samples->images, pass, record);
}

/* The draft holds the definition in force. */
static void resolve_key(void *context, const void *record, size_t size)
{
	struct samples *samples = context;
	const struct piece *piece = record;
	struct piece *draft = samples->draft;

	if (piece->kind == PIECE_KEY_DEFINITION) {
		memcpy(draft, piece, size);
		samples->draft_frames = frames_in(size);
	} else if (samples->draft_frames && draft->key == piece->key) {
		draft->time = piece->time;
		draft->tid = piece->tid;
		draft->serial = piece->serial;
		add_by_sample(samples, draft, samples->draft_frames);
	}
}

static struct sample sample_of(struct etl_pass *pass, const struct piece *piece)
{
	return (struct sample){ .time = piece->time,
				.cpu = piece->cpu,
				.thread = piece->thread,
				.event = catalog_name(pass->catalog, TEXT("cpu-clock")),
				.weight = piece->weight,
				.module = piece->module };
}

static void deliver_named(void *context, const void *record, size_t size)
{
	struct samples *samples = context;
	const struct piece *piece = record;
	struct sample sample = sample_of(samples->pass, piece);

	(void)size;
	named_stacks_spell(&samples->named, samples->pass->timeline, (uint32_t)piece->key, &sample);
	timeline_sample(samples->pass->timeline, &sample);
}

/* An outer frame's address follows its call, and so may belong to the next line or function. */
static void hold_for_names(struct samples *samples, size_t frames)
{
	struct piece *draft = samples->draft;
	uint32_t stack = 0;

	for (size_t i = frames; i-- > 0;) {
		const uint64_t address = draft->frames[i];
		const struct image *image =
			images_find(&samples->images, draft->thread->pid, draft->time, address);
		const bool was_interrupted = !i || (draft->frames[i - 1] ^ address) >> 63;

		stack = named_stacks_add(&samples->named, samples->pass->catalog, stack, image,
					 address, image && !was_interrupted);
		draft->module = image ? image->path : NULL;
	}
	draft->key = stack;
	sorter_add(&samples->joined, draft->time, samples->serial++, draft, piece_size(0));
}

static void deliver_unnamed(struct samples *samples, size_t frames)
{
	struct etl_pass *pass = samples->pass;
	const struct piece *draft = samples->draft;
	struct sample sample = sample_of(pass, draft);

	buffer_clear(&pass->scratch);
	for (size_t i = frames; i-- > 0;) {
		sample.module = images_put_frame(&samples->images, draft->thread->pid, draft->time,
						 draft->frames[i], &pass->scratch);
		if (i)
			buffer_put_char(&pass->scratch, ';');
	}
	sample.stack =
		timeline_stack_name(pass->timeline, buffer_text(&pass->scratch), &samples->lent);
	timeline_sample(pass->timeline, &sample);
}

static void deliver_draft(struct samples *samples)
{
	const struct piece *draft = samples->draft;
	/* With no stack, the first frame is still the sample's own instruction. */
	const size_t frames = MAX(samples->draft_frames, 1);

	if (!draft->thread ||
	    !timeline_keeps(samples->pass->timeline, draft->time, draft->time, draft->thread))
		return;
	if (samples->pass->catalog->namer)
		hold_for_names(samples, frames);
	else
		deliver_unnamed(samples, frames);
}

/* The draft holds the latest sample. Parts that belong to other events are dropped. */
static void join_part(void *context, const void *record, size_t size)
{
	struct samples *samples = context;
	const struct piece *piece = record;
	struct piece *draft = samples->draft;

	if (piece->kind == PIECE_SAMPLE) {
		deliver_draft(samples);
		memcpy(draft, piece, size);
		samples->draft_frames = 0;
	} else if (draft->time == piece->time && draft->tid == piece->tid) {
		const size_t count = MIN(frames_in(size), MAX_FRAMES - samples->draft_frames);

		memcpy(draft->frames + samples->draft_frames, piece->frames,
		       count * sizeof(*piece->frames));
		samples->draft_frames += count;
	}
}

static void begin_pass(void *state, struct etl_pass *pass)
{
	struct samples *samples = state;

	samples->pass = pass;
	samples->interval = samples->first_interval ? samples->first_interval : DEFAULT_INTERVAL;
	samples->serial = samples->draft_frames = 0;
	samples->draft = allocate(1, piece_size(MAX_FRAMES), pass->catalog->error);
	sorter_init(&samples->by_key, SORTER_MEMORY, pass->catalog->error);
	sorter_init(&samples->by_sample, SORTER_MEMORY, pass->catalog->error);
	sorter_init(&samples->joined, SORTER_MEMORY, pass->catalog->error);
}

static void end_pass(void *state, struct etl_pass *pass)
{
	struct samples *samples = state;

	if (pass->catalog->surveying)
		images_end_survey(&samples->images);
	if (pass->timeline->sink->sample && !pass->catalog->error->failed) {
		sorter_drain(&samples->by_key, resolve_key, samples);
		new_piece(samples, PIECE_SAMPLE);
		sorter_drain(&samples->by_sample, join_part, samples);
		deliver_draft(samples);
		named_stacks_name(&samples->named, pass->catalog);
		sorter_drain(&samples->joined, deliver_named, samples);
	}
	sorter_finish(&samples->joined);
	sorter_finish(&samples->by_key);
	sorter_finish(&samples->by_sample);
	free(samples->draft);
}

static void finish(void *state)
{
	struct samples *samples = state;

	images_finish(&samples->images);
	named_stacks_finish(&samples->named);
	free(samples->lent.bytes.items);
}

#define IMAGE "base:p size:p pid:4 :8@2 :4@2 :p@2 :8@2 :8@2 file:w"
#define INTERVAL "source:4 interval:4"
#define OWNER "ticks:8 pid:4 tid:4 "

static const struct etl_decoder decoders[] = {
	{ "PerfInfo", 46, FOR_SURVEY | FOR_SAMPLES, "SampledProfile", "ip:p tid:4 count:2",
	  decode_sample, skim_sample },
	{ "PerfInfo", 72, FOR_SAMPLES, "SetInterval", INTERVAL, decode_interval, NULL },
	{ "PerfInfo", 73, FOR_SURVEY | FOR_SAMPLES, "CollectionStart", INTERVAL, decode_interval,
	  NULL },
	{ "PerfInfo", 74, FOR_SURVEY | FOR_SAMPLES, "CollectionEnd", INTERVAL, decode_interval,
	  NULL },
	{ "StackWalk", 32, FOR_SAMPLES, "Stack", OWNER "frames:P", decode_stack, NULL },
	{ "StackWalk", 35, FOR_SAMPLES, "KeyDelete", "key:p frames:P", decode_key, NULL },
	{ "StackWalk", 36, FOR_SAMPLES, "KeyRundown", "key:p frames:P", decode_key, NULL },
	{ "StackWalk", 37, FOR_SAMPLES, "KernelKey", OWNER "key:p", decode_key_use, NULL },
	{ "StackWalk", 38, FOR_SAMPLES, "UserKey", OWNER "key:p", decode_key_use, NULL },
	{ "Image", 2, FOR_SURVEY, "Unload", IMAGE, decode_image, NULL },
	{ "Image", 3, FOR_SURVEY, "DCStart", IMAGE, decode_image, NULL },
	{ "Image", 4, FOR_SURVEY, "DCEnd", IMAGE, decode_image, NULL },
	{ "Image", 10, FOR_SURVEY, "Load", IMAGE, decode_image, NULL },
	{ "Process", 10, FOR_SURVEY, "ImageLoad", IMAGE, decode_image, NULL },
	{ ETL_IMAGE_IDS, 0, FOR_SURVEY, "0", NULL, decode_module_id, NULL },
	{ ETL_IMAGE_IDS, 36, FOR_SURVEY, "36", NULL, decode_pdb_id, NULL },
	{ 0 },
};

const struct etl_subject etl_samples = { .decoders = decoders,
					 .state_size = sizeof(struct samples),
					 .begin_pass = begin_pass,
					 .end_pass = end_pass,
					 .finish = finish };
