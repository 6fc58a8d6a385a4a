/* The remark that text markers slowed a thread. It is one of the host's facts. */
#pragma once

#include <inttypes.h>

#include "common/text.h"

#define OVERHEAD_OPENING "text markers took about "
#define OVERHEAD_THREAD " of the time of thread "
/* Takes the percentage, the thread's id and its name. */
#define OVERHEAD_FORMAT                                             \
	OVERHEAD_OPENING "%" PRIu64 "%%" OVERHEAD_THREAD "%" PRIu64 \
			 " (%s); --markers batch is far cheaper"

static inline bool marker_overhead_parse(struct text remark, uint64_t *percent, uint64_t *tid)
{
	return text_take(&remark, TEXT(OVERHEAD_OPENING)) && text_take_u64(&remark, percent) &&
	       text_take(&remark, TEXT("%" OVERHEAD_THREAD)) && text_take_u64(&remark, tid) &&
	       *tid <= INT32_MAX;
}
