/* What tracemark_locks.h writes: waits, acquisitions and releases. */
#include "parser/decode/tag_arguments.h"
#include "parser/timeline/locks.h"

bool decode_lock_tag(const struct marker *marker, struct text text, struct text arguments)
{
	struct lock_mark mark = { .time = marker->time, .thread = marker->thread };
	struct locks *locks = marker->timeline->locks;
	const char verb = take_verb(&arguments);

	if (!verb || !strchr("wWaAcqrum", verb) || !take_hex(&arguments, &mark.address))
		return false;
	marker->timeline->catalog->facts.has_optional_markers = true;
	if (!locks)
		return true;

	if (verb == TRACEMARK_VERB_RELEASE) {
		lock_released(locks, &mark);
	} else if (verb == TRACEMARK_VERB_RELEASED) {
		lock_was_released(locks, &mark);
	} else if (verb == TRACEMARK_VERB_HELD_HERE) {
		mark.site = read_site(marker, arguments);
		lock_held_here(locks, &mark);
	} else if (verb == TRACEMARK_VERB_ABANDON) {
		lock_abandoned(locks, &mark);
	} else {
		mark.name = catalog_name(marker->timeline->catalog, text);
		mark.site = read_site(marker, arguments);
		mark.shared =
			verb == TRACEMARK_VERB_WAIT_SHARED || verb == TRACEMARK_VERB_ACQUIRE_SHARED;
		mark.hides_wait = verb == TRACEMARK_VERB_REACQUIRE;
		(verb == TRACEMARK_VERB_WAIT || verb == TRACEMARK_VERB_WAIT_SHARED
			 ? lock_awaited
			 : lock_acquired)(locks, &mark);
	}
	return true;
}
