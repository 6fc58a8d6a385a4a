/* What tracemark.h writes: TEXT, a tab, perhaps one of gpuvis's keys, and "[tm KIND ...]". */
#include "parser/decode/markers.h"
#include "parser/decode/signature.h"
#include "parser/timeline/presents.h"

static tag_decoder decode_counter_tag, decode_moved_end_tag, decode_present_tag,
	decode_presented_tag;

/* The kinds of marker that other files decode, by their letter. */
static tag_decoder *const tag_decoders[UINT8_MAX + 1] = {
	[TRACEMARK_TAG_COUNTER] = decode_counter_tag,
	[TRACEMARK_TAG_ZONE_NAME] = decode_zone_name_tag,
	[TRACEMARK_TAG_ZONE_TEXT] = decode_zone_text_tag,
	[TRACEMARK_TAG_ZONE_VALUE] = decode_zone_value_tag,
	[TRACEMARK_TAG_ZONE_COLOR] = decode_zone_color_tag,
	[TRACEMARK_TAG_COLORED] = decode_colored_message_tag,
	[TRACEMARK_TAG_THREAD_NAME] = decode_thread_name_tag,
	[TRACEMARK_TAG_FACT] = decode_info_tag,
	[TRACEMARK_TAG_STACK] = decode_stack_tag,
	[TRACEMARK_TAG_LOCK] = decode_lock_tag,
	[TRACEMARK_TAG_MEMORY] = decode_memory_tag,
	[TRACEMARK_TAG_GPU] = decode_gpu_tag,
	[TRACEMARK_TAG_CALLS] = decode_calls_tag,
	[TRACEMARK_TAG_IMAGE] = decode_image_tag,
	[TRACEMARK_TAG_FIBER] = decode_fiber_tag,
	[TRACEMARK_TAG_MOVED_END] = decode_moved_end_tag,
	[TRACEMARK_TAG_PRESENT] = decode_present_tag,
	[TRACEMARK_TAG_PRESENTED] = decode_presented_tag,
};

/* Without process ids, as in trace-cmd's files, all threads count as one process. */
static struct zone_key process_key(const struct thread *thread, uint64_t id)
{
	return (struct zone_key){ KEYS_OF_PROCESS, (uint32_t)thread->pid, id };
}

bool marker_end_ctx(struct timeline *timeline, const struct zone_mark *mark, uint64_t id)
{
	if (id >= TRACEMARK_INNERMOST_ID && id <= UINT32_MAX &&
	    zone_pop(timeline, mark, STACK_NUMBERED,
		     id == TRACEMARK_INNERMOST_ID ? ANY_ZONE_ID : id))
		return true;
	return zone_end(timeline, mark,
			(struct zone_key){ KEYS_OF_THREAD, mark->thread->index, (uint32_t)id }) ||
	       zone_end(timeline, mark, process_key(mark->thread, id));
}

/* Takes any " STYLE" off the end of a zone's tag. */
static uint32_t take_style(struct text *tag)
{
	const char *start = text_end(*tag);
	struct text digits;
	uint64_t style;

	while (start > tag->data && is_digit(start[-1]))
		start--;
	digits = text_between(start, text_end(*tag));
	if (start - tag->data < 2 || start[-1] != ' ' || !is_digit(start[-2]) ||
	    !text_take_u64(&digits, &style))
		return 0;
	*tag = text_between(tag->data, start - 1);
	return (uint32_t)style;
}

/* " FILE:LINE", where line 0 is no place. */
static void read_location(struct catalog *catalog, struct text location, struct zone_site *site,
			  char **room)
{
	const char *colon = text_end(location);
	struct text digits;
	uint64_t line;

	while (colon > location.data && is_digit(colon[-1]))
		colon--;
	digits = text_between(colon--, text_end(location));
	if (colon > location.data && *colon == ':' && text_take_u64(&digits, &line) && line) {
		site->file = catalog_name(
			catalog, marker_unescape(text_between(location.data + 1, colon), room));
		site->line = (uint32_t)line;
	}
}

static bool decode_counter_tag(const struct marker *marker, struct text text, struct text arguments)
{
	const char *colon = memrchr(text.data, ':', text.length);

	return colon && marker_counter(marker, marker->thread->pid, text_between(text.data, colon),
				       text_between(colon + 1, text_end(text)), arguments);
}

/* "TID ID". In a PID namespace the thread's id is not ours, and the zone then stays open. */
static bool decode_moved_end_tag(const struct marker *marker, struct text text,
				 struct text arguments)
{
	const struct zone_mark mark = marker_nameless(marker);
	const struct thread *first;
	uint64_t tid, id;

