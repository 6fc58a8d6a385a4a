#include "analysis/frames/source.h"

#include <fnmatch.h>

#include "common/units.h"

/* What is known of a name, as bits. */
enum name_match {
	NAME_TRIED = 1,
	NAME_MATCHES = 2,
	NAME_ON_DEMAND = 4,
	NAME_OF_SWAP = 8,
};

static const struct {
	const char *word;
	enum source_kind kind;
	bool needs_name;
} spellings[] = {
	{ "auto", SOURCE_AUTO, false },		{ "marks", SOURCE_MARKS, false },
	{ "set", SOURCE_MARKS, true },		{ "presents", SOURCE_PRESENTS, false },
	{ "zone", SOURCE_ZONE, true },		{ "span", SOURCE_SPAN, true },
	{ "message", SOURCE_MESSAGE, true },	{ "flips", SOURCE_FLIPS, false },
	{ "timeline", SOURCE_TIMELINE, false },
};

/* Zones that programs without our header begin once in each frame. */
static const char *const well_known_zones[] = {
	"[Ff]rame",
	"\\[Compositor] Begin Present(*",
	"Choreographer#doFrame*",
	"eglSwapBuffers*",
};

/* Android runs these only when something has changed. */
static const char *const on_demand_zones[] = {
	"Choreographer#doFrame*",
	"performTraversals",
	"DrawFrame*",
	"onMessageReceived",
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

static bool matches_any(const char *const *patterns, size_t count, const struct name *name)
{
	for (size_t i = 0; i < count; i++)
		if (fnmatch(patterns[i], name->data, 0) == 0)
			return true;
	return false;
}

static uint8_t try_name(const struct frame_source *source, const struct name *name)
{
	if (source->name ? strcmp(source->name, name->data) != 0 &&
				   fnmatch(source->name, name->data, 0) != 0
			 : !matches_any(well_known_zones, ARRAY_SIZE(well_known_zones), name))
		return NAME_TRIED;
	if (matches_any(on_demand_zones, ARRAY_SIZE(on_demand_zones), name))
		return NAME_TRIED | NAME_MATCHES | NAME_ON_DEMAND;
	if (text_starts_with(name_text(name), TEXT("eglSwapBuffers")))
		return NAME_TRIED | NAME_MATCHES | NAME_OF_SWAP;
	return NAME_TRIED | NAME_MATCHES;
}

static uint8_t match_of(struct frame_cutter *cutter, const struct name *name)
{
	uint8_t *match = array_at(&cutter->name_matches, name->index, cutter->error);

	if (match && !*match)
		*match = try_name(&cutter->source, name);
	return match ? *match : 0;
}

static bool is_match(struct frame_cutter *cutter, const struct name *name)
{
	return match_of(cutter, name) & NAME_MATCHES;
}

static bool takes_name(struct frame_cutter *cutter, const struct name *name)
{
	return !cutter->source.name || is_match(cutter, name);
}

static uint64_t set_key(enum source_kind kind, uint64_t detail)
{
	return (uint64_t)kind << 40 | detail;
}

/*
 * The zones or messages that match make one set for each owner, whatever their names. So do the
 * presents to one surface.
 */
static struct frame_set *find_set(struct frame_cutter *cutter, enum source_kind kind,
				  const struct name *name, uint64_t owner, uint32_t surface)
{
	const bool by_name = kind == SOURCE_MARKS || kind == SOURCE_TIMELINE ||
			     kind == SOURCE_PRESENTS || kind == SOURCE_FLIPS;
	const uint64_t key = set_key(kind, surface   ? (uint64_t)1 << 32 | surface
					   : by_name ? name->index
						     : 0);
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
		.first_start = NO_TIME,
		.last_end = NO_TIME,
		.is_on_demand = kind == SOURCE_FLIPS,
		.surface = surface,
	};
	cutter->sets.items[set->index] = set;
	map_put(&cutter->sets_by_key, key, owner, set, cutter->error);
	return set;
}

static void visit_frame(struct frame_cutter *cutter, struct frame_set *set, int64_t time,
			bool is_unfinished)
{
	const struct frame_span span = {
		.start = set->open_since,
		.end = time,
		.set = set,
		.thread = set->thread,
		.index = set->count,
		.idle = set->idle,
		.lacks_events =
			set->open_since < cutter->lossless_since || time > cutter->lossless_until,
		.is_unfinished = is_unfinished,
	};

	set->open_since = NO_TIME;
	set->idle.total = 0;
	if (span.start == NO_TIME || span.start > time || span.start < set->last_end)
		return;
	if (set->first_start == NO_TIME)
		set->first_start = span.start;
	set->last_end = time;
	set->count += !is_unfinished;
	cutter->visit(cutter, &span);
}

static void end_frame(struct frame_cutter *cutter, struct frame_set *set, int64_t time,
		      const struct thread *thread)
{
	set->thread = thread;
	visit_frame(cutter, set, time, false);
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
	const enum source_kind kind = mark->deadline		    ? SOURCE_TIMELINE
				      : mark->edge == FRAME_PRESENT ? SOURCE_PRESENTS
								    : SOURCE_MARKS;
	struct frame_set *set;

	if (!takes(&cutter->source, kind) || !takes_name(cutter, mark->set))
		return;
	set = find_set(cutter, kind, mark->set, process_key(mark->thread), mark->surface);
	if (!set)
		return;
	set->deadline = mark->deadline;
	set->is_from_kernel = mark->is_from_kernel;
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
	const uint8_t match = match_of(cutter, zone->name);
	struct frame_set *set = match & NAME_MATCHES ? find_set(cutter, SOURCE_ZONE, zone->name,
								zone->thread->index, 0)
						     : NULL;

	if (!set)
		return;
	/* A swap inside Android's own zones is the system's drawing, and not a game's loop. */
	set->is_on_demand |=
		match & NAME_ON_DEMAND || (match & NAME_OF_SWAP && zone->in_atrace_zone);
	cut(cutter, set, zone->start, zone->thread);
}

