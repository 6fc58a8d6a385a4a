#include "parser/analysis/frame_source.h"

#include <fnmatch.h>

#include "common/units.h"

enum name_match {
	NAME_UNTRIED,
	NAME_MATCHES,
	NAME_DIFFERS,
};

static const struct {
	const char *word;
	enum source_kind kind;
	bool needs_name;
} spellings[] = {
	{ "auto", SOURCE_AUTO, false },	     { "marks", SOURCE_MARKS, false },
	{ "set", SOURCE_MARKS, true },	     { "presents", SOURCE_PRESENTS, false },
	{ "zone", SOURCE_ZONE, true },	     { "span", SOURCE_SPAN, true },
	{ "message", SOURCE_MESSAGE, true }, { "flips", SOURCE_FLIPS, false },
};

/* Zones that programs without our header begin once in each frame. */
static const char *const well_known_zones[] = {
	"[Ff]rame",
	"\\[Compositor] Begin Present(*",
	"Choreographer#doFrame*",
	"eglSwapBuffers*",
};

bool frame_source_parse(const char *string, struct frame_source *source)
{
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		struct text rest = text_of(string);

		if (!text_take(&rest, text_of(spellings[i].word)) ||
		    (rest.length && rest.data[0] != ':'))
			continue;
		*source = (struct frame_source){ .kind = spellings[i].kind,
						 .name = rest.length ? rest.data + 1 : NULL };
		return source->name ? *source->name : !spellings[i].needs_name;
	}
	*source = (struct frame_source){ .name = string };
	return *string;
}

const char *source_kind_name(enum source_kind kind)
{
	size_t i = 0;

	while (spellings[i].kind != kind)
		i++;
	return spellings[i].word;
}

static struct frame_cutter *cutter_of(struct sink *sink)
{
	return container_of(sink, struct frame_cutter, sink);
}

static bool takes(const struct frame_source *source, enum source_kind kind)
{
	if (source->kind != SOURCE_AUTO)
		return source->kind == kind;
	if (kind == SOURCE_ZONE || kind == SOURCE_MESSAGE)
		return source->name || (kind == SOURCE_ZONE && source->tries_zones);
	return kind != SOURCE_SPAN;
}

static bool matches(const struct frame_source *source, const struct name *name)
{
	if (source->name)
		return strcmp(source->name, name->data) == 0 ||
		       fnmatch(source->name, name->data, 0) == 0;
	for (size_t i = 0; i < ARRAY_SIZE(well_known_zones); i++)
		if (fnmatch(well_known_zones[i], name->data, 0) == 0)
			return true;
	return false;
}

static bool is_match(struct frame_cutter *cutter, const struct name *name)
{
	uint8_t *match = array_at(&cutter->name_matches, name->index, cutter->error);

	if (match && *match == NAME_UNTRIED)
		*match = matches(&cutter->source, name) ? NAME_MATCHES : NAME_DIFFERS;
	return match && *match == NAME_MATCHES;
}

static bool takes_name(struct frame_cutter *cutter, const struct name *name)
{
	return !cutter->source.name || is_match(cutter, name);
}

/* A thread whose process is unknown stands for itself. */
static uint64_t process_key(const struct thread *thread)
{
	return thread->pid == NO_ID ? (uint64_t)1 << 32 | thread->index : (uint32_t)thread->pid;
}

/* The zones or messages that match make one set for each owner, whatever their names. */
static struct frame_set *find_set(struct frame_cutter *cutter, enum source_kind kind,
				  const struct name *name, uint64_t owner)
{
	const bool by_name =
		kind == SOURCE_MARKS || kind == SOURCE_PRESENTS || kind == SOURCE_FLIPS;
	const uint64_t key = (uint64_t)kind << 32 | (by_name ? name->index : 0);
	struct frame_set *set = map_get(&cutter->sets_by_key, key, owner);

	if (set)
		return set;
	set = arena_allocate(&cutter->arena, sizeof(*set), cutter->error);
	if (!set || !array_extend(&cutter->sets, cutter->error))
		return NULL;
	*set = (struct frame_set){
		.index = (uint32_t)cutter->sets.count - 1,
		.kind = kind,
		.name = by_name || !cutter->source.name ? name_text(name)
							: text_of(cutter->source.name),
		.open_since = NO_TIME,
		.last_end = NO_TIME,
	};
	cutter->sets.items[set->index] = set;
	map_put(&cutter->sets_by_key, key, owner, set, cutter->error);
	return set;
}

static void end_frame(struct frame_cutter *cutter, struct frame_set *set, int64_t time,
		      const struct thread *thread)
{
	const int64_t start = set->open_since;

	set->open_since = NO_TIME;
	set->thread = thread;
	if (start == NO_TIME || start > time || start < set->last_end)
		return;
	set->last_end = time;
	cutter->visit(cutter,
		      &(struct frame_span){ start, time, set, thread, set->count++,
					    start >= cutter->lossless_since, cutter->is_flushing });
}

