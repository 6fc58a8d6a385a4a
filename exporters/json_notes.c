/* The JSON's arguments for what programs attach to their markers, and the deaths of processes. */
#include <inttypes.h>

#include "common/escape.h"
#include "exporters/json.h"

static void put_color_and_stack(struct json *json, bool has_color, uint32_t color,
				const struct name *stack)
{
	if (has_color)
		buffer_printf(json->out, "\"color\":\"%s\",", color_label(color).text);
	if (stack) {
		buffer_put(json->out, TEXT("\"stack\":\""));
		buffer_put(json->out, cells_name(&json->cells, stack));
		buffer_put(json->out, TEXT("\","));
	}
}

static void put_text(struct json *json, struct text text)
{
	buffer_put(json->out, TEXT("\"text\":\""));
	escape_json(json->out, text);
	buffer_put(json->out, TEXT("\","));
}

void json_put_noted_zone_args(struct json *json, const struct zone *zone)
{
	const struct zone_notes *notes = zone->notes;

	buffer_put(json->out, TEXT("\",\"args\":{"));
	if (notes->text.length)
		put_text(json, notes->text);
	/* Beyond this, a JSON number loses digits in JavaScript. */
	if (notes->has_value)
		buffer_printf(json->out,
			      notes->value > -(INT64_C(1) << 53) && notes->value < INT64_C(1) << 53
				      ? "\"value\":%" PRId64 ","
				      : "\"value\":\"%" PRId64 "\",",
			      notes->value);
	put_color_and_stack(json, notes->has_color, notes->color, notes->stack.functions);
	if (zone->file) {
		buffer_put(json->out, TEXT("\"file\":\""));
		buffer_put(json->out, cells_name(&json->cells, zone->file));
		buffer_printf(json->out, "\",\"line\":%" PRIu32 ",", zone->line);
	}
	buffer_printf(json->out, "\"complete\":%d}}", zone->complete);
}

void json_put_noted_message_args(struct json *json, const struct message *message)
{
	buffer_put(json->out, TEXT("\",\"args\":{"));
	put_color_and_stack(json, message->has_color, message->color, message->stack.functions);
	buffer_put(json->out, TEXT("\"text\":\""));
	escape_json(json->out, message->text);
	buffer_put(json->out, TEXT("\"}}"));
}

void json_death(struct sink *sink, const struct death *death)
{
	struct json *json = json_of(sink);
	const struct json_thread *thread = json_thread(json, death->thread);

	if (thread) {
		json_open_event(json, 'i', thread->track.ids, json_time(json, death->time));
		buffer_printf(json->out, ",\"s\":\"%c\",\"name\":\"died of %s\"}",
			      death->knows_thread ? 't' : 'p', signal_name(death->signal).text);
	}
}
