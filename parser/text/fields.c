#include "parser/text/fields.h"

/* Bounds the backtracking. Only a placeholder that ends its layout may take more. */
#define MAX_INNER_TEXT 64

static size_t field_named(const struct field_finder *finder, struct text name)
{
	for (size_t i = 0; i < finder->name_count; i++)
		if (finder->names[i].name.length == name.length &&
		    finder->names[i].name.data[0] == name.data[0] &&
		    text_equals(finder->names[i].name, name))
			return finder->names[i].field;
	return EVENT_MAX_FIELDS;
}

static void compile_layout(const struct field_finder *finder, struct text layout,
			   struct layout_step *steps)
{
	const struct layout_step *const last = steps + MAX_LAYOUT_STEPS - 1;
	struct text name = TEXT("");

	for (; steps < last && text_take_until(&layout, '{', &steps->literal); steps++) {
		steps->kind = text_take(&layout, TEXT("*")) ? STEP_TEXT : STEP_NUMBER;
		text_take_until(&layout, '}', &name);
		steps->field = field_named(finder, name);
	}
	*steps = (struct layout_step){ layout, STEP_END, EVENT_MAX_FIELDS };
}

void field_finder_init(struct field_finder *finder, const struct event_decoder *decoder)
{
	*finder = (struct field_finder){ 0 };
	for (size_t i = 0; i < EVENT_MAX_FIELDS && decoder->fields[i]; i++) {
		struct text spec = text_of(decoder->fields[i]);

		finder->required |= (uint32_t)!field_spec_is_optional(decoder->fields[i]) << i;
		while (finder->name_count < MAX_FIELD_NAMES &&
		       field_spec_next(&spec, &finder->names[finder->name_count].name))
			finder->names[finder->name_count++].field = i;
	}
	for (size_t i = 0; i < EVENT_MAX_LAYOUTS && decoder->layouts[i]; i++)
		compile_layout(finder, text_of(decoder->layouts[i]),
			       finder->layouts[finder->layout_count++]);
}

static size_t number_length(struct text text)
{
	const bool is_hex = text_starts_with(text, TEXT("0x"));
	size_t length = is_hex ? 2 : text.length && text.data[0] == '-';

	while (length < text.length &&
	       (is_digit(text.data[length]) ||
		(is_hex && (uint8_t)((text.data[length] | 0x20) - 'a') < 6)))
		length++;
	return length;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than a layout has placeholders */
static bool match(const struct layout_step *step, struct text text, struct text *values)
{
	for (;; step++) {
		size_t length;

		if (!text_take(&text, step->literal))
			return false;
		if (step->kind == STEP_END)
			return text.length == 0;
		if (step->kind == STEP_TEXT)
			break;
		length = number_length(text);
		if (length == 0)
			return false;
		values[step->field] = (struct text){ text.data, length };
		text = text_skip(text, length);
	}

	if (step[1].kind == STEP_END && step[1].literal.length == 0) {
		values[step->field] = text;
		return true;
	}
	for (size_t length = 0; length < MIN(text.length, MAX_INNER_TEXT); length++) {
		if (text.data[length] == step[1].literal.data[0] &&
		    match(step + 1, text_skip(text, length), values)) {
			values[step->field] = (struct text){ text.data, length };
			return true;
		}
	}
	return false;
}

static inline bool is_key_character(char c)
{
	return (uint8_t)((c | 0x20) - 'a') < 26 || c == '_' || c == '-' || c == '?' || is_digit(c);
}

static void close_value(struct text *value, const char *end)
{
	const char *comma;

	*value = text_between(value->data, MAX(end, value->data));
	comma = memchr(value->data, ',', value->length);
	if (comma && (comma + 1 == end || comma[1] == ' '))
		value->length = (size_t)(comma - value->data);
	while (value->length && is_space(text_end(*value)[-1]))
		value->length--;
}

/* "name=value", separated by spaces or by commas. A value may hold spaces, and runs to the next
 * name. */
static void split_pairs(const struct field_finder *finder, struct text payload, struct text *values)
{
	struct text rest = payload, before, *open = NULL;

	while (text_take_until(&rest, '=', &before)) {
		const char *start = text_end(before);
		struct text key;
		size_t field;

		while (start > before.data && is_key_character(start[-1]))
			start--;
		key = text_between(start, text_end(before));
		if (key.length == 0 || (start > payload.data && !is_space(start[-1])))
			continue;
		if (open)
			close_value(open, start);
		key.length -= key.length > 1 && text_end(key)[-1] == '?';
		field = field_named(finder, key);
		open = field < EVENT_MAX_FIELDS && !values[field].data ? &values[field] : NULL;
		if (open)
			open->data = rest.data;
	}
	if (open)
		close_value(open, text_end(payload));
}

static bool has_required(const struct field_finder *finder, const struct text *values)
{
	for (uint32_t left = finder->required; left; left &= left - 1)
		if (!values[__builtin_ctz(left)].data)
			return false;
	return true;
}

bool field_finder_find(struct field_finder *finder, struct text payload,
		       struct text values[EVENT_MAX_FIELDS + 1])
{
	for (size_t i = 0, layout = finder->latest_layout; i < finder->layout_count; i++) {
		memset(values, 0, EVENT_MAX_FIELDS * sizeof(*values));
		if (match(finder->layouts[layout], payload, values)) {
			finder->latest_layout = layout;
			return true;
		}
		layout = layout + 1 < finder->layout_count ? layout + 1 : 0;
	}
	memset(values, 0, EVENT_MAX_FIELDS * sizeof(*values));
	split_pairs(finder, payload, values);
	return has_required(finder, values);
}
