#include "parser/flight/lookout.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/marker_text.h"
#include "common/units.h"

/* Of one rule's messages or events, those closer than this add nothing to a snapshot. */
#define SHORTEST_REPEAT (10 * NS_PER_MS)
#define LONGEST_QUOTE 120
#define SIGNAL_EVENT "signal:signal_deliver"
/* In case the event of its end was lost. */
#define LONGEST_DUMP (600 * NS_PER_S)

/* What a zone's name or an event's kind means to us: a bit for each rule, and then these. */
#define MEANS_FRAME (UINT64_C(1) << MOST_TRIGGER_RULES)
#define MEANS_EXIT (MEANS_FRAME << 1)
#define MEANS_SIGNAL (MEANS_FRAME << 2)
#define MEANING_IS_KNOWN (MEANS_FRAME << 3)

struct lookout {
	struct sink sink;
	struct frame_cutter cutter;
	const struct trigger_rules *rules;
	struct lookout_client *client;
	struct live *live;
	struct error *error;

	ARRAY(uint64_t) zone_meanings, event_meanings; /* by name */
	ARRAY(bool) is_alive; /* by thread: it has marked, and not exited since */
	struct map best_sets; /* by process */
	struct map hangs;     /* by start and rule: those that have fired, and not yet ended */
	int64_t quiet_until[MOST_TRIGGER_RULES];
	int64_t shortest_limit;
	int64_t now;
	size_t open_zones;
	const struct thread *dumper; /* which is writing a core dump; or NULL */
	int64_t dump_start;
};

static struct lookout *lookout_of(struct sink *sink)
{
	return container_of(sink, struct lookout, sink);
}

static PRINTF_LIKE(4) void fire(struct lookout *lookout, struct trigger trigger,
				const struct thread *thread, const char *format, ...)
{
	const size_t size = sizeof(trigger.reason);
	va_list args;
	size_t used;

	va_start(args, format);
	vsnprintf(trigger.reason, size, format, args);
	va_end(args);
	used = strlen(trigger.reason);
	if (thread && thread->tid)
		snprintf(trigger.reason + used, size - used, ", in %s %d",
			 thread->name ? thread->name->data : "thread", thread->tid);
	lookout->client->on_trigger(lookout->client, lookout, &trigger);
}

/* Something with a length, which has ended or is still under way. */
struct lapse {
	struct text name;
	int64_t start, end;
	const struct thread *thread;
	bool has_ended;
};

static void judge(struct lookout *lookout, size_t index, const struct lapse *lapse)
{
	const struct trigger_rule *rule = &lookout->rules->rules[index];
	const uint64_t start = (uint64_t)lapse->start;

	if (lapse->end - lapse->start <= rule->limit)
		return;
	if (lapse->has_ended ? map_remove(&lookout->hangs, start, index)
			     : map_get(&lookout->hangs, start, index))
		return;
	if (!lapse->has_ended) {
		map_put(&lookout->hangs, start, index, lookout, lookout->error);
		if (lapse->thread &&
		    lookout->client->has_vanished(lookout->client, lapse->thread->tid))
			return;
	}
	fire(lookout, (struct trigger){ lapse->start, lapse->end, rule->kind, "" }, lapse->thread,
	     "%s: %.*s %s %s", rule->spelling, (int)MIN(lapse->name.length, LONGEST_QUOTE),
	     lapse->name.data, lapse->has_ended ? "took" : "had not ended after",
	     duration_label(lapse->end - lapse->start).text);
}

static void judge_frame(struct lookout *lookout, const struct lapse *lapse)
{
	for (size_t i = 0; i < lookout->rules->count; i++)
		if (lookout->rules->rules[i].kind == TRIGGER_FRAME)
			judge(lookout, i, lapse);
}

static bool matches(const char *pattern, const struct name *name)
{
	return pattern &&
	       (strcmp(pattern, name->data) == 0 || fnmatch(pattern, name->data, 0) == 0);
}

static uint64_t rules_matching(const struct lookout *lookout, enum trigger_kind kind,
			       const struct name *name)
{
	const struct trigger_rule *rules = lookout->rules->rules;
	uint64_t bits = MEANING_IS_KNOWN;

	for (size_t i = 0; i < lookout->rules->count; i++)
		if (rules[i].kind == kind && matches(rules[i].subject, name))
			bits |= UINT64_C(1) << i;
	return bits;
}

