#include "analysis/triggers/evaluator.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>

#include "analysis/triggers/earlier_state.h"
#include "common/units.h"
#include "format/marker_text.h"

/* Of one rule's messages or events, those closer than this add nothing to a snapshot. */
#define SHORTEST_REPEAT (10 * NS_PER_MS)
#define LONGEST_QUOTE 120
/* Only a program that keeps making new windows or sets comes near this. */
#define MOST_CARRIED_SETS 1024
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
	struct thread_identity (*look_up)(int32_t tid);
	struct growing_trace *trace;
	struct trigger_findings findings;
	struct earlier_state earlier;
	struct error *error;

	ARRAY(uint64_t) zone_meanings, event_meanings; /* by name */
	struct map best_sets;			       /* by process */
	struct map hangs; /* by start and rule: those that have fired, and not yet ended */
	int64_t quiet_until[MOST_TRIGGER_RULES];
	int64_t shortest_limit;
	int64_t now;
	int32_t dumper; /* the thread that is writing a core dump; or 0 */
	int64_t dump_start;
};

static struct evaluator *evaluator_of(struct sink *sink)
{
	return container_of(sink, struct evaluator, sink);
}

static void add_finding(struct evaluator *evaluator, enum trigger_finding_kind kind,
			struct trigger trigger)
{
	struct trigger_finding *finding = array_push(&evaluator->findings.list, evaluator->error);

	if (finding)
		*finding = (struct trigger_finding){ kind, trigger };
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
	if (thread && thread->fiber_name)
		snprintf(trigger.reason + used, size - used, ", in %s", thread->name->data);
	else if (thread && thread->tid)
		snprintf(trigger.reason + used, size - used, ", in %s %d",
			 thread->name ? thread->name->data : "thread", thread->tid);
	add_finding(evaluator, FOUND_TRIGGER, trigger);
}

/* Something with a length, which has ended or is still under way. */
struct lapse {
	struct text name;
	int64_t start, end;
	const struct thread *thread;
	bool has_ended;
	const char *what; /* goes before the name */
};

/* The system knows nothing of a fiber, which ends with its process. */
static bool has_ended(const struct evaluator *evaluator, const struct thread *thread)
{
	if (thread && thread->fiber_name)
		thread = thread->leader;
	return thread && evaluator->look_up(thread->tid).has_ended;
}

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
		if (has_ended(evaluator, lapse->thread))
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
	if (best && frame_set_rank(best) <= frame_set_rank(set))
		return frame_set_rank(best) == frame_set_rank(set);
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

	if (!marker_split(marker->text, &parts))
		return;
	if (parts.tag == TRACEMARK_TAG_SNAPSHOT)
		take_request(evaluator, marker, parts.text);
	evaluator->findings.has_presents |= parts.tag == TRACEMARK_TAG_PRESENT;
	earlier_markers_take(&evaluator->earlier.markers, marker, evaluator->error);
}

/* A program's last frame never ends, and that is no hang. */
static void take_exit(struct evaluator *evaluator, const struct record *record)
{
	for (size_t i = 0; i < evaluator->cutter.sets.count; i++) {
		struct frame_set *set = evaluator->cutter.sets.items[i];

		if (set->thread == record->thread && set->open_since != NO_TIME) {
			add_finding(
				evaluator, FOUND_LAST_FRAME,
				(struct trigger){ .start = set->open_since, .time = record->time });
			set->open_since = NO_TIME;
		}
	}
	earlier_markers_note_exit(&evaluator->earlier.markers, record->thread->tid, record->time);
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
		evaluator->dumper = record->thread->tid;
	}
	buffer_finish(&fields);
}

static void tell_of_dump(struct evaluator *evaluator, int64_t time, bool has_ended)
{
	add_finding(evaluator, FOUND_DUMP,
		    (struct trigger){ .start = evaluator->dump_start, .time = time });
	if (has_ended)
		evaluator->dumper = 0;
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
	if (meaning & MEANS_EXIT && evaluator->dumper && evaluator->dumper == record->thread->tid)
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
				   struct thread_identity (*look_up)(int32_t tid),
				   struct error *error)
{
	struct evaluator *evaluator = allocate(1, sizeof(*evaluator), error);

	if (!evaluator)
		return NULL;
	*evaluator = (struct evaluator){
		.rules = rules, .look_up = look_up, .error = error, .shortest_limit = INT64_MAX
	};
	choose_rows(evaluator);
	evaluator->trace = growing_trace_open(
		front, (struct growing_options){ &evaluator->sink, wants_records, look_up }, error);
	if (evaluator->trace)
		return evaluator;
	evaluator_destroy(evaluator);
	return NULL;
}

