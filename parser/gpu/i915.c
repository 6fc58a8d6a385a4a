/*
 * Intel's i915. A request is queued, added, put `in` to the hardware, taken `out`, and at leisure
 * retired. Stock kernels lack `in` and `out`, and there its times are bounds.
 */
#include <inttypes.h>

#include "parser/gpu/contexts.h"

#define I915 JOB_FAMILY('i', '9', '5')
#define LOW_LEVEL_ADVICE \
	"i915's times are estimated; a kernel with CONFIG_DRM_I915_LOW_LEVEL_TRACEPOINTS=y gives real ones"
/* Marks an engine that is known by an old kernel's ring number, not by class and instance. */
#define RING_NUMBER (UINT32_C(1) << 31)
/* How far back among an engine's requests, and among its interrupts, an end is looked for. */
#define LOOK_BACK 256

/* In older kernels an engine numbers its requests, and its interrupts say how far it has come. */
struct interrupts {
	struct {
		int64_t time;
		uint32_t global;
	} latest[LOOK_BACK];
	size_t count;
};

struct i915 {
	struct map engines;
	struct contexts contexts;
	struct arena arena;
	bool surveyed, has_queue_events, has_low_level;
	bool runs_in_order; /* under GuC, firmware picks the order, and there is no `out` */
};

enum {
	DEV,
	SEQNO,
	CTX,
	CLASS,
	INSTANCE,
	ENGINE,
	RING,
	GLOBAL,
	COMPLETED
};

static const struct name *engine_name(struct timeline *timeline, uint32_t engine)
{
	static const char *const classes[] = { "rcs", "bcs", "vcs", "vecs", "ccs" };
	static const char *const rings[] = { "rcs0", "bcs0", "vcs0", "vcs1" };
	const uint32_t ring = engine & ~RING_NUMBER, class = ring >> 16, instance = ring & 0xffff;

	if (engine & RING_NUMBER)
		return ring < ARRAY_SIZE(rings) ? name_printf(timeline, "%s", rings[ring])
						: name_printf(timeline, "ring %" PRIu32, ring);
	if (class >= ARRAY_SIZE(classes))
		return name_printf(timeline, "engine %" PRIu32 ":%" PRIu32, class, instance);
	if (instance >= 0xfffe)
		return name_printf(timeline, "%s (balanced)", classes[class]);
	return name_printf(timeline, "%s%" PRIu32, classes[class], instance);
}

static uint32_t engine_of(const struct event *event)
{
	uint64_t class = event_u32(event, CLASS), instance = event_u32(event, INSTANCE);
	struct text printed = event_text(event, ENGINE);

	if (event_has(event, CLASS) ||
	    (text_take_u64(&printed, &class) && text_take(&printed, TEXT(":")) &&
	     text_take_u64(&printed, &instance)))
		return (uint32_t)((class & 0x7fff) << 16 | (instance & 0xffff));
	return RING_NUMBER | event_u32(event, RING);
}

static struct queue *queue_of(struct i915 *i915, const struct event *event)
{
	const struct catalog *catalog = event->timeline->catalog;

	if (!i915->surveyed) {
		i915->surveyed = true;
		i915->has_queue_events = catalog_has_event(catalog, "i915_request_queue") ||
					 catalog_has_event(catalog, "i915_gem_request_queue");
		i915->has_low_level = catalog_has_event(catalog, "i915_request_in") ||
				      catalog_has_event(catalog, "i915_gem_request_in");
		i915->runs_in_order = catalog_has_event(catalog, "i915_request_out") ||
				      catalog_has_event(catalog, "i915_gem_request_out");
	}
	return numbered_queue(&i915->engines, event, event_u32(event, DEV), engine_of(event),
			      engine_name);
}

/* A balanced request may change engine; but in old kernels one ctx can number each ring apart. */
static struct job_key request_key(const struct event *event)
{
	const uint64_t ring = event_has(event, RING) ? event_u32(event, RING) & 0xff : 0;

	return (struct job_key){ SLOT_DRIVER, I915, event_u64(event, CTX),
				 (event_u64(event, DEV) << 8 | ring) << 32 |
					 event_u32(event, SEQNO) };
}

static struct open_job *open_request(struct i915 *i915, const struct event *event)
{
	struct open_job *job =
		job_open(event_jobs(event), request_key(event), queue_of(i915, event));

	if (!job)
		return NULL;
	job_set_ids(job, event_u64(event, CTX), event_u32(event, SEQNO));
	job->row.has_context = event_has(event, CTX);
	if (job->row.has_context)
		job_add_key(event_jobs(event), job,
			    fence_key(I915, job->row.context, job->row.seqno));
	return job;
}