	if (text.length || !text_take_u64(&arguments, &tid) || tid > INT32_MAX ||
	    !text_take(&arguments, TEXT(" ")) || !text_take_u64(&arguments, &id))
		return false;
	first = thread_of(marker->timeline->catalog, (int32_t)tid);
	if (first->pid == marker->thread->pid)
		zone_end_moved(marker->timeline, &mark, first, id);
	return true;
}

static void mark_frame(const struct marker *marker, struct text set, enum frame_edge edge)
{
	struct timeline *timeline = marker->timeline;

	if (timeline->sink->frame_mark)
		timeline_frame_mark(timeline,
				    &(struct frame_mark){ marker->time, marker->thread,
							  catalog_name(timeline->catalog, set),
							  .edge = edge });
}

static bool take_handle(struct text *arguments, uint64_t *handle)
{
	text_take(arguments, TEXT(" "));
	return text_take_u64(arguments, handle);
}

/* The arguments are the surfaces. Without any, no result follows. */
static bool decode_present_tag(const struct marker *marker, struct text call, struct text arguments)
{
	struct timeline *timeline = marker->timeline;
	uint64_t handle;

	if (!arguments.length)
		mark_frame(marker, call, FRAME_PRESENT);
	while (timeline->presents && take_handle(&arguments, &handle))
		present_begins(timeline,
			       &(struct frame_mark){ marker->time, marker->thread,
						     catalog_name(timeline->catalog, call),
						     .edge = FRAME_PRESENT },
			       handle);
	return true;
}

/* The arguments are the surfaces that it failed for. */
static bool decode_presented_tag(const struct marker *marker, struct text call,
				 struct text arguments)
{
	(void)call;
	for (uint64_t handle; take_handle(&arguments, &handle);)
		present_fails(marker->timeline, marker->thread, handle);
	present_returns(marker->timeline, marker->thread, false);
	return true;
}

/* Zones differ in the start of their name, in their line, or in the depth that ends their id. */
static size_t cache_slot(struct text text)
{
	const char *bracket = memrchr(text.data, '[', text.length);
	uint64_t first, last;

	if (!bracket || bracket - text.data < 8)
		return 0;
	memcpy(&first, text.data, sizeof(first));
	memcpy(&last, text_end(text) - sizeof(last), sizeof(last));
	return (size_t)hash_pair(first + (uint8_t)bracket[-3], last) % MARKER_CACHE_SIZE;
}

static void remember(struct known_marker *known, struct text text, const struct zone_site *site,
		     uint64_t id)
{
	if (text.length <= sizeof(known->text)) {
		*known = (struct known_marker){ site->name,  site->file,	   id, site->line,
						site->color, (uint8_t)text.length, "" };
		memcpy(known->text, text.data, text.length);
	}
}

/* Takes a marker that ends in ']' apart. `*tag` begins with its kind. */
static bool split(struct text marker, struct text *text, uint64_t *number, struct text *tag)
{
	*tag = (struct text){ marker.data, marker.length - 1 };
	if (tag->length >= MAX_MARKER_LENGTH || !text_take_until(tag, '\t', text))
		return false;
	if ((text_take(tag, TEXT(TRACEMARK_KEY_BEGIN)) ||
	     text_take(tag, TEXT(TRACEMARK_KEY_DURATION))) &&
	    !(text_take_u64(tag, number) && text_take(tag, TEXT(") "))))
		return false;
	return text_take(tag, TEXT(TRACEMARK_TAG_START)) && tag->length;
}

static bool is_zone_kind(char kind)
{
	return kind == TRACEMARK_TAG_NESTED_ZONE || kind == TRACEMARK_TAG_CTX_ZONE ||
	       kind == TRACEMARK_TAG_DURATION;
}

static struct zone_site read_site(const struct marker *marker, struct text name, struct text tag,
				  char *room)
{
	const uint32_t style = take_style(&tag);
	struct zone_site site = {
		.name = marker_zone(marker,
				    style & TRACEMARK_SIGNATURE ? signature_name(name) : name)
				.name,
		.color = style >> TRACEMARK_COLOR_SHIFT,
		.kind = tag.data[0],
	};

	if (marker->timeline->zones)
		read_location(marker->timeline->catalog, text_skip(tag, 1), &site, &room);
	return site;
}

