/* What tracemark_gpu.h and `record --graphics` write: work in a GPU's ticks, and calibrations. */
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

/* The ids are as the program sees them, which in a container is not as the trace does. */
static bool decode_job(const struct marker *marker, struct text queue, struct text rest)
{
	struct timeline *timeline = marker->timeline;
	struct gpu_zone zone = { .reported = marker->time, .thread = marker->thread };
	uint64_t first, last, then, now, submitter, writer;

	if (!take_hex(&rest, &first) || !take_hex(&rest, &last) || !take_hex(&rest, &then) ||
	    !take_hex(&rest, &now) || !take_hex(&rest, &submitter) || !take_hex(&rest, &writer) ||
	    now > MAX_TAG_TIME || then > now || !submitter || submitter > INT32_MAX)
		return false;
	if (!timeline->measured_jobs && !timeline->catalog->surveying)
		return true;
	if (submitter != writer && writer == (uint64_t)marker->thread->tid) {
		const struct thread *thread = thread_of(timeline->catalog, (int32_t)submitter);

		if (thread->pid == marker->thread->pid)
			zone.thread = thread;
	}
	if (timeline->gpu_zones)
		gpu_zones_add_job(timeline->gpu_zones, &zone, time_on_trace(marker, then, now),
				  catalog_name(timeline->catalog, queue), first, last);
	return true;
}

/* It is a message too. */
static bool decode_untimed(const struct marker *marker, struct text reason)
{
	if (marker->timeline->catalog->surveying)
		catalog_warn(marker->timeline->catalog, "%.*s", (int)reason.length, reason.data);
	return false;
}

bool decode_gpu_tag(const struct marker *marker, struct text text, struct text arguments)
{
	switch (take_verb(&arguments)) {
	case TRACEMARK_VERB_CALIBRATE:
		return decode_calibration(marker, text, arguments);
	case TRACEMARK_VERB_GPU_ZONE:
		return decode_gpu_zone(marker, text, arguments);
	case TRACEMARK_VERB_JOB:
		return decode_job(marker, text, arguments);
	case TRACEMARK_VERB_PIPELINE:
		return decode_pipeline(marker, text, arguments);
	case TRACEMARK_VERB_PIPELINE_NAME:
		return decode_pipeline_name(marker, text, arguments);
	case TRACEMARK_VERB_UNTIMED:
		return decode_untimed(marker, text);
	default:
		return false;
	}
}
