/* Members of an event's "args". */
#include "exporters/chrome/json.h"

#include <inttypes.h>

#include "common/escape.h"

void json_put_name(struct json *json, const char *key, const struct name *name)
{
	if (name) {
		buffer_printf(json->out, ",\"%s\":\"", key);
		buffer_put(json->out, cells_name(&json->cells, name));
		buffer_put_char(json->out, '"');
	}
}

void json_put_location(struct json *json, const char *file_key, const char *line_key,
		       const struct name *file, uint32_t line)
{
	json_put_name(json, file_key, file);
	if (file)
		buffer_printf(json->out, ",\"%s\":%" PRIu32, line_key, line);
}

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