void evaluator_destroy(struct evaluator *evaluator)
{
	if (!evaluator)
		return;
	growing_trace_close(evaluator->trace);
	frame_cutter_finish(&evaluator->cutter);
	earlier_state_finish(&evaluator->earlier);
	free(evaluator->findings.list.items);
	free(evaluator->zone_meanings.items);
	free(evaluator->event_meanings.items);
	map_finish(&evaluator->best_sets);
	map_finish(&evaluator->hangs);
	free(evaluator);
}

void evaluator_add_page(struct evaluator *evaluator, uint32_t stream, struct text page)
{
	growing_trace_add_page(evaluator->trace, stream, page);
}

struct earlier_state *evaluator_earlier(struct evaluator *evaluator)
{
	return &evaluator->earlier;
}

static void visit_open_zone(void *context, const struct zone *zone, struct zone_place place)
{
	struct evaluator *evaluator = context;

	if (zone->start <= zone->thread->left ||
	    zone->start < growing_trace_timeline(evaluator->trace)->lossless_since)
		return;
	judge_zone(evaluator, zone, evaluator->now, false);
	earlier_zones_take(&evaluator->earlier.zones, zone, place, evaluator->error);
}

static void judge_unfinished(struct evaluator *evaluator)
{
	const struct frame_cutter *cutter = &evaluator->cutter;

	zones_visit_open(growing_trace_timeline(evaluator->trace), visit_open_zone, evaluator);
	for (size_t i = 0; i < cutter->sets.count; i++) {
		const struct frame_set *set = cutter->sets.items[i];

		if (set->open_since != NO_TIME && set->open_since >= cutter->lossless_since &&
		    set->kind != SOURCE_ZONE && is_judged(evaluator, set))
			judge_frame(evaluator,
				    (struct lapse){ set->name, set->open_since, evaluator->now,
						    set->thread, false, "" });
	}
}

/* Of too many sets, those go that have no frame under way which could still fire. */
static void carry_sets(struct evaluator *evaluator)
{
	struct catalog *catalog = growing_trace_timeline(evaluator->trace)->catalog;
	struct frame_cutter old = evaluator->cutter;
	const int64_t oldest =
		old.sets.count > MOST_CARRIED_SETS
			? evaluator->now - trigger_rules_longest_limit(evaluator->rules)
			: NO_TIME;

	frame_cutter_init(&evaluator->cutter, old.source, take_frame, evaluator->error);
	evaluator->cutter.lossless_since = old.lossless_since;
	map_finish(&evaluator->best_sets);
	for (size_t i = 0; i < old.sets.count; i++) {
		const struct frame_set *set = old.sets.items[i];

		if (set->open_since < oldest || (set->thread && thread_has_ended(set->thread)))
			continue;
		set = frame_cutter_carry(&evaluator->cutter, set, catalog_name(catalog, set->name),
					 set->thread ? thread_carry(catalog, set->thread) : NULL);
		if (set)
			is_judged(evaluator, set);
	}
	frame_cutter_finish(&old);
}

/* Keeps what is still under way, and forgets the rest. */
static void follow_compaction(struct evaluator *evaluator)
{
	const size_t found = evaluator->findings.list.count;

	free(evaluator->zone_meanings.items);
	free(evaluator->event_meanings.items);
	memset(&evaluator->zone_meanings, 0, sizeof(evaluator->zone_meanings));
	memset(&evaluator->event_meanings, 0, sizeof(evaluator->event_meanings));
	if (evaluator->cutter.visit)
		carry_sets(evaluator);
	/* The hangs that go on are found again, and they have fired already. */
	map_finish(&evaluator->hangs);
	judge_unfinished(evaluator);
	evaluator->findings.list.count = found;
}

const struct trigger_findings *evaluator_advance(struct evaluator *evaluator, int64_t time,
						 struct text sites)
{
	evaluator->findings.list.count = 0;
	growing_trace_advance(evaluator->trace, time, sites);
	if (evaluator->dumper)
		tell_of_dump(evaluator, time, time - evaluator->dump_start > LONGEST_DUMP);
	evaluator->now = time;
	judge_unfinished(evaluator);
	if (growing_trace_compact(evaluator->trace,
				  evaluator->cutter.sets.count + evaluator->hangs.count))
		follow_compaction(evaluator);
	evaluator->earlier.zones.latest_cut = time;
	return &evaluator->findings;
}
