#include "parser/dat/snapshot_parts.h"

#include "common/trigger.h"
#include "parser/decode/markers.h"

#define MOST_TRIGGERS 1024

static bool is_sane(int64_t time)
{
	return time >= 0 && time < TIME_LIMIT;
}

static void read_trigger(struct catalog *catalog, struct cursor part)
{
	struct trace_facts *facts = &catalog->facts;
	struct trigger trigger;

	if (!trigger_read_part(part, &trigger) || !is_sane(trigger.start) || !is_sane(trigger.time))
		catalog_warn(catalog, "a trigger of the snapshot is damaged, or of a newer kind");
	else if (facts->triggers.count < MOST_TRIGGERS &&
		 array_extend(&facts->triggers, catalog->error))
		facts->triggers.items[facts->triggers.count - 1] = trigger;
}

/* These have no time, so only the kinds that need none are decoded. */
static void read_earlier_marker(struct timeline *timeline, struct marker_cache *cache,
				struct cursor part)
{
	const int32_t tid = (int32_t)cursor_u32(&part);
	const struct text text = cursor_text(&part, part.left);

	if (tid > 0 && marker_informs_survey(text))
		marker_decode(&(struct marker){ timeline, cache, 0,
						thread_of(timeline->catalog, tid), text });
}

void read_snapshot_parts(struct timeline *timeline)
{
	struct cursor parts = timeline->catalog->private_parts, part;
	struct marker_cache *cache = NULL;

	for (uint32_t tag; part_next(&parts, &tag, &part);) {
		if (tag == PART_TRIGGER)
			read_trigger(timeline->catalog, part);
		if (tag == PART_EARLIER_MARKER &&
		    (cache || (cache = allocate(1, sizeof(*cache), timeline->error))))
			read_earlier_marker(timeline, cache, part);
	}
	if (cache)
		marker_cache_finish(cache);
	free(cache);
}
