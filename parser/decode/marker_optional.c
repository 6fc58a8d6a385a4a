/* The markers of the optional headers for locks, memory, GPU zones and counts of calls. */
#include "common/units.h"
#include "parser/decode/markers.h"
#include "parser/timeline/calls.h"
#include "parser/timeline/gpu_zones.h"
#include "parser/timeline/heaps.h"
#include "parser/timeline/locks.h"

#define PERIOD_UNITS_PER_NS 1e9
#define MAX_LENGTH ((uint64_t)TIME_LIMIT / 4)

/* The arguments begin with a letter that says what happened. Returns it, or 0. */
static char take_verb(struct text *arguments)
{
	const char *verb = arguments->data;

	if (arguments->length == 0)
		return 0;
	*arguments = text_skip(*arguments, 1);
	return *verb;
}

static bool take_hex(struct text *arguments, uint64_t *value)
{
	return text_take(arguments, TEXT(" ")) && text_take_hex(arguments, value);
}

static bool take_number(struct text *arguments, uint64_t *value, uint64_t least, uint64_t most)
{
	return text_take(arguments, TEXT(" ")) && text_take_u64(arguments, value) &&
	       *value >= least && *value <= most;
}

/* " LINE FILE" ends the arguments, so that cutting a long path spares the line. Line 0 is none. */
static struct site read_site(const struct marker *marker, struct text rest)
{
	struct site site = { .zone = zone_innermost_name(marker->timeline, marker->thread) };
	uint64_t line;

	if (take_number(&rest, &line, 1, UINT32_MAX) && text_take(&rest, TEXT(" "))) {
		site.file = catalog_name(marker->timeline->catalog, rest);
		site.line = (uint32_t)line;
	}
	return site;
}

bool decode_lock_tag(const struct marker *marker, struct text text, struct text arguments)
{
	struct lock_mark mark = { .time = marker->time, .thread = marker->thread };
	struct locks *locks = marker->timeline->locks;
	const char verb = take_verb(&arguments);

	if (!verb || !strchr("wWaAcqr", verb) || !take_hex(&arguments, &mark.address))
		return false;
	marker->timeline->catalog->facts.has_optional_markers = true;
	if (!locks)
		return true;

	if (verb == 'r') {
		lock_released(locks, &mark);
	} else if (verb == 'q') {
		lock_abandoned(locks, &mark);
	} else {
		mark.name = catalog_name(marker->timeline->catalog, text);
		mark.site = read_site(marker, arguments);
		mark.shared = verb == 'W' || verb == 'A';
		mark.hides_wait = verb == 'c';
		(verb == 'w' || verb == 'W' ? lock_awaited : lock_acquired)(locks, &mark);
	}
	return true;
}

bool decode_memory_tag(const struct marker *marker, struct text text, struct text arguments)
{
	struct heap_mark mark = { .time = marker->time, .thread = marker->thread };
	struct heaps *heaps = marker->timeline->heaps;
	const char verb = take_verb(&arguments);
	uint64_t size = 0;

	if (verb != 'e' && !((verb == 'a' || verb == 'f') && take_hex(&arguments, &mark.address)))
		return false;
	if (verb == 'a' &&
	    !take_number(&arguments, &size, 0, mark.address ? INT64_MAX : UINT64_MAX))
		return false;
	marker->timeline->catalog->facts.has_optional_markers = true;
	marker->timeline->catalog->facts.has_memory_markers = true;
	mark.stack = marker_take_stack(marker); /* else the next message would */
	if (!heaps)
		return true;

	mark.pool = catalog_name(marker->timeline->catalog, text);
	if (verb == 'e') {
		heap_emptied(heaps, &mark);
	} else if (verb == 'f' && mark.address) {
		heap_freed(heaps, &mark);
	} else if (mark.address) { /* else the allocation failed */
		mark.size = (int64_t)size;
		mark.site = read_site(marker, arguments);
		heap_allocated(heaps, &mark);
	}
	return true;
}

/*
 * The trace's time for `then` on the writer's clock, which showed `now` just before the marker.
 * On the same clock, a writer that was held up between the two costs no accuracy.
 */
static int64_t time_on_trace(const struct marker *marker, uint64_t then, uint64_t now)
{
	const int64_t delay = marker->time - (int64_t)now;

	if (text_equals(name_text(marker->timeline->catalog->facts.clock), TEXT("mono")) &&
	    delay > -NS_PER_MS && delay < NS_PER_S)
		return (int64_t)then;
	return (int64_t)then + delay;
}

static bool decode_calibration(const struct marker *marker, struct text queue, struct text rest)
{
	struct timeline *timeline = marker->timeline;
	uint64_t ticks, period, bits, then, now;

	if (!take_hex(&rest, &ticks) || !take_number(&rest, &period, 1, UINT64_MAX) ||
	    !take_number(&rest, &bits, 1, 64) || !take_number(&rest, &then, 0, MAX_LENGTH) ||
	    !take_number(&rest, &now, 0, MAX_LENGTH))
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

	return verb == 'c' ? decode_calibration(marker, text, arguments)
			   : verb == 'z' && decode_gpu_zone(marker, text, arguments);
}

bool decode_calls_tag(const struct marker *marker, struct text text, struct text arguments)
{
	struct call_runs *runs = marker->timeline->call_runs;
	const char verb = take_verb(&arguments);
	uint64_t id, length = 0, calls = 0;

	if ((verb != 'b' && verb != 'e') || !take_hex(&arguments, &id))
		return false;
	if (verb == 'e' && !(take_number(&arguments, &length, 0, MAX_LENGTH) &&
			     take_number(&arguments, &calls, 1, UINT32_MAX)))
		return false;
	marker->timeline->catalog->facts.has_optional_markers = true;

	if (runs && verb == 'b') {
		const struct site site = read_site(marker, arguments);
		struct zone_mark mark = marker_zone(marker, text);

		mark.file = site.file;
		mark.line = site.line;
		call_run_begin(runs, &mark, id);
	} else if (runs) {
		call_run_end(runs, marker->thread, id, (int64_t)length, (uint32_t)calls);
	}
	return true;
}
