/* Marker text, in the dialects of docs/markers.md. Each dialect is a file beside this one. */
#pragma once

#include "format/marker_text.h"
#include "parser/timeline/zones.h"

/* tracemark's own markers repeat exactly, so their meaning is remembered. */
#define MARKER_CACHE_SIZE 1024

struct known_marker {
	const struct name *name, *file;
	uint64_t id;
	uint32_t line, color;
	uint8_t length;
	char text[159];
};

/* Starts zeroed, and serves one pass. */
struct marker_cache {
	struct known_marker zones[MARKER_CACHE_SIZE];
	struct marker_stacks *stacks; /* NULL until there is one */
	struct batch_sites *sites;    /* likewise */
	struct marker_images *images; /* likewise */
};

void marker_cache_finish(void *cache);

struct marker {
	struct timeline *timeline;
	struct marker_cache *cache;
	int64_t time;
	struct thread *thread;
	struct text text;
};

/* Trims the marker's text. Whatever no dialect claims becomes a message. */
void marker_decode(struct marker *marker);

/* Whether it is one of ours that names a thread or states a fact. */
bool marker_informs_survey(struct text text);

/* Each returns whether the marker was in its dialect. */
bool decode_tracemark_marker(const struct marker *marker);
bool decode_atrace_marker(const struct marker *marker);
bool decode_steamvr_marker(const struct marker *marker);
bool decode_gpuvis_marker(const struct marker *marker);

/* What one of tracemark's zone markers says, but for its number. */
struct zone_site {
	const struct name *name, *file;
	uint32_t line, color;
	char kind; /* its tag, TRACEMARK_UNTAGGED_END, or 0 if the text is no zone's */
};

struct zone_site marker_read_site(const struct marker *marker);
/* Does what the text with that number would. False, having done nothing, if it takes the text. */
bool marker_apply_site(struct timeline *timeline, int64_t time, const struct thread *thread,
		       const struct zone_site *site, uint64_t number);

/*
 * Decodes "TEXT<tab>[tm K ARGUMENTS]" for one letter K, from the table in marker_tracemark.c.
 * Both texts are unescaped, and last for the call. False makes the marker a message.
 * The survey skips most markers, and so does a pass for which markers.c's wanted() is false.
 */
typedef bool tag_decoder(const struct marker *marker, struct text text, struct text arguments);

tag_decoder decode_lock_tag, decode_memory_tag, decode_gpu_tag, decode_calls_tag, decode_image_tag;
/* Two verbs of the GPU's tag. The arguments are those after the verb. */
tag_decoder decode_pipeline, decode_pipeline_name;

tag_decoder decode_zone_name_tag, decode_zone_text_tag, decode_zone_value_tag,
	decode_zone_color_tag, decode_colored_message_tag, decode_thread_name_tag, decode_info_tag,
	decode_stack_tag, decode_fiber_tag;

/* The stack that the thread wrote for this marker, if it did. */
struct call_stack marker_take_stack(const struct marker *marker);
void marker_stacks_destroy(struct marker_stacks *stacks);

/* The name is interned only in a pass that has a use for zones. */
static inline struct zone_mark marker_zone(const struct marker *marker, struct text name)
{
	return (struct zone_mark){
		.time = marker->time,
		.thread = marker->thread,
		.name = marker->timeline->zones ? catalog_name(marker->timeline->catalog, name)
						: NULL,
	};
}

static inline struct zone_mark marker_nameless(const struct marker *marker)
{
	return (struct zone_mark){ .time = marker->time, .thread = marker->thread };
}

void marker_message(const struct marker *marker, struct text text);
/* Returns false, having done nothing, if the value is not a finite number. */
bool marker_counter(const struct marker *marker, int32_t pid, struct text name, struct text value,
		    struct text unit);
/* The `end_ctx` that tracemark's and gpuvis's dialects share. False if it closed nothing. */
bool marker_end_ctx(struct timeline *timeline, const struct zone_mark *mark, uint64_t id);
