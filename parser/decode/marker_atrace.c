/* Android's and Chromium's dialect: "PHASE|pid|..." */
#include "parser/decode/markers.h"

/* Takes the next field, which must not be empty. */
static bool take_field(struct text *rest, struct text *field)
{
	if (!text_take_until(rest, '|', field)) {
		*field = *rest;
		*rest = text_skip(*rest, rest->length);
	}
	return field->length;
}

static bool take_cookie(struct text *rest, uint64_t *cookie)
{
	struct text field;
	int64_t value;

	if (!take_field(rest, &field) || !text_take_i64(&field, &value) || text_trim(field).length)
		return false;
	*cookie = (uint64_t)value;
	return true;
}

/* S and F pair on their name; G and H on their track. */
static bool decode_async(const struct marker *marker, char phase, uint64_t pid, struct text rest)
{
	struct timeline *timeline = marker->timeline;
	struct zone_key key = { .space = phase == 'S' || phase == 'F' ? KEYS_OF_NAME
								      : KEYS_OF_TRACK };
	struct zone_mark mark;
	struct text label, name;

	if (!take_field(&rest, &label))
		return false;
	name = label;
	if ((phase == 'G' || (phase == 'H' && memchr(rest.data, '|', rest.length))) &&
	    !take_field(&rest, &name))
		return false;
	if (!take_cookie(&rest, &key.id))
		return false;
	if (!timeline->zones)
		return true;

	key.owner = labelled_owner(catalog_name(timeline->catalog, label), pid);
	mark = marker_zone(marker, name);
	if (phase == 'F' || phase == 'H')
		return zone_end(timeline, &mark, key);
	zone_begin(timeline, &mark, key, phase == 'S' ? REPEAT_IGNORED : REPEAT_NESTS, true);
	return true;
}

static bool decode_phase(const struct marker *marker, char phase, int32_t pid, struct text rest)
{
	const int32_t process = thread_claim_pid(marker->timeline->catalog, marker->thread, pid);
	struct zone_mark mark;
	struct text name, value;

	switch (phase) {
	case 'B':
		mark = marker_zone(marker, rest);
		zone_push(marker->timeline, &mark, STACK_PLAIN, 0);
		return true;
	case 'C':
		return take_field(&rest, &name) && take_field(&rest, &value) &&
		       marker_counter(marker, process, name, value, TEXT(""));
	case 'N':
		if (!take_field(&rest, &name))
			return false;
		/* fall through */
	case 'I':
		if (rest.length)
			marker_message(marker, rest);
		return rest.length;
	default:
		return decode_async(marker, phase, (uint64_t)pid, rest);
	}
}

bool decode_atrace_marker(const struct marker *marker)
{
	const char phase = marker->text.data[0];
	struct text rest = text_skip(marker->text, 1);
	uint64_t pid;

	if (phase == 'E' && (rest.length == 0 || rest.data[0] == '|')) {
		const struct zone_mark mark = marker_nameless(marker);

		zone_pop(marker->timeline, &mark, STACK_PLAIN, ANY_ZONE_ID);
		return true;
	}
	return text_take(&rest, TEXT("|")) && phase && strchr("BCSFINGH", phase) &&
	       text_take_u64(&rest, &pid) && pid <= INT32_MAX && text_take(&rest, TEXT("|")) &&
	       decode_phase(marker, phase, (int32_t)pid, rest);
}
