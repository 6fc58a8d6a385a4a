#include "presents/gl_timing.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "presents/gl.h"
#include "presents/gpu_marks.h"

/* From Khronos's registry, so that building needs no GL headers. */
#define GL_LIST_INDEX 0x0b33
#define GL_RENDERER 0x1f01
#define GL_VERSION 0x1f02
#define GL_EXTENSIONS 0x1f03
#define GL_NUM_EXTENSIONS 0x821d
#define GL_QUERY_COUNTER_BITS 0x8864
#define GL_QUERY_RESULT 0x8866
#define GL_QUERY_RESULT_AVAILABLE 0x8867
#define GL_TIMESTAMP 0x8e28
#define GL_CONTEXT_PROFILE_MASK 0x9126
#define GL_CONTEXT_COMPATIBILITY_PROFILE_BIT 2
#define GL_QUERY_BUFFER 0x9192
#define GL_QUERY_BUFFER_BINDING 0x9193

#define MOST_STAMPS 4096 /* that have not been read */

enum stamp_kind {
	JOB_BEGINS,
	JOB_ENDS,
	LABEL_BEGINS,
	LABEL_ENDS,
};

struct stamp {
	uint32_t query; /* 0 until it is first needed */
	enum stamp_kind kind;
	union {
		char name[LABEL_SIZE];
		struct submission submission;
	};
};

/* GLX or EGL. */
struct binding {
	const char *names[3];
	void *(*get_context)(void);
	void *(*get_display)(void);
	void *(*get_function)(const char *name);
	bool is_found; /* atomic */
};

/* One that has presented. Only the thread on which it is current uses it. */
struct context {
	struct context *older;
	const void *display, *handle; /* the latter is NULL once it is destroyed */
	const struct binding *binding;
	struct gpu_track track;
	bool is_timed, has_lists, has_query_buffers;
	bool times_frames;  /* else the layer below it does */
	bool needs_flushes; /* or all timestamps of a frame would be about the same */

	const char *(*get_string)(uint32_t name);
	void (*get_integer)(uint32_t name, int32_t *value);
	void (*get_integer64)(uint32_t name, uint64_t *value);
	void (*make_queries)(int32_t count, uint32_t *queries);
	void (*write_timestamp)(uint32_t query, uint32_t target);
	void (*get_result)(uint32_t query, uint32_t name, uint64_t *value);
	void (*bind_buffer)(uint32_t target, uint32_t buffer);
	void (*flush)(void);

	bool is_in_job;
	uint32_t depth, skipped; /* open labels with a timestamp, and those within that have none */
	uint32_t written, read;
	struct stamp *stamps; /* a ring */
	uint64_t job_start;
	struct submission submission;
	struct label_stack labels;
};

static struct binding bindings[] = {
	{ .names = { "glXGetCurrentContext", "glXGetCurrentDisplay", "glXGetProcAddressARB" } },
	{ .names = { "eglGetCurrentContext", "eglGetCurrentDisplay", "eglGetProcAddress" } },
};
static struct context *newest;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__thread bool gl_job_may_begin;
/* What an overlay draws during a swap belongs to no frame. */
static __thread bool is_swapping;

/* ---- Contexts ---- */

static void *find_function(const struct context *context, const char *name, const char *suffix)
{
	char whole[64];

	snprintf(whole, sizeof(whole), "%s%s", name, suffix);
	return context->binding->get_function(whole);
}

/* Each way of asking is an error in some versions, and the program would see that. */
static bool has_extension(const struct context *context, int version, const char *name)
{
	const char *(*get_nth)(uint32_t, uint32_t) = find_function(context, "glGetStringi", "");
	const char *all = version < 30 ? context->get_string(GL_EXTENSIONS) : NULL;
	int32_t count = 0;

	if (version >= 30 && get_nth)
		context->get_integer(GL_NUM_EXTENSIONS, &count);
	for (uint32_t i = 0; i < (uint32_t)count; i++)
		if (strcmp(get_nth(GL_EXTENSIONS, i), name) == 0)
			return true;
	return all && strstr(all, name);
}

static bool has_display_lists(const struct context *context, int version)
{
	int32_t profile = 0;

	if (version < 32)
		return version < 31 || has_extension(context, version, "GL_ARB_compatibility");
	context->get_integer(GL_CONTEXT_PROFILE_MASK, &profile);
	return profile & GL_CONTEXT_COMPATIBILITY_PROFILE_BIT;
}