static void judge_zone(struct lookout *lookout, const struct zone *zone, int64_t end,
		       bool has_ended)
{
	const struct lapse lapse = { name_text(zone->name), zone->start, end, zone->thread,
				     has_ended };
	uint64_t *meaning;

	if (end - zone->start <= lookout->shortest_limit ||
	    !(meaning = array_at(&lookout->zone_meanings, zone->name->index, lookout->error)))
		return;
	if (!*meaning) {
		*meaning = rules_matching(lookout, TRIGGER_ZONE, zone->name);
		if (lookout->cutter.sink.zone && matches(lookout->rules->frames.name, zone->name))
			*meaning |= MEANS_FRAME;
	}
	for (size_t i = 0; i < lookout->rules->count; i++)
		if (*meaning >> i & 1)
			judge(lookout, i, &lapse);
	/* The cutter hears of a zone only at its end. */
	if (*meaning & MEANS_FRAME && !has_ended)
		judge_frame(lookout, &lapse);
}

static void take_zone(struct sink *sink, const struct zone *zone)
{
	struct lookout *lookout = lookout_of(sink);

	if (zone->complete)
		judge_zone(lookout, zone, zone->end, true);
	if (lookout->cutter.sink.zone)
		lookout->cutter.sink.zone(&lookout->cutter.sink, zone);
}

static int rank_of(const struct frame_set *set)
{
	return 2 * (int)set->kind + !text_equals(set->name, TEXT(MAIN_FRAME_SET));
}

/* Unless the user chose, a process is judged by its main set; another may well tick slowly. */
static bool is_judged(struct lookout *lookout, const struct frame_set *set)
{
	const struct frame_set *best;
	uint32_t process;

	if (lookout->rules->frames.kind != SOURCE_AUTO || lookout->rules->frames.name ||
	    !set->thread)
		return true;
	process = (uint32_t)(set->thread->pid == NO_ID ? set->thread->tid : set->thread->pid);
	best = map_get(&lookout->best_sets, process, 0);
	if (best && rank_of(best) <= rank_of(set))
		return rank_of(best) == rank_of(set);
	return map_put(&lookout->best_sets, process, 0, lookout->cutter.sets.items[set->index],
		       lookout->error);
}

static void take_frame(struct frame_cutter *cutter, const struct frame_span *span)
{
	struct lookout *lookout = container_of(cutter, struct lookout, cutter);

	if (is_judged(lookout, span->set) && span->complete)
		judge_frame(lookout, &(struct lapse){ span->set->name, span->start, span->end,
						      span->thread, true });
}

static bool is_quiet(struct lookout *lookout, size_t rule, int64_t time)
{
	if (time < lookout->quiet_until[rule])
		return true;
	lookout->quiet_until[rule] = time + SHORTEST_REPEAT;
	return false;
}

static void take_message(struct sink *sink, const struct message *message)
{
	struct lookout *lookout = lookout_of(sink);
	const struct text text = message->text;

	for (size_t i = 0; i < lookout->rules->count; i++) {
		const struct trigger_rule *rule = &lookout->rules->rules[i];

		if (rule->kind == TRIGGER_MESSAGE && text_find(text, text_of(rule->subject)) &&
		    !is_quiet(lookout, i, message->time))
			fire(lookout,
			     (struct trigger){ message->time, message->time, rule->kind, "" },
			     message->thread, "%s: %.*s", rule->spelling,
			     (int)MIN(text.length, LONGEST_QUOTE), text.data);
	}
	if (lookout->cutter.sink.message)
		lookout->cutter.sink.message(&lookout->cutter.sink, message);
}

static void take_request(struct lookout *lookout, const struct message *marker, struct text text)
{
	char unescaped[MAX_MARKER_LENGTH], *room = unescaped;

	text = marker_unescape((struct text){ text.data, MIN(text.length, LONGEST_QUOTE) }, &room);
	fire(lookout, (struct trigger){ marker->time, marker->time, TRIGGER_PROGRAM, "" },
	     marker->thread, "TRACEMARK_SNAPSHOT: %.*s", TEXT_ARGS(text));
}

