#include "analysis/triggers/evaluator.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/units.h"
#include "format/marker_text.h"
#include "parser/timeline/presents.h"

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

struct evaluator {
	struct sink sink;
	struct frame_cutter cutter;
	const struct trigger_rules *rules;
	struct evaluator_client *client;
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

static struct evaluator *evaluator_of(struct sink *sink)
{
	return container_of(sink, struct evaluator, sink);
}

static PRINTF_LIKE(4) void fire(struct evaluator *evaluator, struct trigger trigger,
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
	evaluator->client->on_trigger(evaluator->client, evaluator, &trigger);
}

/* Something with a length, which has ended or is still under way. */
struct lapse {
	struct text name;
	int64_t start, end;
	const struct thread *thread;
	bool has_ended;
	const char *what; /* goes before the name */
};

static void judge(struct evaluator *evaluator, size_t index, const struct lapse *lapse)
{
	const struct trigger_rule *rule = &evaluator->rules->rules[index];
	const uint64_t start = (uint64_t)lapse->start;

	if (lapse->end - lapse->start <= rule->limit)
		return;
	if (lapse->has_ended ? map_remove(&evaluator->hangs, start, index)
			     : map_get(&evaluator->hangs, start, index))
		return;
	if (!lapse->has_ended) {
		map_put(&evaluator->hangs, start, index, evaluator, evaluator->error);
		if (lapse->thread &&
		    evaluator->client->has_vanished(evaluator->client, lapse->thread->tid))
			return;
	}
	fire(evaluator, (struct trigger){ lapse->start, lapse->end, rule->kind, "" }, lapse->thread,
	     "%s: %s%.*s %s %s", rule->spelling, lapse->what,
	     (int)MIN(lapse->name.length, LONGEST_QUOTE), lapse->name.data,
	     lapse->has_ended ? "took" : "had not ended after",
	     duration_label(lapse->end - lapse->start).text);
}

/* A set is named after a call, a zone or a display, but it is the frame that is slow. */
static void judge_frame(struct evaluator *evaluator, struct lapse lapse)
{
	lapse.what = text_equals(lapse.name, TEXT(MAIN_FRAME_SET)) ? "" : "a frame of ";
	for (size_t i = 0; i < evaluator->rules->count; i++)
		if (evaluator->rules->rules[i].kind == TRIGGER_FRAME)
			judge(evaluator, i, &lapse);
}

static bool matches(const char *pattern, const struct name *name)
{
	return pattern &&
	       (strcmp(pattern, name->data) == 0 || fnmatch(pattern, name->data, 0) == 0);
}

static uint64_t rules_matching(const struct evaluator *evaluator, enum trigger_kind kind,
			       const struct name *name)
{
	const struct trigger_rule *rules = evaluator->rules->rules;
	uint64_t bits = MEANING_IS_KNOWN;

	for (size_t i = 0; i < evaluator->rules->count; i++)
		if (rules[i].kind == kind && matches(rules[i].subject, name))
			bits |= UINT64_C(1) << i;
	return bits;
}

static void judge_zone(struct evaluator *evaluator, const struct zone *zone, int64_t end,
		       bool has_ended)
{
	const struct lapse lapse = { name_text(zone->name), zone->start, end,
				     zone->thread,	    has_ended,	 "" };
	uint64_t *meaning;

	if (end - zone->start <= evaluator->shortest_limit ||
	    !(meaning = array_at(&evaluator->zone_meanings, zone->name->index, evaluator->error)))
		return;
	if (!*meaning) {
		*meaning = rules_matching(evaluator, TRIGGER_ZONE, zone->name);
		if (evaluator->cutter.sink.zone &&
		    matches(evaluator->rules->frames.name, zone->name))
			*meaning |= MEANS_FRAME;
	}
	for (size_t i = 0; i < evaluator->rules->count; i++)
		if (*meaning >> i & 1)
			judge(evaluator, i, &lapse);
	/* The cutter hears of a zone only at its end. */
	if (*meaning & MEANS_FRAME && !has_ended)
		judge_frame(evaluator, lapse);
}

static void take_zone(struct sink *sink, const struct zone *zone)
{
	struct evaluator *evaluator = evaluator_of(sink);

	if (zone->complete)
		judge_zone(evaluator, zone, zone->end, true);
	if (evaluator->cutter.sink.zone)
		evaluator->cutter.sink.zone(&evaluator->cutter.sink, zone);
}

static int rank_of(const struct frame_set *set)
{
	return 2 * (int)set->kind + !text_equals(set->name, TEXT(MAIN_FRAME_SET));
}

/* Unless the user chose, a process is judged by its main set; another may well tick slowly. */
static bool is_judged(struct evaluator *evaluator, const struct frame_set *set)
{
	const struct frame_set *best;
	uint32_t process;

	if (evaluator->rules->frames.kind != SOURCE_AUTO || evaluator->rules->frames.name ||
	    !set->thread)
		return true;
	process = (uint32_t)(set->thread->pid == NO_ID ? set->thread->tid : set->thread->pid);
	best = map_get(&evaluator->best_sets, process, 0);
	if (best && rank_of(best) <= rank_of(set))
		return rank_of(best) == rank_of(set);
	return map_put(&evaluator->best_sets, process, 0, evaluator->cutter.sets.items[set->index],
		       evaluator->error);
}

static void take_frame(struct frame_cutter *cutter, const struct frame_span *span)
{
	struct evaluator *evaluator = container_of(cutter, struct evaluator, cutter);

	if (is_judged(evaluator, span->set) && !span->lacks_events)
		judge_frame(evaluator, (struct lapse){ span->set->name, span->start, span->end,
						       span->thread, true, "" });
}

static bool is_quiet(struct evaluator *evaluator, size_t rule, int64_t time)
{
	if (time < evaluator->quiet_until[rule])
		return true;
	evaluator->quiet_until[rule] = time + SHORTEST_REPEAT;
	return false;
}

static void take_message(struct sink *sink, const struct message *message)
{
	struct evaluator *evaluator = evaluator_of(sink);
	const struct text text = message->text;

	for (size_t i = 0; i < evaluator->rules->count; i++) {
		const struct trigger_rule *rule = &evaluator->rules->rules[i];

		if (rule->kind == TRIGGER_MESSAGE && text_find(text, text_of(rule->subject)) &&
		    !is_quiet(evaluator, i, message->time))
			fire(evaluator,
			     (struct trigger){ message->time, message->time, rule->kind, "" },
			     message->thread, "%s: %.*s", rule->spelling,
			     (int)MIN(text.length, LONGEST_QUOTE), text.data);
	}
	if (evaluator->cutter.sink.message)
		evaluator->cutter.sink.message(&evaluator->cutter.sink, message);
}

static void take_request(struct evaluator *evaluator, const struct message *marker,
			 struct text text)
{
	char unescaped[MAX_MARKER_LENGTH], *room = unescaped;