struct zone_site marker_read_site(const struct marker *marker)
{
	char unescaped[MAX_MARKER_LENGTH], *room = unescaped;
	struct text line = marker->text, name, tag;
	uint64_t number;

	if (text_equals(line, TEXT(TRACEMARK_KEY_END "0)\n")))
		return (struct zone_site){ .kind = TRACEMARK_UNTAGGED_END };
	if (line.length < 2 || memcmp(text_end(line) - 2, "]\n", 2) != 0 ||
	    !split((struct text){ line.data, line.length - 1 }, &name, &number, &tag) ||
	    !is_zone_kind(tag.data[0]))
		return (struct zone_site){ 0 };
	name = marker_unescape(name, &room);
	return read_site(marker, name, tag, room);
}

__attribute__((flatten)) bool marker_apply_site(struct timeline *timeline, int64_t time,
						const struct thread *thread,
						const struct zone_site *site, uint64_t number)
{
	const struct zone_mark mark = { time,	    thread,	site->name,
					site->file, site->line, site->color };

	if (site->kind == TRACEMARK_UNTAGGED_END)
		marker_end_ctx(timeline, &mark, number);
	else if (site->kind == TRACEMARK_TAG_NESTED_ZONE)
		zone_push(timeline, &mark, STACK_NUMBERED, number);
	else if (site->kind == TRACEMARK_TAG_CTX_ZONE)
		zone_begin(timeline, &mark, process_key(thread, number), REPEAT_NESTS, false);
	else if (site->kind == TRACEMARK_TAG_DURATION && number < (uint64_t)TIME_LIMIT)
		zone_whole(timeline, &mark, time - (int64_t)number, time);
	else
		return false;
	return true;
}

static __attribute__((noinline)) bool decode_tagged(const struct marker *marker,
						    struct known_marker *known)
{
	char unescaped[MAX_MARKER_LENGTH], *room = unescaped, kind;
	struct text tag, text;
	uint64_t number = 0;

	if (!split(marker->text, &text, &number, &tag))
		return false;
	kind = tag.data[0];
	text = marker_unescape(text, &room);

	if (is_zone_kind(kind)) {
		const struct zone_site site = read_site(marker, text, tag, room);

		if (kind == TRACEMARK_TAG_NESTED_ZONE)
			remember(known, marker->text, &site, number);
		if (!marker_apply_site(marker->timeline, marker->time, marker->thread, &site,
				       number))
			marker_message(marker, text);
	} else if (kind == TRACEMARK_TAG_FRAME) {
		mark_frame(marker, TEXT(MAIN_FRAME_SET), FRAME_BOUNDARY);
	} else if (kind == TRACEMARK_TAG_NAMED_FRAME) {
		mark_frame(marker, text, FRAME_BOUNDARY);
	} else if (kind == TRACEMARK_TAG_FRAME_BEGIN || kind == TRACEMARK_TAG_FRAME_END) {
		mark_frame(marker, text,
			   kind == TRACEMARK_TAG_FRAME_BEGIN ? FRAME_BEGIN : FRAME_END);
	} else {
		tag_decoder *decode = tag_decoders[(uint8_t)kind];

		tag = marker_unescape(text_skip(tag, MIN(tag.length, 2)), &room);
		if (!decode || !decode(marker, text, tag))
			marker_message(marker, text);
	}
	return true;
}

bool decode_tracemark_marker(const struct marker *marker)
{
	struct zone_mark mark = marker_nameless(marker);
	struct text rest = marker->text;
	const char *tab;
	uint64_t id;

	if (text_end(rest)[-1] == ']') {
		struct known_marker *known = &marker->cache->zones[cache_slot(rest)];

		if (!text_equals(rest, (struct text){ known->text, known->length }))
			return decode_tagged(marker, known);
		mark.name = known->name;
		mark.file = known->file;
		mark.line = known->line;
		mark.color = known->color;
		zone_push(marker->timeline, &mark, STACK_NUMBERED, known->id);
		return true;
	}

	/* gpuvis's dialect would read this too, but half of all markers are such ends. */
	if (text_end(rest)[-1] != ')')
		return false;
	tab = memchr(rest.data, '\t', rest.length);
	if (tab) /* the name before it is for gpuvis */
		rest = text_between(tab + 1, text_end(rest));
	if (!text_take(&rest, TEXT(TRACEMARK_KEY_END)) || !text_take_u64(&rest, &id) ||
	    rest.length != 1)
		return false;
	marker_end_ctx(marker->timeline, &mark, id);
	return true;
}
