/* What tracemark.h writes: TEXT, a tab, perhaps one of gpuvis's keys, and "[tm KIND ...]". */
#include "parser/decode/markers.h"

/* Nested zones count from just above this id, which itself means "the innermost". */
#define INNERMOST_ID UINT64_C(4000000000)
#define MAX_MARKER_LENGTH 4096

/* Returns the text itself if it has no escapes, else a copy at `*room`, which it advances. */
static struct text unescape(struct text text, char **room)
{
	char *const start = *room;

	if (!memchr(text.data, '\\', text.length))
		return text;
	for (size_t i = 0; i < text.length; i++) {
		char c = text.data[i];

		if (c == '\\' && i + 1 < text.length) {
			c = text.data[++i];
			c = (char)(c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c);
		}
		*(*room)++ = c;
	}
	return text_between(start, *room);
}

/* Without process ids, as in trace-cmd's files, all threads count as one process. */
static struct zone_key process_key(const struct thread *thread, uint64_t id)
{
	return (struct zone_key){ KEYS_OF_PROCESS, (uint32_t)thread->pid, id };
}

bool marker_end_ctx(struct timeline *timeline, const struct zone_mark *mark, uint64_t id)
{
	if (id >= INNERMOST_ID && id <= UINT32_MAX &&
	    zone_pop(timeline, mark, STACK_NUMBERED, id == INNERMOST_ID ? ANY_ZONE_ID : id))
		return true;
	return zone_end(timeline, mark,
			(struct zone_key){ KEYS_OF_THREAD, mark->thread->index, (uint32_t)id }) ||
	       zone_end(timeline, mark, process_key(mark->thread, id));
}

/* " FILE:LINE" */
static void read_location(struct text location, struct zone_mark *mark, char **room)
{
	const char *colon = text_end(location);
	struct text digits;
	uint64_t line;

	while (colon > location.data && is_digit(colon[-1]))
		colon--;
	digits = text_between(colon--, text_end(location));
	if (colon > location.data && *colon == ':' && text_take_u64(&digits, &line)) {
		mark->file = unescape(text_between(location.data + 1, colon), room);
		mark->line = (uint32_t)line;
	}
}

static bool decode_counter(const struct marker *marker, struct text text)
{
	const char *colon = memrchr(text.data, ':', text.length);

	return colon && marker_counter(marker, marker->thread->pid, text_between(text.data, colon),
				       text_between(colon + 1, text_end(text)));
}

static bool decode_tagged(const struct marker *marker, struct text text, struct text tag)
{
	struct timeline *timeline = marker->timeline;
	char unescaped[MAX_MARKER_LENGTH], *room = unescaped, kind;
	struct zone_mark mark;
	uint64_t number = 0;

	if ((text_take(&tag, TEXT("(begin_ctx=")) || text_take(&tag, TEXT("(lduration=-"))) &&
	    !(text_take_u64(&tag, &number) && text_take(&tag, TEXT(") "))))
		return false;
	if (!text_take(&tag, TEXT("[tm ")) || tag.length == 0)
		return false;
	kind = tag.data[0];
	if (timeline->catalog->surveying && kind != 'd')
		return true;

	mark = marker_zone(marker, unescape(text, &room));
	read_location(text_skip(tag, 1), &mark, &room);
	if (kind == 'z')
		zone_push(timeline, &mark, STACK_NUMBERED, number);
	else if (kind == 'x')
		zone_begin(timeline, &mark, process_key(marker->thread, number), REPEAT_NESTS,
			   false);
	else if (kind == 'd' && number < (uint64_t)TIME_LIMIT)
		zone_whole(timeline, &mark, marker->time - (int64_t)number, marker->time);
	else if (kind == 'f')
		timeline_frame_mark(timeline, &(struct frame_mark){ marker->time, marker->thread });
	else if (kind != 'c' || !decode_counter(marker, mark.name))
		marker_message(marker, mark.name);
	return true;
}

bool decode_tracemark_marker(const struct marker *marker)
{
	struct text rest = marker->text, text;
	uint64_t id;

	if (text_end(rest)[-1] == ']' && rest.length <= MAX_MARKER_LENGTH) {
		rest.length--;
		return text_take_until(&rest, '\t', &text) && decode_tagged(marker, text, rest);
	}

	/* gpuvis's dialect would read this too, but half of all markers are such ends. */
	if (text_take(&rest, TEXT("(end_ctx=")) && text_take_u64(&rest, &id) &&
	    text_equals(rest, TEXT(")"))) {
		const struct zone_mark mark = marker_zone(marker, TEXT(""));

		marker_end_ctx(marker->timeline, &mark, id);
		return true;
	}
	return false;
}