/* Returns why the context cannot be timed, or NULL. */
static const char *find_timer(struct context *context, const char *version_text)
{
	const bool is_es = strncmp(version_text, "OpenGL ES", strlen("OpenGL ES")) == 0;
	const char *digits = version_text + strcspn(version_text, "123456789");
	const int version = strlen(digits) >= 3 ? 10 * (digits[0] - '0') + digits[2] - '0' : 0;
	const char *suffix = is_es ? "EXT" : "";
	void (*get_query)(uint32_t, uint32_t, int32_t *) =
		find_function(context, "glGetQueryiv", suffix);
	int32_t bits = 0;

	if (is_es && !has_extension(context, version, "GL_EXT_disjoint_timer_query"))
		return "its driver lacks GL_EXT_disjoint_timer_query";
	if (!is_es && version < 33 && !has_extension(context, version, "GL_ARB_timer_query"))
		return "its driver lacks GL_ARB_timer_query";
	context->get_integer64 =
		find_function(context, "glGetInteger64v", version < 30 ? suffix : "");
	context->make_queries = find_function(context, "glGenQueries", suffix);
	context->write_timestamp = find_function(context, "glQueryCounter", suffix);
	context->get_result = find_function(context, "glGetQueryObjectui64v", suffix);
	context->bind_buffer = find_function(context, "glBindBuffer", "");
	context->flush = find_function(context, "glFlush", "");
	if (get_query && context->get_integer64 && context->make_queries &&
	    context->write_timestamp && context->get_result && context->bind_buffer &&
	    context->flush)
		get_query(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
	if (bits <= 0 || bits > 64)
		return "it has no timestamps";
	context->track.bits = (uint32_t)bits;
	context->track.period = 1;
	context->has_lists = !is_es && has_display_lists(context, version);
	context->has_query_buffers =
		!is_es &&
		(version >= 44 || has_extension(context, version, "GL_ARB_query_buffer_object"));
	context->stamps = calloc(MOST_STAMPS, sizeof(*context->stamps));
	return context->stamps ? NULL : "there was no room for queries";
}

static void set_up(struct context *context)
{
	const char *renderer, *version, *obstacle;
	char device[64];

	context->get_string = find_function(context, "glGetString", "");
	context->get_integer = find_function(context, "glGetIntegerv", "");
	if (!context->get_string || !context->get_integer ||
	    !(renderer = context->get_string(GL_RENDERER)) ||
	    !(version = context->get_string(GL_VERSION)))
		return;
	name_device(device, sizeof(device), renderer);
	snprintf(context->track.name, sizeof(context->track.name), "%s: GL", device);
	context->times_frames = !strstr(renderer, "zink");
	context->needs_flushes = context->times_frames && strstr(renderer, "llvmpipe");
	obstacle = find_timer(context, version);
	if (obstacle)
		mark_untimed(context->track.name, obstacle);
	context->is_timed = !obstacle;
}

static struct context *find_context(const struct binding *binding)
{
	const void *handle = LOAD(binding->is_found) ? binding->get_context() : NULL;
	struct context *context = handle ? LOAD(newest) : NULL;

	while (context && (LOAD(context->handle) != handle || context->binding != binding))
		context = context->older;
	return context;
}

/* NULL unless it is timed. */
static struct context *current_context(void)
{
	for (size_t i = 0; !is_swapping && i < ARRAY_SIZE(bindings); i++) {
		struct context *context = find_context(&bindings[i]);

		if (context)
			return context->is_timed ? context : NULL;
	}
	return NULL;
}

/* Entries are never freed, so that readers need no lock. The lock is held. */
static void add_context(struct binding *binding)
{
	struct context *context = newest;

	if (!binding->is_found) {
		binding->get_context = gl_find_in_libraries(binding->names[0]);
		binding->get_display = gl_find_in_libraries(binding->names[1]);
		binding->get_function = gl_find_in_libraries(binding->names[2]);
		STORE(binding->is_found,
		      binding->get_context && binding->get_display && binding->get_function);
	}
	if (!binding->is_found || !binding->get_context())
		return;
	while (context && context->handle)
		context = context->older;
	if (context) {
		free(context->stamps);
		memset(&context->binding, 0, sizeof(*context) - offsetof(struct context, binding));
	} else if ((context = calloc(1, sizeof(*context)))) {
		context->older = newest;
		STORE(newest, context);
	} else {
		return;
	}
	context->binding = binding;
	context->display = binding->get_display();
	set_up(context);
	STORE(context->handle, binding->get_context());
}

/* Its queries go with it. */
void gl_timing_forget_context(const void *display, const void *handle)
{
	pthread_mutex_lock(&lock);
	for (struct context *context = newest; context; context = context->older)
		if (handle ? context->handle == handle : context->display == display)
			STORE(context->handle, NULL);
	pthread_mutex_unlock(&lock);
}

/* ---- Writing timestamps ---- */

/* Room is kept for the ends of all that has begun. */
static bool has_room(const struct context *context)
{
	return context->written - context->read + context->depth + 3 <= MOST_STAMPS;
}

/* A query would become part of the list. */
static bool is_compiling_list(const struct context *context)
{
	int32_t list = 0;

	if (context->has_lists)
		context->get_integer(GL_LIST_INDEX, &list);
	return list;
}

static struct stamp *write_stamp(struct context *context, enum stamp_kind kind)
{
	struct stamp *stamp = &context->stamps[context->written++ % MOST_STAMPS];

	if (!stamp->query)
		context->make_queries(1, &stamp->query);
	stamp->kind = kind;
	context->write_timestamp(stamp->query, GL_TIMESTAMP);
	if (context->needs_flushes && kind != JOB_ENDS)
		context->flush();
	return stamp;
}

void gl_timing_begin_job(void)
{
	struct context *context = current_context();
	struct submission submission;

	gl_job_may_begin = false;
	if (!context || !context->times_frames || context->is_in_job || !has_room(context) ||
	    !mark_is_active())
		return;
	gl_job_may_begin = is_compiling_list(context);
	if (gl_job_may_begin)
		return;
	context->is_in_job = true;
	submission = submission_now();
	write_stamp(context, JOB_BEGINS)->submission = submission;
}

static void end_job(struct context *context)
{
	if (context && context->is_in_job && !is_compiling_list(context)) {
		context->is_in_job = false;
		write_stamp(context, JOB_ENDS);
	}
}

void gl_timing_end_job(void)
{
	end_job(current_context());
	gl_job_may_begin = true;
}

void gl_timing_push_label(const char *name, int32_t length)
{
	struct context *context = current_context();

	if (!context)
		return;
	if (gl_job_may_begin)
		gl_timing_begin_job();
	if (context->skipped || !name || !has_room(context) || !mark_is_active() ||
	    is_compiling_list(context)) {
		context->skipped++;
		return;
	}
	context->depth++;
	copy_label(write_stamp(context, LABEL_BEGINS)->name, name,
		   length < 0 ? SIZE_MAX : (size_t)length);
}

void gl_timing_pop_label(void)
{
	struct context *context = current_context();

	if (context && context->skipped) {
		context->skipped--;
	} else if (context && context->depth && !is_compiling_list(context)) {
		context->depth--;
		write_stamp(context, LABEL_ENDS);
	}
}

void gl_timing_before_swap(const char *call)
{
	struct binding *binding = &bindings[*call == 'e'];
	struct context *context = find_context(binding);

	if (!context) {
		pthread_mutex_lock(&lock);
		add_context(binding);
		pthread_mutex_unlock(&lock);
	}
	end_job(context);
	is_swapping = true;
}

/* ---- Reading them ---- */

static bool read_counter(void *context, uint64_t *ticks)
{
	*ticks = 0;
	((const struct context *)context)->get_integer64(GL_TIMESTAMP, ticks);
	return *ticks;
}

static void report(struct context *context, const struct stamp *stamp, uint64_t ticks)
{
	if (stamp->kind == JOB_BEGINS) {
		context->job_start = ticks;
		context->submission = stamp->submission;
	} else if (stamp->kind == LABEL_BEGINS) {
		label_begin(&context->labels, stamp->name, ticks);
	} else if (stamp->kind == LABEL_ENDS) {
		label_end(&context->labels, &context->track, ticks);
	} else if (ticks != NO_TICKS && context->job_start != NO_TICKS) {
		mark_job(&context->track, context->job_start, ticks, context->submission);
	}
}

static void collect(struct context *context)
{
	for (; context->read != context->written; context->read++) {
		const struct stamp *stamp = &context->stamps[context->read % MOST_STAMPS];
		uint64_t is_there = 0, ticks = NO_TICKS;

		context->get_result(stamp->query, GL_QUERY_RESULT_AVAILABLE, &is_there);
		if (!is_there)
			return;
		context->get_result(stamp->query, GL_QUERY_RESULT, &ticks);
		track_calibrate(&context->track, read_counter, context);
		report(context, stamp, ticks);
	}
	/* Starting over keeps the number of queries small. */
	context->read = context->written = 0;
}

void gl_timing_after_swap(void)
{
	struct context *context;
	int32_t buffer = 0;

	is_swapping = false;
	gl_job_may_begin = true;
	context = current_context();
	if (!context)
		return;
	/* With a query buffer bound, results would be written into that. */
	if (context->has_query_buffers)
		context->get_integer(GL_QUERY_BUFFER_BINDING, &buffer);
	if (buffer)
		context->bind_buffer(GL_QUERY_BUFFER, 0);
	collect(context);
	if (buffer)
		context->bind_buffer(GL_QUERY_BUFFER, (uint32_t)buffer);
}
