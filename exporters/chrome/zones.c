/* The JSON's zones, which are most of its events. */
#include "exporters/chrome/json.h"

/* Goes on from the duration. */
static void put_ending(struct json *json, const struct zone *zone)
{
	struct buffer *out = json->out;

	/* Tracy's importer takes the place in the source from here. */
	if (zone->file) {
		buffer_put(out, TEXT(",\"loc\":\""));
		buffer_put(out, cells_name(&json->cells, zone->file));
		out->at = print_u64(print_text(buffer_room(out), TEXT(":")), zone->line);
		buffer_put_char(out, '"');
	}
	buffer_put(out, TEXT(",\"name\":\""));
	buffer_put(out, cells_name(&json->cells, zone->name));
	if (zone->notes) {
		json_put_noted_zone_args(json, zone);
	} else if (zone->file) {
		buffer_put(out, TEXT("\",\"args\":{\"file\":\""));
		buffer_put(out, cells_name(&json->cells, zone->file));
		out->at = print_u64(print_text(buffer_room(out), TEXT("\",\"line\":")), zone->line);
		if (zone->calls)
			out->at = print_u64(print_text(out->at, TEXT(",\"calls\":")), zone->calls);
		buffer_put(out, zone->complete ? TEXT("}}") : TEXT(",\"complete\":0}}"));
	} else {
		buffer_put(out,
			   zone->complete ? TEXT("\"}") : TEXT("\",\"args\":{\"complete\":0}}"));
	}
}

/* `ending` may be NULL. */
static __attribute__((noinline)) void put_and_remember(struct json *json, const struct zone *zone,
						       struct zone_ending *ending)
{
	const size_t most = cells_name(&json->cells, zone->name).length +
			    2 * cells_name(&json->cells, zone->file).length + 72;
	/* With this much room to spare, the buffer stays where it is. */
	const bool fits = most <= sizeof(ending->text) &&
			  (size_t)(json->out->end - json->out->at) >= most + BUFFER_ROOM;
	const char *start = json->out->at;

	put_ending(json, zone);
	if (ending && fits) {
		*ending = (struct zone_ending){ zone->name, zone->file, zone->line,
						(uint32_t)(json->out->at - start), "" };
		memcpy(ending->text, start, ending->length);
	}
}

void json_zone(struct sink *sink, const struct zone *zone)
{
	struct json *json = json_of(sink);
	struct json_thread *thread = json_thread(json, zone->thread);
	const int64_t start = json_time(json, zone->start);
	struct span span = { start + zone->start_order,
			     json_time(json, zone->end) + zone->end_order };
	const bool is_plain = zone->complete && !zone->notes && !zone->calls;
	struct zone_ending *ending =
		&json->endings[(zone->name->index * 31 + zone->line) % ZONE_ENDINGS];
	struct track *track;
	char *at;

	if (!thread)
		return;
	span.end = MAX(span.end, span.start);
	track = &thread->track;
	if (zone->overlaps || !track_place(json, track, &span, start))
		track = lanes_place(json, &thread->overflow, &span, start);
	if (!track)
		return;

	json->out->at = json_print_slice(json, buffer_room(json->out), track, span);
	if (is_plain && ending->name == zone->name && ending->file == zone->file &&
	    ending->line == zone->line) {
		at = memcpy(buffer_room(json->out), ending->text, sizeof(ending->text));
		json->out->at = at + ending->length;
	} else {
		put_and_remember(json, zone, is_plain ? ending : NULL);
	}
}
