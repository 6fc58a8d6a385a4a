/* What tracemark_gpu.h writes: zones in a GPU's ticks, and calibrations of its clock. */
#include "common/units.h"
#include "parser/decode/tag_arguments.h"
#include "parser/timeline/gpu_zones.h"

#define PERIOD_UNITS_PER_NS 1e9

/*
 * The trace's time for `then` on the writer's clock, which showed `now` just before the marker.
 * On the same clock, a writer that was held up between the two costs no accuracy.
 */
static int64_t time_on_trace(const struct marker *marker, uint64_t then, uint64_t now)
{
	const int64_t written = catalog_monotonic_time(marker->timeline->catalog, now);
	const bool is_same_clock = written != NO_TIME && marker->time - written > -NS_PER_MS &&
				   marker->time - written < NS_PER_S;

	return (int64_t)then - (int64_t)now + (is_same_clock ? written : marker->time);
}

static bool decode_calibration(const struct marker *marker, struct text queue, struct text rest)
{
	struct timeline *timeline = marker->timeline;
	uint64_t ticks, period, bits, then, now;

	if (!take_hex(&rest, &ticks) || !take_number(&rest, &period, 1, UINT64_MAX) ||
	    !take_number(&rest, &bits, 1, 64) || !take_number(&rest, &then, 0, MAX_TAG_TIME) ||
	    !take_number(&rest, &now, 0, MAX_TAG_TIME))
		return false;
	if (timeline->gpu_zones)
		gpu_zones_calibrate(timeline->gpu_zones, marker->thread,
				    catalog_name(timeline->catalog, queue),
				    (struct gpu_reading){ time_on_trace(marker, then, now), ticks },
				    (struct gpu_counter){ (double)period / PERIOD_UNITS_PER_NS,
							  (uint32_t)bits });
	return true;
}

static bool decode_gpu_zone(const struct marker *marker, struct text name, struct text rest)
{
	struct timeline *timeline = marker->timeline;
	struct gpu_zone zone = { .reported = marker->time, .thread = marker->thread };
	const char *tab = memrchr(rest.data, '\t', rest.length);
	uint64_t first, last;
	struct site site;

	if (!tab || !take_hex(&rest, &first) || !take_hex(&rest, &last) ||
	    !text_take(&rest, TEXT(" ")))
		return false;
	timeline->catalog->facts.has_optional_markers = true;
	if (!timeline->gpu_zones)
		return true;

	/* The survey wants only the times. */
	if (timeline->sink->gpu_zone) {
		site = read_site(marker, text_between(tab + 1, text_end(rest)));
		zone.name = catalog_name(timeline->catalog, name);
		zone.file = site.file;
		zone.line = site.line;
	}
	gpu_zones_add(timeline->gpu_zones, &zone,
		      catalog_name(timeline->catalog, text_between(rest.data, tab)), first, last);
	return true;
}

bool decode_gpu_tag(const struct marker *marker, struct text text, struct text arguments)
{
	const char verb = take_verb(&arguments);

	return verb == TRACEMARK_VERB_CALIBRATE ? decode_calibration(marker, text, arguments)
						: verb == TRACEMARK_VERB_GPU_ZONE &&
							  decode_gpu_zone(marker, text, arguments);
}