static struct open_job *known_request(const struct event *event)
{
	return job_find(event_jobs(event), request_key(event));
}

/* In old kernels one ctx numbers each ring's requests apart. */
static uint64_t context_of(const struct event *event)
{
	return event_u32(event, CTX) | (uint64_t)event_u32(event, RING) << 32;
}

static void note_run(struct i915 *i915, const struct event *event, const struct open_job *job)
{
	contexts_note_run(&i915->contexts, event, context_of(event), job->row.seqno, job->queue);
}

static void decode_queue(void *state, const struct event *event)
{
	struct open_job *job = open_request(state, event);

	if (job)
		job_submit(job, event->time, event->thread);
}

static void decode_add(void *state, const struct event *event)
{
	struct i915 *i915 = state;
	struct open_job *job = known_request(event);

	if (!job && !(job = open_request(i915, event)))
		return;
	if (!i915->has_queue_events)
		job_submit(job, event->time, event->thread);
	if (!event_has(event, CTX)) {
		/* In 4.9 adding a request wrote it to the ring, under the engine's own number. */
		job->tag = job->row.seqno;
		job_run(job, event->time);
	} else if (!i915->has_low_level) {
		job->queue->public.advice = LOW_LEVEL_ADVICE;
		job_estimate_run(job, event->time);
		note_run(i915, event, job);
	}
}

static void decode_in(void *state, const struct event *event)
{
	struct open_job *job = known_request(event);

	if (!job && !(job = open_request(state, event)))
		return;
	job->tag = event_u32(event, GLOBAL);
	job_move(job, queue_of(state, event));
	job_run(job, event->time);
	note_run(state, event, job);
}

static void end_stay(const struct event *event, struct open_job *job, int64_t time, bool completed)
{
	if (completed)
		job_done(event_jobs(event), job, time);
	else
		job_preempt(event_jobs(event), job, time);
}

/*
 * For an end that is only a bound. Returns false if the true end was lost: the time since then
 * belongs to later requests, and this one is incomplete.
 */
static bool estimate_end(const struct i915 *i915, const struct event *event, struct open_job *job,
			 int64_t time, bool completed)
{
	if (i915->runs_in_order && job_is_overtaken(job)) {
		job_abandon(event_jobs(event), job);
		return false;
	}
	job->row.timing = TIMING_ESTIMATED;
	end_stay(event, job, time, completed);
	return true;
}

/* A context's requests run in order, and one report can stand for several: how they shared the time
 * is unknown. */
static void end_with_predecessors(const struct i915 *i915, const struct event *event,
				  struct open_job *job, bool completed)
{
	struct open_job *earlier[LOOK_BACK], *other = job->ready != NO_TIME ? job->earlier : NULL;
	size_t count = 0;

	for (size_t i = 0; other && i < LOOK_BACK; i++, other = other->earlier)
		if (other->row.context == job->row.context &&
		    seqno_after((uint32_t)job->row.seqno, (uint32_t)other->row.seqno))
			earlier[count++] = other;
	while (count--)
		if (estimate_end(i915, event, earlier[count], event->time, completed))
			job->row.timing = TIMING_ESTIMATED;
	end_stay(event, job, event->time, completed);
}

static void decode_out(void *state, const struct event *event)
{
	struct i915 *i915 = state;
	struct open_job *job = known_request(event);

	if (job)
		end_with_predecessors(i915, event, job,
				      !event_has(event, COMPLETED) || event_u32(event, COMPLETED));
	else if (!contexts_saw_run(&i915->contexts, context_of(event), event_u32(event, SEQNO)))
		queue_unseen_end(queue_of(i915, event), event->time);
}

enum {
	FENCE_CONTEXT,
	FENCE_SEQNO
};

static void decode_signal(void *state, const struct event *event)
{
	struct i915 *i915 = state;
	const uint32_t context = event_u32(event, FENCE_CONTEXT),
		       seqno = event_u32(event, FENCE_SEQNO);
	struct open_job *job = job_find(event_jobs(event), fence_key(I915, context, seqno));

	if (job)
		end_with_predecessors(i915, event, job, true);
	else if (!i915->runs_in_order) /* or else its `out` says so, and more promptly */
		contexts_note_end(&i915->contexts, event, context, seqno);
}

