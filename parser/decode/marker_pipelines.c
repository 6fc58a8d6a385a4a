/*
 * A Vulkan pipeline's zone gets its debug name, which the program gives only after the call. So the
 * survey pairs the two by the handle, and later passes find the name by the zone's own marker.
 */
#include "parser/decode/tag_arguments.h"
#include "parser/timeline/jobs.h"

/* Keys of the catalog's findings, above a process's or a thread's index. */
#define BY_HANDLE ((uint64_t)JOB_FAMILY('p', 'l', 'h') << 32)
#define BY_TIME ((uint64_t)JOB_FAMILY('p', 'l', 't') << 32)

struct pipeline_zone {
	const struct name *name; /* or NULL */
};

bool decode_pipeline(const struct marker *marker, struct text cache, struct text arguments)
{
	struct catalog *catalog = marker->timeline->catalog;
	const uint64_t key = BY_TIME | marker->thread->index;
	struct pipeline_zone *zone = map_get(&catalog->findings, key, (uint64_t)marker->time);
	struct text text = cache;
	uint64_t handle;

	if (!take_hex(&arguments, &handle))
		return false;
	if (catalog->surveying &&
	    (zone = arena_allocate(&catalog->arena, sizeof(*zone), catalog->error))) {
		map_put(&catalog->findings, key, (uint64_t)marker->time, zone, catalog->error);
		map_put(&catalog->findings, BY_HANDLE | process_index(marker->thread), handle, zone,
			catalog->error);
	}
	if (zone && zone->name && marker->timeline->zones)
		text = name_text(cache.length ? name_printf(marker->timeline, "%.200s: %.*s",
							    zone->name->data, (int)cache.length,
							    cache.data)
					      : zone->name);
	if (text.length)
		zone_annotate(marker->timeline, marker->thread,
			      &(struct zone_notes){ .text = text });
	return true;
}

bool decode_pipeline_name(const struct marker *marker, struct text name, struct text arguments)
{
	struct catalog *catalog = marker->timeline->catalog;
	struct pipeline_zone *zone;
	uint64_t handle;

	if (!take_hex(&arguments, &handle))
		return false;
	zone = map_get(&catalog->findings, BY_HANDLE | process_index(marker->thread), handle);
	/* A later name may be that of another pipeline, which has got the same handle. */
	if (catalog->surveying && zone && !zone->name)
		zone->name = catalog_name(catalog, name);
	return true;
}
