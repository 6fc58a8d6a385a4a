#include "parser/timeline/prefetch.h"

#include "parser/timeline/scheduler.h"
#include "parser/timeline/zones.h"

/* Each loop follows one more pointer than the last. */
void prefetch_threads(const struct timeline *timeline, const int32_t *tids, size_t count)
{
	const struct thread *threads[PREFETCH_GROUP];
	size_t known = 0;

	for (size_t i = 0; i < count; i++) {
		threads[known] = timeline->catalog->cache[(uint32_t)tids[i] % THREAD_CACHE_SIZE];
		__builtin_prefetch(threads[known]);
		known += threads[known] != NULL;
	}
	for (size_t i = 0; i < known; i++)
		__builtin_prefetch(threads[i]->name);
	if (timeline->scheduler)
		scheduler_prefetch(timeline->scheduler, threads, known);
	if (timeline->zones)
		zones_prefetch(timeline->zones, threads, known);
	if (timeline->sink->prefetch)
		timeline->sink->prefetch(timeline->sink, threads, known);
}