static void take_marker(struct sink *sink, const struct message *marker)
{
	struct lookout *lookout = lookout_of(sink);
	struct tagged_marker parts;
	bool *is_alive = array_at(&lookout->is_alive, marker->thread->index, lookout->error);

	if (is_alive && !*is_alive) {
		*is_alive = true;
		lookout->client->on_new_thread(lookout->client, lookout->live, marker->thread->tid);
	}
	if (marker_split(marker->text, &parts) && parts.tag == TRACEMARK_TAG_SNAPSHOT)
		take_request(lookout, marker, parts.text);
	lookout->client->on_marker(lookout->client, lookout, marker);
}

static bool is_alive(const struct lookout *lookout, const struct thread *thread)
{
	return thread->index < lookout->is_alive.count && lookout->is_alive.items[thread->index];
}

/* A program's last frame never ends, and that is no hang. */
static void take_exit(struct lookout *lookout, const struct record *record)
{
	if (!is_alive(lookout, record->thread))
		return;
	lookout->is_alive.items[record->thread->index] = false;
	for (size_t i = 0; i < lookout->cutter.sets.count; i++) {
		struct frame_set *set = lookout->cutter.sets.items[i];

		if (set->thread == record->thread && set->open_since != NO_TIME) {
			lookout->client->on_last_frame(lookout->client, lookout, set->open_since,
						       record->time);
			set->open_since = NO_TIME;
		}
	}
	lookout->client->on_exit(lookout->client, lookout, record->thread, record->time);
}

static void take_signal(struct lookout *lookout, const struct record *record)
{
	struct buffer fields;
	struct text rest;
	uint64_t signal;

	buffer_init(&fields, lookout->error);
	record->describe(record->source, &fields);
	rest = buffer_text(&fields);
	if (text_take(&rest, TEXT("sig=")) && text_take_u64(&rest, &signal) &&
	    signal_dumps_core((uint32_t)signal) && text_find(rest, TEXT(" sa_handler=0 "))) {
		if (!lookout->dumper)
			lookout->dump_start = record->time;
		lookout->dumper = record->thread;
	}
	buffer_finish(&fields);
}

static void tell_of_dump(struct lookout *lookout, int64_t time, bool has_ended)
{
	lookout->client->on_dump(lookout->client, lookout, lookout->dump_start, time);
	if (has_ended)
		lookout->dumper = NULL;
}

static uint64_t event_meaning(struct lookout *lookout, const struct name *name)
{
	uint64_t *meaning =
		name ? array_at(&lookout->event_meanings, name->index, lookout->error) : NULL;

	if (meaning && !*meaning) {
		*meaning = rules_matching(lookout, TRIGGER_EVENT, name);
		if (matches(EXIT_EVENT, name) || matches(EXEC_EVENT, name))
			*meaning |= MEANS_EXIT;
		if (matches(SIGNAL_EVENT, name))
			*meaning |= MEANS_SIGNAL;
	}
	return meaning ? *meaning & ~MEANING_IS_KNOWN : 0;
}

static bool wants_records(struct sink *sink, const struct event_kind *kind)
{
	return event_meaning(lookout_of(sink), kind->name);
}

static void take_record(struct sink *sink, const struct record *record)
{
	struct lookout *lookout = lookout_of(sink);
	const struct name *name = record->kind->name;
	const uint64_t meaning = event_meaning(lookout, name);

	if (!meaning)
		return;
	for (size_t i = 0; i < lookout->rules->count; i++)
		if (meaning >> i & 1 && !is_quiet(lookout, i, record->time))
			fire(lookout,
			     (struct trigger){ record->time, record->time, TRIGGER_EVENT, "" },
			     record->thread, "%s: %s on CPU %u", lookout->rules->rules[i].spelling,
			     name->data, record->cpu);
	if (meaning & MEANS_SIGNAL)
		take_signal(lookout, record);
	if (meaning & MEANS_EXIT && lookout->dumper && lookout->dumper == record->thread)
		tell_of_dump(lookout, record->time, true);
	if (meaning & MEANS_EXIT)
		take_exit(lookout, record);
}

static void pass_mark(struct sink *sink, const struct frame_mark *mark)
{
	struct sink *cutter = &lookout_of(sink)->cutter.sink;

	cutter->frame_mark(cutter, mark);
}