static void decode_notify(void *state, const struct event *event)
{
	struct i915 *i915 = state;
	struct queue *queue = queue_of(i915, event);
	const uint32_t global = event_u32(event, SEQNO);
	struct interrupts *interrupts;

	while (queue->oldest && queue->oldest->tag &&
	       !seqno_after((uint32_t)queue->oldest->tag, global)) {
		if (queue->oldest->tag != global)
			queue->oldest->row.timing = TIMING_ESTIMATED;
		job_done(event_jobs(event), queue->oldest, event->time);
	}
	if (!queue->driver_state)
		queue->driver_state =
			arena_allocate(&i915->arena, sizeof(*interrupts), event->timeline->error);
	interrupts = queue->driver_state;
	if (interrupts) {
		interrupts->latest[interrupts->count % LOOK_BACK].time = event->time;
		interrupts->latest[interrupts->count++ % LOOK_BACK].global = global;
	}
}

/* The earliest time by which the request is known to have ended. */
static int64_t ended_by(const struct open_job *job, const struct event *event)
{
	const struct interrupts *interrupts = job->queue->driver_state;
	const uint32_t global = event_u32(event, GLOBAL);
	int64_t time = job->noticed != NO_TIME ? job->noticed : event->time;

	for (size_t back = 1; interrupts && global && back <= MIN(interrupts->count, LOOK_BACK);
	     back++) {
		const size_t i = (interrupts->count - back) % LOOK_BACK;

		if (seqno_after(global, interrupts->latest[i].global) ||
		    interrupts->latest[i].time < job->ready)
			break;
		time = MIN(time, interrupts->latest[i].time);
	}
	return time;
}

static void decode_retire(void *state, const struct event *event)
{
	struct open_job *job = known_request(event);

	if (job)
		estimate_end(state, event, job, ended_by(job, event), true);
}

static void decode_wait_begin(void *state, const struct event *event)
{
	(void)state;
	gpu_wait_begin(event, I915,
		       name_printf(event->timeline, "i915 wait: %s",
				   engine_name(event->timeline, engine_of(event))->data));
}

static void decode_wait_end(void *state, const struct event *event)
{
	struct open_job *job = event_jobs(event) ? known_request(event) : NULL;

	(void)state;
	gpu_wait_end(event, I915);
	/* A wait can also time out; then a later one ends later, and corrects this. */
	if (job)
		job->noticed = event->time;
}

static void finish(void *state)
{
	struct i915 *i915 = state;

	map_finish(&i915->engines);
	contexts_finish(&i915->contexts);
	arena_finish(&i915->arena);
}

#define EVENT(event_name, function, when)                                                       \
	{                                                                                       \
		.system = "i915", .name = (event_name), .decode = (function), .wanted = (when), \
		.fields = { "dev",	 "seqno",   "ctx?",  "class?",                          \
			    "instance?", "engine?", "ring?", "global|global_seqno?",            \
			    "completed?" },                                                     \
	}
#define REQUEST(suffix, function, when)                \
	EVENT("i915_request_" suffix, function, when), \
		EVENT("i915_gem_request_" suffix, function, when)

static const struct event_decoder decoders[] = {
	REQUEST("queue", decode_queue, wants_jobs),
	REQUEST("add", decode_add, wants_jobs),
	REQUEST("in", decode_in, wants_jobs),
	REQUEST("out", decode_out, wants_jobs),
	REQUEST("retire", decode_retire, wants_jobs),
	REQUEST("wait_begin", decode_wait_begin, wants_zones),
	REQUEST("wait_end", decode_wait_end, NULL),
	EVENT("intel_engine_notify", decode_notify, wants_jobs),
	EVENT("i915_gem_request_notify", decode_notify, wants_jobs),
	EVENT("i915_gem_request_complete", decode_notify, wants_jobs),
	FENCE_EVENT("signaled", .decode = decode_signal, .wanted = wants_jobs,
		    .fields = { "context", "seqno" }),
	{ .system = "i915",
	  .name = "intel_gpu_freq_change",
	  .decode = decode_gpu_frequency,
	  .fields = { "freq|new_freq" } },
	{ 0 },
};

const struct decoder_set i915_decoders = {
	.decoders = decoders,

	.state_size = sizeof(struct i915),
	.finish = finish,
	.title = "Intel i915 jobs",
	.topic = TOPIC_GPU,
	.remedy = "sudo modprobe i915    # with an Intel GPU",
	.better_with = { "i915*request_in",
			 "boot a kernel with CONFIG_DRM_I915_LOW_LEVEL_TRACEPOINTS=y" },
	.also_recorded = { "i915:i915*request_submit", "i915:i915_request_guc_submit",
			   "i915:i915*request_execute", "i915:i915_gem_ring_dispatch" },
};
