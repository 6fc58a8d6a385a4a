/* What tracemark_calls.h writes: the two ends of each run of counted calls. */
#include "parser/decode/tag_arguments.h"
#include "parser/timeline/calls.h"

bool decode_calls_tag(const struct marker *marker, struct text text, struct text arguments)
{
	struct call_runs *runs = marker->timeline->call_runs;
	const char verb = take_verb(&arguments);
	uint64_t id, length = 0, calls = 0;

	if ((verb != TRACEMARK_VERB_BEGIN_RUN && verb != TRACEMARK_VERB_END_RUN) ||
	    !take_hex(&arguments, &id))
		return false;
	if (verb == TRACEMARK_VERB_END_RUN && !(take_number(&arguments, &length, 0, MAX_TAG_TIME) &&
						take_number(&arguments, &calls, 1, UINT32_MAX)))
		return false;
	marker->timeline->catalog->facts.has_optional_markers = true;

	if (runs && verb == TRACEMARK_VERB_BEGIN_RUN) {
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
