#include "parser/decode/markers.h"

#include <math.h>
#include <stdlib.h>

#include "format/limits.h"
#include "parser/decode/decoders.h"
#include "parser/decode/marker_batches.h"

static bool (*const dialects[])(const struct marker *marker) = {
	decode_tracemark_marker,
	decode_atrace_marker,
	decode_steamvr_marker,
	decode_gpuvis_marker,
};

void marker_decode(struct marker *marker)
{
	struct sink *sink = marker->timeline->sink;
	struct text text = marker->text;

	while (text.length && (text_end(text)[-1] == '\n' || text_end(text)[-1] == '\0'))
		text.length--;
	marker->text.length = text.length;
	if (text.length > MAX_MARKER_BYTES) {
		error_set(marker->timeline->error,
			  "a marker is longer than %d bytes, which is the limit", MAX_MARKER_BYTES);
		return;
	}
	if (sink->marker)
		sink->marker(sink, &(struct message){ .time = marker->time,
						      .thread = marker->thread,
						      .text = text });
	for (size_t i = 0; i < ARRAY_SIZE(dialects) && text.length; i++)
		if (dialects[i](marker))
			return;
	marker_message(marker, text);
}

void marker_message(const struct marker *marker, struct text text)
{
	timeline_message(marker->timeline, &(struct message){ .time = marker->time,
							      .thread = marker->thread,
							      .text = text,
							      .stack = marker_take_stack(marker) });
}

static bool parse_value(struct text value, struct counter *counter)
{
	struct text rest = value;
	char copy[64], *end;
	const bool negative = text_take(&rest, TEXT("-"));

	counter->is_integer = text_take_u64(&rest, &counter->magnitude) && rest.length == 0;
	if (counter->is_integer) {
		counter->real = negative ? -(double)counter->magnitude : (double)counter->magnitude;
		return true;
	}
	if (value.length == 0 || value.length >= sizeof(copy))
		return false;
	*(char *)mempcpy(copy, value.data, value.length) = '\0';
	counter->real = strtod(copy, &end);
	return end == copy + value.length && isfinite(counter->real);
}

bool marker_counter(const struct marker *marker, int32_t pid, struct text name, struct text value,
		    struct text unit)
{
	struct counter counter = { .time = marker->time, .pid = pid, .thread = marker->thread };

	if (!parse_value(text_trim(value), &counter))
		return false;
	if (marker->timeline->sink->counter) {
		counter.name = catalog_name(marker->timeline->catalog, name);
		counter.unit = unit.length ? catalog_name(marker->timeline->catalog, unit) : NULL;
		timeline_counter(marker->timeline, &counter);
	}
	return true;
}

static void decode_print(void *state, const struct event *event)
{
	marker_decode(&(struct marker){ event->timeline, state, event->time, event->thread,
					event_text(event, 0) });
}

/* The recorder's kprobe on older kernels. It reads on to a NUL, past the end of the write. */
static void decode_probed_write(void *state, const struct event *event)
{
	struct text text = event_text(event, 0);

	text.length = MIN(text.length, event_u32(event, 1));
	marker_decode(&(struct marker){ event->timeline, state, event->time, event->thread, text });
}

static bool tag_informs_survey(char tag)
{
	return tag == TRACEMARK_TAG_THREAD_NAME || tag == TRACEMARK_TAG_FACT;
}

bool marker_informs_survey(struct text text)
{
	return tag_informs_survey(marker_tag(text));
}

/* The survey notes that the optional headers are in use, when their first GPU zone began, and the
 * fibers. */
static bool is_for_survey(struct text text)
{
	const char tag = marker_tag(text);

	return tag == TRACEMARK_TAG_LOCK || tag == TRACEMARK_TAG_MEMORY ||
	       tag == TRACEMARK_TAG_GPU || tag == TRACEMARK_TAG_CALLS ||
	       tag == TRACEMARK_TAG_FIBER || tag_informs_survey(tag);
}

/* The survey also wants the process that atrace names, and any time that a key but a ctx states. */
static bool skim_print(void *state, const struct event *event)
{
	const struct text text = event_text(event, 0);
	bool has_ctx = false;

	if (text.length > 1 && text.data[1] == '|' && text.data[0] != 'E' &&
	    event->thread->pid == NO_ID)
		return false;
	(void)state;
	for (struct text rest = text, before; text_take_until(&rest, '=', &before);) {
		has_ctx = before.length >= 3 && memcmp(text_end(before) - 3, "ctx", 3) == 0;
		if (!has_ctx)
			return false;
	}
	return has_ctx || !is_for_survey(text);
}

void marker_cache_finish(void *cache)
{
	marker_stacks_destroy(((struct marker_cache *)cache)->stacks);
	batch_sites_destroy(((struct marker_cache *)cache)->sites);
	free(((struct marker_cache *)cache)->images);
}

static bool wanted(const struct timeline *timeline)
{
	return timeline->catalog->surveying || timeline->zones || timeline->sink->counter ||
	       timeline->sink->marker || timeline->sink->frame_mark ||
	       timeline->sink->frame_image || timeline->measured_jobs;
}

static const struct event_decoder decoders[] = {
	{ .system = "ftrace",
	  .name = "print",
	  .fields = { "buf" },
	  .decode = decode_print,
	  .skim = skim_print,
	  .layouts = { "{*buf}" },
	  .opens_with_name = true,
	  .not_recorded = true },
	{ .system = "tracemark",
	  .name = "batched_marker",
	  .fields = { "buf" },
	  .decode = decode_print,
	  .skim = skim_print,
	  .opens_with_name = true,
	  .not_recorded = true },
	{ .system = "tracemark",
	  .name = "batched_zone",
	  .fields = { "site", "number" },
	  .decode = decode_batched_zone,
	  .not_recorded = true },
	{ .name = "top_level_marker",
	  .fields = { "buf", "size" },
	  .decode = decode_probed_write,
	  .layouts = { "{*} size={size} buf=\"{*buf}\"" } },
	{ 0 },
};

const struct decoder_set marker_decoders = { .decoders = decoders,
					     .wanted = wanted,
					     .finish = marker_cache_finish,
					     .state_size = sizeof(struct marker_cache),
					     .from_all_buffers = true };
