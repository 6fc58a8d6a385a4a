#include "parser/dat/snapshot_parts.h"

#include "format/trigger.h"
#include "parser/decode/markers.h"
#include "parser/timeline/fibers.h"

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

/* Its thread may be silent all through the snapshot, and then nothing else tells of that. */
struct earlier_zone {
	struct zone_place place;
	int32_t tid, pid;
	uint32_t line;
	struct text name, file, thread_name, fiber;
};

void put_earlier_zone(struct buffer *out, const struct zone *zone, struct zone_place place)
{
	const struct name *fiber = zone->thread->fiber_name;
	const struct thread *thread = fiber ? place.host : zone->thread;
	const uint32_t numbers[] = { place.stack, (uint32_t)thread->tid, (uint32_t)thread->pid,
				     zone->line };
	const struct name *names[] = { zone->name, zone->file, thread->name };
	size_t size = sizeof(place.id) + sizeof(numbers);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		size += sizeof(uint32_t) + (names[i] ? names[i]->length : 0);
	part_begin(out, PART_EARLIER_ZONE, size + (fiber ? sizeof(uint32_t) + fiber->length : 0));
	buffer_put_bytes(out, &place.id, sizeof(place.id));
	buffer_put_bytes(out, numbers, sizeof(numbers));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct text text = names[i] ? name_text(names[i]) : TEXT("");

		buffer_put_bytes(out, &(uint32_t){ (uint32_t)text.length }, sizeof(uint32_t));
		buffer_put(out, text);
	}
	if (fiber) {
		buffer_put_bytes(out, &(uint32_t){ place.is_running }, sizeof(uint32_t));
		buffer_put(out, name_text(fiber));
	}
}

static bool read_earlier_zone(struct cursor part, struct earlier_zone *zone)
{
	uint32_t stack;

	zone->place = (struct zone_place){ .id = cursor_u64(&part) };
	stack = cursor_u32(&part);
	zone->place.stack = (enum zone_stack)stack;
	zone->tid = (int32_t)cursor_u32(&part);
	zone->pid = (int32_t)cursor_u32(&part);
	zone->line = cursor_u32(&part);
	zone->name = cursor_text(&part, cursor_u32(&part));
	zone->file = cursor_text(&part, cursor_u32(&part));
	zone->thread_name = cursor_text(&part, cursor_u32(&part));
	zone->place.is_running = part.left && cursor_u32(&part);
	zone->fiber = cursor_text(&part, part.left);
	return !part.overrun && stack < STACK_COUNT && zone->tid > 0;
}

static void list_thread_of_zone(struct catalog *catalog, struct cursor part)
{
	struct earlier_zone zone;

	if (!read_earlier_zone(part, &zone)) {
		catalog_warn(catalog, "a zone from before the snapshot is damaged");
		return;
	}
	if (!thread_of(catalog, zone.tid)->name)
		thread_listed(catalog, zone.tid, zone.pid > 0 ? zone.pid : NO_ID, zone.thread_name);
	if (zone.fiber.length)
		fibers_expect(catalog, thread_of(catalog, zone.tid),
			      catalog_name(catalog, zone.fiber));
}

/* A zone that pairs by a key is begun again by its own marker, whatever its dialect. */
static void resume_earlier_begins(struct timeline *timeline)
{
	struct catalog *catalog = timeline->catalog;
	struct cursor parts = catalog->private_parts, part;
	struct marker_cache *cache = NULL;

	for (uint32_t tag; timeline->zones && part_next(&parts, &tag, &part);) {
		const int32_t tid = tag == PART_EARLIER_BEGIN ? (int32_t)cursor_u32(&part) : 0;

		if (tid > 0 && (cache || (cache = allocate(1, sizeof(*cache), timeline->error))))
			marker_decode(&(struct marker){ timeline, cache, catalog->facts.start,
							thread_of(catalog, tid),
							cursor_text(&part, part.left) });
	}
	if (!cache)
		return;
	zones_doubt_starts(timeline->zones);
	marker_cache_finish(cache);
	free(cache);
}

/* Last, since a thread's own zones cannot be resumed while it runs a fiber. */
static void resume_earlier_fibers(struct timeline *timeline)
{
	struct catalog *catalog = timeline->catalog;
	struct cursor parts = catalog->private_parts, part;
	struct earlier_zone zone;

	for (uint32_t tag; timeline->fibers && part_next(&parts, &tag, &part);)
		if (tag == PART_EARLIER_ZONE && read_earlier_zone(part, &zone) &&
		    zone.fiber.length && zone.place.is_running &&
		    !fiber_running_on(timeline->fibers, thread_of(catalog, zone.tid)))
			fiber_switch(timeline, catalog->facts.start, thread_of(catalog, zone.tid),
				     catalog_name(catalog, zone.fiber));
}

void resume_earlier_zones(struct timeline *timeline)
{
	struct catalog *catalog = timeline->catalog;
	struct cursor parts = catalog->private_parts, part;
	struct earlier_zone zone;

	if (!catalog->facts.events)
		return;
	resume_earlier_begins(timeline);
	for (uint32_t tag; !timeline->error->failed && part_next(&parts, &tag, &part);) {
		if (tag != PART_EARLIER_ZONE || !read_earlier_zone(part, &zone))
			continue;

		struct zone_mark mark = {
			.time = catalog->facts.start,
			.thread = thread_of(catalog, zone.tid),
			.name = catalog_name(catalog, zone.name),
			.file = zone.file.length ? catalog_name(catalog, zone.file) : NULL,
			.line = zone.line,
		};

		if (zone.fiber.length && timeline->zones) {
			zone.place.host = mark.thread;
			mark.thread =
				fiber_of(timeline, mark.thread, catalog_name(catalog, zone.fiber));
		}
		if (mark.thread)
			zone_resume(timeline, &mark, zone.place);
	}
	resume_earlier_fibers(timeline);
}

void read_snapshot_parts(struct timeline *timeline)
{
	struct cursor parts = timeline->catalog->private_parts, part;
	struct marker_cache *cache = NULL;

	for (uint32_t tag; part_next(&parts, &tag, &part);) {
		if (tag == PART_TRIGGER)
			read_trigger(timeline->catalog, part);
		if (tag == PART_EARLIER_ZONE)
			list_thread_of_zone(timeline->catalog, part);
		if (tag == PART_EARLIER_MARKER &&
		    (cache || (cache = allocate(1, sizeof(*cache), timeline->error))))
			read_earlier_marker(timeline, cache, part);
	}
	if (cache)
		marker_cache_finish(cache);
	free(cache);
}
