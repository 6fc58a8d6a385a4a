#include "parser/decode/markers.h"

#include <math.h>
#include <stdlib.h>

#include "parser/decode/decoders.h"

static bool (*const dialects[])(const struct marker *marker) = {
	decode_tracemark_marker,
	decode_atrace_marker,
	decode_steamvr_marker,
	decode_gpuvis_marker,
};

void marker_decode(struct marker marker)
{
	while (marker.text.length &&
	       (text_end(marker.text)[-1] == '\n' || text_end(marker.text)[-1] == '\0'))
		marker.text.length--;
	for (size_t i = 0; i < ARRAY_SIZE(dialects) && marker.text.length; i++)
		if (dialects[i](&marker))
			return;
	marker_message(&marker, marker.text);
}

void marker_message(const struct marker *marker, struct text text)
{
	timeline_message(marker->timeline, &(struct message){ marker->time, marker->thread, text });
}

static bool parse_value(struct text value, struct counter *counter)
{
	struct text rest = value;
	char copy[64], *end;

	counter->is_integer = text_take_i64(&rest, &counter->integer) && rest.length == 0;
	if (counter->is_integer) {
		counter->real = (double)counter->integer;
		return true;
	}
	if (value.length == 0 || value.length >= sizeof(copy))
		return false;
	*(char *)mempcpy(copy, value.data, value.length) = '\0';
	counter->real = strtod(copy, &end);
	return end == copy + value.length && isfinite(counter->real);
}

bool marker_counter(const struct marker *marker, int32_t pid, struct text name, struct text value)
{
	struct counter counter = { .time = marker->time, .pid = pid, .thread = marker->thread };

	if (!parse_value(text_trim(value), &counter))
		return false;
	if (marker->timeline->sink->counter) {
		counter.name = catalog_name(marker->timeline->catalog, name);
		timeline_counter(marker->timeline, &counter);
	}
	return true;
}

static void decode_print(void *state, const struct event *event)
{
	(void)state;
	marker_decode((struct marker){ event->timeline, event->time, event->thread,
				       event_text(event, 0) });
}

static bool wanted(const struct timeline *timeline)
{
	return timeline->catalog->surveying || timeline->zones || timeline->sink->counter ||
	       timeline->sink->frame_mark;
}

static const struct event_decoder decoders[] = {
	{ .system = "ftrace",
	  .name = "print",
	  .fields = { "buf" },
	  .decode = decode_print,
	  .layouts = { "{buf}" } },
	{ 0 },
};

const struct decoder_set marker_decoders = { .decoders = decoders,
					     .wanted = wanted,
					     .from_all_buffers = true };
