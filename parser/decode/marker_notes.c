/* Markers that say more about a zone, a message, a thread or the program. */
#include "parser/decode/markers.h"
#include "parser/timeline/fibers.h"

/* The rest of the arguments: nothing for the innermost zone, or "ID LINE". */
static bool parse_target(struct text rest, struct zone_target *target)
{
	uint64_t line;

	*target = INNERMOST_ZONE;
	if (!rest.length)
		return true;
	text_take(&rest, TEXT(" "));
	if (!text_take_u64(&rest, &target->id) || !text_take(&rest, TEXT(" ")) ||
	    !text_take_u64(&rest, &line))
		return false;
	target->line = (uint32_t)line;
	return !rest.length;
}

static bool take_color(struct text *digits, uint32_t *color)
{
	uint64_t value;

	if (!text_take_hex(digits, &value))
		return false;
	*color = (uint32_t)value & 0xffffff;
	return true;
}

/* Text for a zone that began before the recording stays, as a message. */

bool decode_zone_name_tag(const struct marker *marker, struct text text, struct text arguments)
{
	const struct zone_mark mark = marker_zone(marker, text);
	struct zone_target target;

	return parse_target(arguments, &target) && zone_rename(marker->timeline, &mark, target);
}

bool decode_zone_text_tag(const struct marker *marker, struct text text, struct text arguments)
{
	struct zone_target target;

	return parse_target(arguments, &target) &&
	       zone_annotate_target(marker->timeline, marker->thread, target,
				    &(struct zone_notes){ .text = text });
}

bool decode_zone_value_tag(const struct marker *marker, struct text text, struct text arguments)
{
	struct zone_notes notes = { .text = text, .has_value = true };
	struct zone_target target;

	if (!text_take_i64(&arguments, &notes.value) || !parse_target(arguments, &target))
		return false;
	zone_annotate_target(marker->timeline, marker->thread, target, &notes);
	return true;
}

bool decode_zone_color_tag(const struct marker *marker, struct text text, struct text arguments)
{
	struct zone_notes notes = { .text = text, .has_color = true };
	struct zone_target target;

	if (!take_color(&arguments, &notes.color) || !parse_target(arguments, &target))
		return false;
	zone_annotate_target(marker->timeline, marker->thread, target, &notes);
	return true;
}

bool decode_colored_message_tag(const struct marker *marker, struct text text,
				struct text arguments)
{
	struct message message = { .time = marker->time, .thread = marker->thread, .text = text };

	message.has_color = take_color(&arguments, &message.color) && !arguments.length;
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

bool decode_fiber_tag(const struct marker *marker, struct text text, struct text arguments)
{
	struct catalog *catalog = marker->timeline->catalog;
	const struct zone_mark mark =
		text.length ? marker_zone(marker, text) : marker_nameless(marker);

	(void)arguments;
	if (catalog->surveying && text.length)
		fibers_expect(catalog, marker->thread, catalog_name(catalog, text));
	zones_switch_fiber(marker->timeline, &mark);
	return true;
}

bool decode_info_tag(const struct marker *marker, struct text text, struct text arguments)
{
	catalog_set_fact(marker->timeline->catalog, marker->thread, arguments, text);
	return true;
}
