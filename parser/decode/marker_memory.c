/* What tracemark_memory.h writes: allocations, frees, and pools that are emptied. */
#include "parser/decode/tag_arguments.h"
#include "parser/timeline/allocations.h"

bool decode_memory_tag(const struct marker *marker, struct text text, struct text arguments)
{
	struct memory_mark mark = { .time = marker->time, .thread = marker->thread };
	struct allocations *allocations = marker->timeline->allocations;
	const char verb = take_verb(&arguments);
	uint64_t size = 0;

	if (verb != TRACEMARK_VERB_FREE_ALL &&
	    !((verb == TRACEMARK_VERB_ALLOCATE || verb == TRACEMARK_VERB_FREE) &&
	      take_hex(&arguments, &mark.address)))
		return false;
	if (verb == TRACEMARK_VERB_ALLOCATE &&
	    !take_number(&arguments, &size, 0, mark.address ? INT64_MAX : UINT64_MAX))
		return false;
	marker->timeline->catalog->facts.has_optional_markers = true;
	mark.stack = marker_take_stack(marker); /* else the next message would */
	if (!allocations)
		return true;

	mark.pool = catalog_name(marker->timeline->catalog, text);
	if (verb == TRACEMARK_VERB_FREE_ALL) {
		memory_emptied(allocations, &mark);
	} else if (verb == TRACEMARK_VERB_FREE && mark.address) {
		memory_freed(allocations, &mark);
	} else if (mark.address) { /* else the allocation failed */
		mark.size = (int64_t)size;
		mark.site = read_site(marker, arguments);
		memory_allocated(allocations, &mark);
	}
	return true;
}
