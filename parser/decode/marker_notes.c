/* Markers that say more about a zone, a message, a thread or the program. */
#include "parser/decode/markers.h"

static bool parse_color(struct text digits, uint32_t *color)
{
	uint64_t value;

	if (!text_take_hex(&digits, &value) || digits.length)
		return false;
	*color = (uint32_t)value & 0xffffff;
	return true;
}

/* Text for a zone that began before the recording stays, as a message. */

bool decode_zone_name_tag(const struct marker *marker, struct text text, struct text arguments)
{
	const struct zone_mark mark = marker_zone(marker, text);

	(void)arguments;
	return zone_rename(marker->timeline, &mark);
}

bool decode_zone_text_tag(const struct marker *marker, struct text text, struct text arguments)
{
	(void)arguments;
	return zone_annotate(marker->timeline, marker->thread,
			     &(struct zone_notes){ .text = text });
}

bool decode_zone_value_tag(const struct marker *marker, struct text text, struct text arguments)
{
	struct zone_notes notes = { .text = text, .has_value = true };

	if (!text_take_i64(&arguments, &notes.value) || arguments.length)
		return false;
	zone_annotate(marker->timeline, marker->thread, &notes);
	return true;
}

bool decode_zone_color_tag(const struct marker *marker, struct text text, struct text arguments)
{
	struct zone_notes notes = { .text = text, .has_color = true };

	if (!parse_color(arguments, &notes.color))
		return false;
	zone_annotate(marker->timeline, marker->thread, &notes);
	return true;
}

bool decode_colored_message_tag(const struct marker *marker, struct text text,
				struct text arguments)
{
	struct message message = { .time = marker->time, .thread = marker->thread, .text = text };

	message.has_color = parse_color(arguments, &message.color);
	message.stack = marker_take_stack(marker);
	timeline_message(marker->timeline, &message);
	return true;
}

bool decode_thread_name_tag(const struct marker *marker, struct text text, struct text arguments)
{
	(void)arguments;
	thread_give_name(marker->timeline->catalog, marker->thread, text);
	return true;
}

bool decode_info_tag(const struct marker *marker, struct text text, struct text arguments)
{
	catalog_set_fact(marker->timeline->catalog, marker->thread, arguments, text);
	return true;
}
