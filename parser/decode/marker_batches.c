#include "parser/decode/marker_batches.h"

#include "format/batch.h"
#include "parser/decode/decoders.h"
#include "parser/decode/markers.h"

/* A site's text is parsed when a zone first has it. */
struct read_site {
	struct batch_site text;
	struct zone_site zone; /* of no kind until then */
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
	struct cursor table = batch_site_table(catalog->private_parts);

	for (struct batch_site text; sites && batch_site_next(&table, &text) &&
				     array_extend(&sites->sites, catalog->error);)
		sites->sites.items[sites->sites.count - 1].text = text;
	return sites;
}

enum {
	SITE,
	NUMBER
};

/* For a site's first zone, and for one that only its text can tell the meaning of. */
static __attribute__((noinline)) void decode_slowly(struct marker_cache *cache,
						    const struct event *event)
{
	struct marker marker = { event->timeline, cache, event->time, .thread = event->thread };
	const uint32_t index = event_u32(event, SITE);
	char room[BATCH_TEXT_ROOM];
	struct read_site *site;

	if (!cache->sites)
		cache->sites = load(event->timeline->catalog);
	if (!cache->sites || index >= cache->sites->sites.count) {
		catalog_warn(
			event->timeline->catalog,
			"the table of batched zones is missing or damaged, so some are left out");
		return;
	}
	site = &cache->sites->sites.items[index];
	marker.text = batch_site_text(&site->text, 0, room);
	site->zone = marker_read_site(&marker);
	marker.text = batch_site_text(&site->text, event_u64(event, NUMBER), room);
	marker_decode(&marker);
}

void decode_batched_zone(void *state, const struct event *event)
{
	struct marker_cache *cache = state;
	const struct batch_sites *sites = cache->sites;
	const uint64_t index = cursor_peek(&event->bytes, BATCHED_SITE_OFFSET, 8);

	if (!sites || index >= sites->sites.count || event->printed ||
	    !marker_apply_site(event->timeline, event->time, event->thread,
			       &sites->sites.items[index].zone,
			       cursor_peek(&event->bytes, BATCHED_NUMBER_OFFSET, 8)))
		decode_slowly(cache, event);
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