static void pass_flip(struct sink *sink, const struct flip *flip)
{
	struct sink *cutter = &lookout_of(sink)->cutter.sink;

	cutter->flip(cutter, flip);
}

static void pass_gap(struct sink *sink, const struct gap *gap)
{
	struct sink *cutter = &lookout_of(sink)->cutter.sink;

	cutter->gap(cutter, gap);
}

/* Asks only for the rows that some rule needs, which spares the parser the rest. */
static void choose_rows(struct lookout *lookout)
{
	const struct trigger_rules *rules = lookout->rules;
	const struct sink *cutter = &lookout->cutter.sink;
	bool has[TRIGGER_KIND_COUNT] = { false };

	for (size_t i = 0; i < rules->count; i++) {
		has[rules->rules[i].kind] = true;
		if (rules->rules[i].limit)
			lookout->shortest_limit =
				MIN(lookout->shortest_limit, rules->rules[i].limit);
	}
	if (has[TRIGGER_FRAME])
		frame_cutter_init(&lookout->cutter, rules->frames, take_frame, lookout->error);
	lookout->sink = (struct sink){
		.marker = take_marker,
		.record = take_record,
		.zone = take_zone,
		.message = has[TRIGGER_MESSAGE] || cutter->message ? take_message : NULL,
		.frame_mark = cutter->frame_mark ? pass_mark : NULL,
		/* A desktop at rest does not flip, so flips count only if they are asked for. */
		.flip = cutter->flip && rules->frames.kind == SOURCE_FLIPS ? pass_flip : NULL,
		.gap = cutter->gap ? pass_gap : NULL,
	};
}

struct lookout *lookout_create(const struct trigger_rules *rules, struct text front,
			       struct lookout_client *client, struct error *error)
{
	struct lookout *lookout = allocate(1, sizeof(*lookout), error);

	if (!lookout)
		return NULL;
	*lookout = (struct lookout){
		.rules = rules, .client = client, .error = error, .shortest_limit = INT64_MAX
	};
	choose_rows(lookout);
	lookout->live = live_open(front, &lookout->sink, wants_records, error);
	if (lookout->live)
		return lookout;
	lookout_destroy(lookout);
	return NULL;
}

void lookout_destroy(struct lookout *lookout)
{
	if (!lookout)
		return;
	live_close(lookout->live);
	frame_cutter_finish(&lookout->cutter);
	free(lookout->zone_meanings.items);
	free(lookout->event_meanings.items);
	free(lookout->is_alive.items);
	map_finish(&lookout->best_sets);
	map_finish(&lookout->hangs);
	free(lookout);
}

struct live *lookout_live(struct lookout *lookout)
{
	return lookout->live;
}

static void visit_open_zone(void *context, const struct zone *zone, struct zone_place place)
{
	struct lookout *lookout = context;

	lookout->open_zones++;
	if (!is_alive(lookout, zone->thread) ||
	    zone->start < live_timeline(lookout->live)->lossless_since)
		return;
	judge_zone(lookout, zone, lookout->now, false);
	lookout->client->on_open_zone(lookout->client, lookout, zone, place);
}

void lookout_advance(struct lookout *lookout, int64_t time)
{
	const struct frame_cutter *cutter = &lookout->cutter;

	live_advance(lookout->live, time);
	if (lookout->dumper)
		tell_of_dump(lookout, time, time - lookout->dump_start > LONGEST_DUMP);
	lookout->now = time;
	lookout->open_zones = 0;
	zones_visit_open(live_timeline(lookout->live), visit_open_zone, lookout);
	for (size_t i = 0; i < cutter->sets.count; i++) {
		const struct frame_set *set = cutter->sets.items[i];

		if (set->open_since != NO_TIME && set->open_since >= cutter->lossless_since &&
		    set->kind != SOURCE_ZONE && is_judged(lookout, set))
			judge_frame(lookout, &(struct lapse){ set->name, set->open_since, time,
							      set->thread, false });
	}
}

size_t lookout_burden(const struct lookout *lookout)
{
	const struct catalog *catalog = live_timeline(lookout->live)->catalog;

	return catalog->names.count + catalog->facts.threads.count + lookout->open_zones +
	       lookout->hangs.count;
}