static void take_idle(struct sink *sink, const struct idle_time *idle)
{
	struct frame_set *set = map_get(&cutter_of(sink)->sets_by_key, set_key(SOURCE_ZONE, 0),
					idle->thread->index);

	if (set && set->is_on_demand && idle->start >= set->open_since)
		frame_idle_add(&set->idle, idle->start, idle->end);
}

static void take_span(struct sink *sink, const struct zone *zone)
{
	struct frame_cutter *cutter = cutter_of(sink);
	struct frame_set *set =
		(zone->complete || zone->is_unfinished) && is_match(cutter, zone->name)
			? find_set(cutter, SOURCE_SPAN, zone->name, zone->thread->index, 0)
			: NULL;

	/* Of zones inside one another, the innermost is the frame. */
	if (!set)
		return;
	set->has_pauses = true;
	set->open_since = zone->start;
	set->thread = zone->thread;
	visit_frame(cutter, set,
		    zone->complete ? zone->end : zone->start + unfinished_zone_length(zone),
		    zone->is_unfinished);
}

static void take_message(struct sink *sink, const struct message *message)
{
	struct frame_cutter *cutter = cutter_of(sink);

	if (text_find(message->text, text_of(cutter->source.name)))
		cut(cutter, find_set(cutter, SOURCE_MESSAGE, NULL, process_key(message->thread), 0),
		    message->time, message->thread);
}

static void take_flip(struct sink *sink, const struct flip *flip)
{
	struct frame_cutter *cutter = cutter_of(sink);
	struct frame_set *set = takes_name(cutter, flip->display->name)
					? find_set(cutter, SOURCE_FLIPS, flip->display->name, 0, 0)
					: NULL;
	const struct thread *thread = flip->requester || !set ? flip->requester : set->thread;

	cutter->unclaimed_flip = flip->requester ? NULL : set;
	if (!set)
		return;
	if (set->open_since != NO_TIME)
		set->idle = flip_work_idle(&cutter->flip_work, set->open_since, flip, thread);
	cut(cutter, set, flip->time, thread);
	if (thread)
		flip_work_add_flipper(&cutter->flip_work, thread);
}

static void take_pending_flip(struct sink *sink, const struct flip *flip)
{
	struct frame_cutter *cutter = cutter_of(sink);
	struct frame_set *set =
		map_get(&cutter->sets_by_key, set_key(SOURCE_FLIPS, flip->display->name->index), 0);

	if (!set || flip->request < MAX(set->open_since, cutter->lossless_since))
		return;
	set->open_since = flip->request;
	visit_frame(cutter, set, MIN(flip->time, cutter->lossless_until), true);
}

static void take_stretch(struct sink *sink, const struct stretch *stretch)
{
	flip_work_add_stretch(&cutter_of(sink)->flip_work, stretch);
}

static void take_job(struct sink *sink, const struct job *job)
{
	flip_work_add_job(&cutter_of(sink)->flip_work, job);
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
		.lossless_until = INT64_MAX,
		.flip_work.error = error,
	};
	if (takes(&source, SOURCE_MARKS) || takes(&source, SOURCE_TIMELINE) ||
	    takes(&source, SOURCE_PRESENTS))
		cutter->sink.frame_mark = take_mark;
	if (takes(&source, SOURCE_ZONE))
		cutter->sink.zone = take_zone;
	if (takes(&source, SOURCE_ZONE) && source.finds_idle)
		cutter->sink.idle = take_idle;
	if (takes(&source, SOURCE_SPAN))
		cutter->sink.zone = take_span;
	if (takes(&source, SOURCE_MESSAGE))
		cutter->sink.message = take_message;
	if (takes(&source, SOURCE_FLIPS))
		cutter->sink.flip = take_flip;
	if (source.kind == SOURCE_FLIPS) {
		cutter->sink.wakeup = take_wakeup;
		cutter->sink.stretch = take_stretch;
		cutter->sink.job = take_job;
		cutter->sink.pending_flip = take_pending_flip;
		cutter->sink.needs_wake_reasons = true;
	}
}

void frame_cutter_flush(struct frame_cutter *cutter, struct frame_set *set, int64_t time)
{
	visit_frame(cutter, set, time, true);
}

struct frame_set *frame_cutter_carry(struct frame_cutter *cutter, const struct frame_set *old,
				     const struct name *name, const struct thread *thread)
{
	const bool is_of_thread = old->kind == SOURCE_ZONE || old->kind == SOURCE_SPAN;
	const uint64_t owner = old->kind == SOURCE_FLIPS ? 0
			       : is_of_thread		 ? thread->index
							 : process_key(thread);
	struct frame_set *set = find_set(cutter, old->kind, name, owner, old->surface);
	struct frame_set carried = *old;

	if (set) {
		carried.index = set->index;
		carried.name = set->name;
		carried.thread = thread;
		*set = carried;
	}
	return set;
}

void frame_cutter_finish(struct frame_cutter *cutter)
{
	free(cutter->sets.items);
	free(cutter->name_matches.items);
	flip_work_finish(&cutter->flip_work);
	map_finish(&cutter->sets_by_key);
	arena_finish(&cutter->arena);
}