static void cut(struct frame_cutter *cutter, struct frame_set *set, int64_t time,
		const struct thread *thread)
{
	if (set && time > set->open_since) {
		end_frame(cutter, set, time, thread);
		set->open_since = time;
	}
}

static void take_mark(struct sink *sink, const struct frame_mark *mark)
{
	struct frame_cutter *cutter = cutter_of(sink);
	const enum source_kind kind = mark->edge == FRAME_PRESENT ? SOURCE_PRESENTS : SOURCE_MARKS;
	struct frame_set *set;

	if (!takes(&cutter->source, kind) || !takes_name(cutter, mark->set))
		return;
	set = find_set(cutter, kind, mark->set, process_key(mark->thread));
	if (!set)
		return;
	if (mark->edge == FRAME_BEGIN) {
		set->has_pauses = true;
		set->open_since = mark->time;
		set->thread = mark->thread;
	} else if (mark->edge == FRAME_END) {
		end_frame(cutter, set, mark->time, mark->thread);
	} else {
		cut(cutter, set, mark->time, mark->thread);
	}
}

static void take_zone(struct sink *sink, const struct zone *zone)
{
	struct frame_cutter *cutter = cutter_of(sink);
	struct frame_set *set;

	if (is_match(cutter, zone->name)) {
		set = find_set(cutter, SOURCE_ZONE, zone->name, zone->thread->index);
		cut(cutter, set, zone->start, zone->thread);
	}
}

static void take_span(struct sink *sink, const struct zone *zone)
{
	struct frame_cutter *cutter = cutter_of(sink);
	struct frame_set *set =
		zone->complete && is_match(cutter, zone->name)
			? find_set(cutter, SOURCE_SPAN, zone->name, zone->thread->index)
			: NULL;

	/* Of zones inside one another, the innermost is the frame. */
	if (set) {
		set->has_pauses = true;
		set->open_since = zone->start;
		end_frame(cutter, set, zone->end, zone->thread);
	}
}

static void take_message(struct sink *sink, const struct message *message)
{
	struct frame_cutter *cutter = cutter_of(sink);

	if (text_find(message->text, text_of(cutter->source.name)))
		cut(cutter, find_set(cutter, SOURCE_MESSAGE, NULL, process_key(message->thread)),
		    message->time, message->thread);
}

static void take_flip(struct sink *sink, const struct flip *flip)
{
	struct frame_cutter *cutter = cutter_of(sink);
	struct frame_set *set = takes_name(cutter, flip->display->name)
					? find_set(cutter, SOURCE_FLIPS, flip->display->name, 0)
					: NULL;

	if (set)
		cut(cutter, set, flip->time, flip->requester ? flip->requester : set->thread);
	cutter->unclaimed_flip = flip->requester ? NULL : set;
}

/* Most drivers do not say whose flip it is, but its interrupt goes on to wake that thread. */
static void take_wakeup(struct sink *sink, const struct wakeup *wakeup)
{
	struct frame_cutter *cutter = cutter_of(sink);
	struct frame_set *set = cutter->unclaimed_flip;

	if (!set || wakeup->reason != REASON_DISPLAY || wakeup->wakes_helper)
		return;
	if (wakeup->time - set->open_since <= NS_PER_MS)
		set->thread = wakeup->thread;
	cutter->unclaimed_flip = NULL;
}

static void take_gap(struct sink *sink, const struct gap *gap)
{
	struct frame_cutter *cutter = cutter_of(sink);

	if (!gap_is_of_samples(gap))
		cutter->lossless_since = MAX(cutter->lossless_since, gap->end);
}

void frame_cutter_init(struct frame_cutter *cutter, struct frame_source source,
		       frame_span_visit *visit, struct error *error)
{
	*cutter = (struct frame_cutter){
		.sink.gap = take_gap,
		.source = source,
		.visit = visit,
		.error = error,
		.lossless_since = NO_TIME,
	};
	if (takes(&source, SOURCE_MARKS) || takes(&source, SOURCE_PRESENTS))
		cutter->sink.frame_mark = take_mark;
	if (takes(&source, SOURCE_ZONE))
		cutter->sink.zone = take_zone;
	if (takes(&source, SOURCE_SPAN))
		cutter->sink.zone = take_span;
	if (takes(&source, SOURCE_MESSAGE))
		cutter->sink.message = take_message;
	if (takes(&source, SOURCE_FLIPS))
		cutter->sink.flip = take_flip;
	if (source.kind == SOURCE_FLIPS) {
		cutter->sink.wakeup = take_wakeup;
		cutter->sink.needs_wake_reasons = true;
	}
}

void frame_cutter_flush(struct frame_cutter *cutter, int64_t time)
{
	cutter->is_flushing = true;
	for (size_t i = 0; i < cutter->sets.count; i++)
		end_frame(cutter, cutter->sets.items[i], time, cutter->sets.items[i]->thread);
}

void frame_cutter_finish(struct frame_cutter *cutter)
{
	free(cutter->sets.items);
	free(cutter->name_matches.items);
	map_finish(&cutter->sets_by_key);
	arena_finish(&cutter->arena);
}
