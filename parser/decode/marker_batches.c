#include "parser/decode/marker_batches.h"

#include "common/batch.h"
#include "common/private_option.h"
#include "parser/decode/decoders.h"
#include "parser/decode/markers.h"

/* A site's text is parsed when a zone first has it. */
struct read_site {
	struct batch_site text;
	bool is_read;
	struct zone_site zone;
};

struct batch_sites {
	ARRAY(struct read_site) sites;
};

void batch_sites_destroy(struct batch_sites *sites)
{
	if (sites)
		free(sites->sites.items);
	free(sites);
}

static struct batch_sites *load(const struct catalog *catalog)
{
	struct batch_sites *sites = allocate(1, sizeof(*sites), catalog->error);
	struct cursor parts = catalog->private_parts, part;
	struct batch_site text;

	for (uint32_t tag; sites && part_next(&parts, &tag, &part);)
		while (tag == PART_SITES && batch_site_next(&part, &text) &&
		       array_extend(&sites->sites, catalog->error))
			sites->sites.items[sites->sites.count - 1].text = text;
	return sites;
}

enum {
	SITE,
	NUMBER
};

static __attribute__((noinline)) const struct read_site *read_site(struct marker marker,
								   uint64_t index)
{
	struct marker_cache *cache = marker.cache;
	char room[BATCH_TEXT_ROOM];
	struct read_site *site;

	if (!cache->sites)
		cache->sites = load(marker.timeline->catalog);
	if (!cache->sites || index >= cache->sites->sites.count) {
		catalog_warn(
			marker.timeline->catalog,
			"the table of batched zones is missing or damaged, so some are left out");
		return NULL;
	}
	site = &cache->sites->sites.items[index];
	marker.text = batch_site_text(&site->text, 0, room);
	site->zone = marker_read_site(&marker);
	site->is_read = true;
	return site;
}

static inline const struct read_site *site_of(const struct marker *marker, uint64_t index)
{
	const struct batch_sites *sites = marker->cache->sites;

	if (sites && index < sites->sites.count && sites->sites.items[index].is_read)
		return &sites->sites.items[index];
	return read_site(*marker, index);
}

void decode_batched_zone(void *state, const struct event *event)
{
	struct marker marker = { event->timeline, state, event->time, .thread = event->thread };
	const struct read_site *site = site_of(&marker, event_u64(event, SITE));
	const uint64_t number = event_u64(event, NUMBER);
	char room[BATCH_TEXT_ROOM];

	if (site && !marker_apply_site(&marker, &site->zone, number)) {
		marker.text = batch_site_text(&site->text, number, room);
		marker_decode(&marker);
	}
}

/* Only a zone that states its length can move the trace's earliest time. */
bool skim_batched_zone(void *state, const struct event *event)
{
	const struct marker marker = { event->timeline, state, event->time,
				       .thread = event->thread };
	const struct read_site *site = site_of(&marker, event_u64(event, SITE));

	if (site && (site->zone.kind == 'd' || !site->zone.kind))
		decode_batched_zone(state, event);
	return true;
}

enum {
	DURATION,
	LOST
};

static void decode_gap(void *state, const struct event *event)
{
	const uint64_t room = (uint64_t)(TIME_LIMIT - event->time);
	const int64_t end = event->time + (int64_t)MIN(event_u64(event, DURATION), room);

	(void)state;
	timeline_gap(event->timeline, (struct gap){ event->time, end, NO_ID, event_u64(event, LOST),
						    "markers-dropped" });
}

static const struct event_decoder gap_decoders[] = {
	{ .system = "tracemark",
	  .name = "batch_gap",
	  .fields = { "duration", "lost" },
	  .decode = decode_gap,
	  .not_recorded = true },
	{ 0 },
};

/* A set of its own, since a pass may want gaps and no markers. */
const struct decoder_set batch_gap_decoders = { .decoders = gap_decoders, .state_size = 1 };
