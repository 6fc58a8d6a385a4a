#include "analysis/frames/verdicts/gpu_passes.h"

/* A pass explains a wait only if it grew by at least this share of it. */
#define LEAST_SHARE 4

void gpu_passes_charge(struct breakdown *breakdown, struct frame_index *index,
		       const struct thread *thread)
{
	struct frame_rows rows = frame_index_after(index, ROW_GPU_PASS, 0, index->start);

	for (; rows.at != rows.end && rows.at->end <= index->end; rows.at++) {
		const int64_t length = rows.at->end - rows.at->start;
		struct share *pass =
			in_one_process(rows.at->thread, thread)
				? breakdown_add(breakdown, SHARE_GPU_PASS,
						hash_without_numbers(name_text(rows.at->name)),
						NULL, MIN(length, TIME_LIMIT >> 20))
				: NULL;

		if (pass && length >= pass->longest) {
			pass->longest = length;
			pass->reason.device = rows.at->name;
		}
	}
}

struct grown_pass gpu_passes_find(const struct breakdown *breakdown, int64_t growth)
{
	const int64_t frames = (int64_t)MAX(breakdown->frames, 1);
	const struct share *best = NULL;
	int64_t most = 0;

	for (size_t i = 0; i < breakdown->shares.count; i++)
		if (breakdown->shares.items[i]->kind == SHARE_GPU_PASS)
			most = MAX(most, breakdown->shares.items[i]->growth);
	for (size_t i = 0; most > growth / LEAST_SHARE && i < breakdown->shares.count; i++) {
		const struct share *pass = breakdown->shares.items[i];

		/* A pass is no longer than those around it, and ends first. */
		if (pass->kind == SHARE_GPU_PASS && pass->growth > most / 2 &&
		    (!best || pass->amount < best->amount))
			best = pass;
	}
	if (!best)
		return (struct grown_pass){ 0 };
	return (struct grown_pass){ best->reason.device, best->amount / frames,
				    best->usual / frames };
}
