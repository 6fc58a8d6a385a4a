/* TraceLogging's starts and stops are zones, and its other events messages. */
#include "parser/etl/fields.h"
#include "parser/etl/types.h"
#include "parser/timeline/zones.h"

#define OPCODE_START 1
#define OPCODE_STOP 2

static struct text without_ending(struct text name, struct text ending)
{
	if (name.length > ending.length &&
	    text_equals(text_skip(name, name.length - ending.length), ending))
		name.length -= ending.length;
	return name;
}

/* Without an activity, events of one name nest on their thread. */
static struct zone_key key_of(const struct etl_record *record, const struct zone_mark *mark)
{
	const uint64_t *guid = record->type->provider->guid;
	const uint64_t provider = hash_pair(guid[0], guid[1]);

	if (record->activity)
		return (struct zone_key){ KEYS_OF_ACTIVITY,
					  hash_pair(provider, (uint32_t)record->pid) >> 4,
					  record->activity };
	return (struct zone_key){ KEYS_OF_ACTIVITY, hash_pair(~provider, mark->thread->index) >> 4,
				  mark->name->index };
}

/* Returns false for a stop that has no start. */
static bool decode_edge(struct etl_pass *pass, const struct etl_record *record)
{
	const bool starts = record->opcode == OPCODE_START;
	const struct zone_mark mark = {
		.time = record->time,
		.thread = etl_thread(pass, record),
		.name = catalog_name(pass->catalog,
				     without_ending(name_text(record->type->name),
						    starts ? TEXT("Start") : TEXT("Stop"))),
	};

	if (!starts)
		return zone_end(pass->timeline, &mark, key_of(record, &mark));
	zone_begin(pass->timeline, &mark, key_of(record, &mark), REPEAT_NESTS, false);
	return true;
}

static void decode_event(void *state, struct etl_pass *pass, const struct etl_record *record)
{
	(void)state;
	if ((record->opcode == OPCODE_START || record->opcode == OPCODE_STOP) &&
	    decode_edge(pass, record))
		return;
	if (!pass->timeline->sink->message)
		return;
	buffer_clear(&pass->scratch);
	buffer_put(&pass->scratch, name_text(record->type->name));
	if (record->type->fields->length)
		buffer_put_char(&pass->scratch, ' ');
	etl_describe_tracelogging(record, &pass->scratch);
	timeline_message(pass->timeline, &(struct message){ .time = record->time,
							    .thread = etl_thread(pass, record),
							    .text = buffer_text(&pass->scratch) });
}

static const struct etl_decoder decoders[] = {
	{ NULL, ETL_ANY_TRACELOGGING, FOR_MARKERS, "TraceLogging", NULL, decode_event, NULL },
	{ 0 },
};

const struct etl_subject etl_activities = { .decoders = decoders };