	text = marker_unescape((struct text){ text.data, MIN(text.length, LONGEST_QUOTE) }, &room);
	fire(evaluator, (struct trigger){ marker->time, marker->time, TRIGGER_PROGRAM, "" },
	     marker->thread, "TRACEMARK_SNAPSHOT: %.*s", TEXT_ARGS(text));
}

static void take_marker(struct sink *sink, const struct message *marker)
{
	struct evaluator *evaluator = evaluator_of(sink);
	struct tagged_marker parts;
	bool *is_alive = array_at(&evaluator->is_alive, marker->thread->index, evaluator->error);

	if (is_alive && !*is_alive) {
		*is_alive = true;
		evaluator->client->on_new_thread(evaluator->client, evaluator->live,
						 marker->thread->tid);
	}
	if (marker_split(marker->text, &parts) && parts.tag == TRACEMARK_TAG_SNAPSHOT)
		take_request(evaluator, marker, parts.text);
	evaluator->client->on_marker(evaluator->client, evaluator, marker);
}

static bool is_alive(const struct evaluator *evaluator, const struct thread *thread)
{
	return thread->index < evaluator->is_alive.count &&
	       evaluator->is_alive.items[thread->index];
}

/* A program's last frame never ends, and that is no hang. */
static void take_exit(struct evaluator *evaluator, const struct record *record)
{
	if (!is_alive(evaluator, record->thread))
		return;
	evaluator->is_alive.items[record->thread->index] = false;
	for (size_t i = 0; i < evaluator->cutter.sets.count; i++) {
		struct frame_set *set = evaluator->cutter.sets.items[i];

		if (set->thread == record->thread && set->open_since != NO_TIME) {
			evaluator->client->on_last_frame(evaluator->client, evaluator,
							 set->open_since, record->time);
			set->open_since = NO_TIME;
		}
	}
	evaluator->client->on_exit(evaluator->client, evaluator, record->thread, record->time);
}

static void take_signal(struct evaluator *evaluator, const struct record *record)
{
	struct buffer fields;
	struct text rest;
	uint64_t signal;

	buffer_init(&fields, evaluator->error);
	record->describe(record->source, &fields);
	rest = buffer_text(&fields);
	if (text_take(&rest, TEXT("sig=")) && text_take_u64(&rest, &signal) &&
	    signal_dumps_core((uint32_t)signal) && text_find(rest, TEXT(" sa_handler=0 "))) {
		if (!evaluator->dumper)
			evaluator->dump_start = record->time;
		evaluator->dumper = record->thread;
	}
	buffer_finish(&fields);
}

static void tell_of_dump(struct evaluator *evaluator, int64_t time, bool has_ended)
{
	evaluator->client->on_dump(evaluator->client, evaluator, evaluator->dump_start, time);
	if (has_ended)
		evaluator->dumper = NULL;
}

static uint64_t event_meaning(struct evaluator *evaluator, const struct name *name)
{
	uint64_t *meaning =
		name ? array_at(&evaluator->event_meanings, name->index, evaluator->error) : NULL;

	if (meaning && !*meaning) {
		*meaning = rules_matching(evaluator, TRIGGER_EVENT, name);
		if (matches(EXIT_EVENT, name) || matches(EXEC_EVENT, name))
			*meaning |= MEANS_EXIT;
		if (matches(SIGNAL_EVENT, name))
			*meaning |= MEANS_SIGNAL;
	}
	return meaning ? *meaning & ~MEANING_IS_KNOWN : 0;
}

static bool wants_records(struct sink *sink, const struct event_kind *kind)
{
	return event_meaning(evaluator_of(sink), kind->name);
}

static void take_record(struct sink *sink, const struct record *record)
{
	struct evaluator *evaluator = evaluator_of(sink);
	const struct name *name = record->kind->name;
	const uint64_t meaning = event_meaning(evaluator, name);

	if (!meaning)
		return;
	for (size_t i = 0; i < evaluator->rules->count; i++)
		if (meaning >> i & 1 && !is_quiet(evaluator, i, record->time))
			fire(evaluator,
			     (struct trigger){ record->time, record->time, TRIGGER_EVENT, "" },
			     record->thread, "%s: %s on CPU %u",
			     evaluator->rules->rules[i].spelling, name->data, record->cpu);
	if (meaning & MEANS_SIGNAL)
		take_signal(evaluator, record);
	if (meaning & MEANS_EXIT && evaluator->dumper && evaluator->dumper == record->thread)
		tell_of_dump(evaluator, record->time, true);
	if (meaning & MEANS_EXIT)
		take_exit(evaluator, record);
}

static void pass_mark(struct sink *sink, const struct frame_mark *mark)
{
	struct sink *cutter = &evaluator_of(sink)->cutter.sink;

	cutter->frame_mark(cutter, mark);
}

static void pass_flip(struct sink *sink, const struct flip *flip)
{
	struct sink *cutter = &evaluator_of(sink)->cutter.sink;

	cutter->flip(cutter, flip);
}

static void pass_gap(struct sink *sink, const struct gap *gap)
{
	struct sink *cutter = &evaluator_of(sink)->cutter.sink;

	cutter->gap(cutter, gap);
}

/* Asks only for the rows that some rule needs, which spares the parser the rest. */
static void choose_rows(struct evaluator *evaluator)
{
	const struct trigger_rules *rules = evaluator->rules;
	const struct sink *cutter = &evaluator->cutter.sink;
	bool has[TRIGGER_KIND_COUNT] = { false };

	for (size_t i = 0; i < rules->count; i++) {
		has[rules->rules[i].kind] = true;
		if (rules->rules[i].limit)
			evaluator->shortest_limit =
				MIN(evaluator->shortest_limit, rules->rules[i].limit);
	}
	if (has[TRIGGER_FRAME])
		frame_cutter_init(&evaluator->cutter, rules->frames, take_frame, evaluator->error);
	evaluator->sink = (struct sink){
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

struct evaluator *evaluator_create(const struct trigger_rules *rules, struct text front,
				   struct evaluator_client *client, struct error *error)
{
	struct evaluator *evaluator = allocate(1, sizeof(*evaluator), error);

	if (!evaluator)
		return NULL;
	*evaluator = (struct evaluator){
		.rules = rules, .client = client, .error = error, .shortest_limit = INT64_MAX
	};
	choose_rows(evaluator);
	evaluator->live = live_open(front, &evaluator->sink, wants_records, error);
	if (evaluator->live)
		return evaluator;
	evaluator_destroy(evaluator);
	return NULL;
}

void evaluator_destroy(struct evaluator *evaluator)
{
	if (!evaluator)
		return;
	live_close(evaluator->live);
	frame_cutter_finish(&evaluator->cutter);
	free(evaluator->zone_meanings.items);
	free(evaluator->event_meanings.items);
	free(evaluator->is_alive.items);
	map_finish(&evaluator->best_sets);
	map_finish(&evaluator->hangs);
	free(evaluator);
}

struct live *evaluator_live(struct evaluator *evaluator)
{
	return evaluator->live;
}

static void visit_open_zone(void *context, const struct zone *zone, struct zone_place place)
{
	struct evaluator *evaluator = context;

	evaluator->open_zones++;
	if (!is_alive(evaluator, zone->thread) ||
	    zone->start < live_timeline(evaluator->live)->lossless_since)
		return;
	judge_zone(evaluator, zone, evaluator->now, false);
	evaluator->client->on_open_zone(evaluator->client, evaluator, zone, place);
}

void evaluator_advance(struct evaluator *evaluator, int64_t time)
{
	const struct frame_cutter *cutter = &evaluator->cutter;

	live_advance(evaluator->live, time);
	if (live_timeline(evaluator->live)->presents)
		presents_release(live_timeline(evaluator->live)->presents);
	if (evaluator->dumper)
		tell_of_dump(evaluator, time, time - evaluator->dump_start > LONGEST_DUMP);
	evaluator->now = time;
	evaluator->open_zones = 0;
	zones_visit_open(live_timeline(evaluator->live), visit_open_zone, evaluator);
	for (size_t i = 0; i < cutter->sets.count; i++) {
		const struct frame_set *set = cutter->sets.items[i];

		if (set->open_since != NO_TIME && set->open_since >= cutter->lossless_since &&
		    set->kind != SOURCE_ZONE && is_judged(evaluator, set))
			judge_frame(evaluator, (struct lapse){ set->name, set->open_since, time,
							       set->thread, false, "" });
	}
}

size_t evaluator_size(const struct evaluator *evaluator)
{
	const struct catalog *catalog = live_timeline(evaluator->live)->catalog;

	return catalog->names.count + catalog->facts.threads.count + evaluator->open_zones +
	       evaluator->hangs.count;
}
