#include "analysis/frames/verdicts/breakdown.h"

#include "format/stand_in.h"

/* A frame with more distinct zones than this is judged on those that fit. */
#define MAX_SHARES (64 * 1024)

/* A share's amounts in the usual frames that had it, the greatest first. */
struct amounts {
	size_t count;
	int64_t values[USUAL_FRAMES];
};

enum frame_cause reason_cause(const struct reason *reason)
{
	static const uint8_t causes[UNSEEN_STATES] = {
		[DOING_WORK] = CAUSE_CPU,
		[DOING_RECLAIM] = CAUSE_MEMORY,
		[DOING_COMPACTION] = CAUSE_MEMORY,
		[DOING_BUFFER_MOVE] = CAUSE_MEMORY,
		[AWAITING_CPU] = CAUSE_PREEMPTED,
		[AWAITING_THREAD] = CAUSE_BLOCKED,
		[AWAITING_TIMER] = CAUSE_SLEEP,
		[AWAITING_DISPLAY] = CAUSE_SLEEP,
		[AWAITING_DISK] = CAUSE_IO,
		[AWAITING_CPU_AFTER_DISK] = CAUSE_IO,
		[AWAITING_NETWORK] = CAUSE_IO,
		[AWAITING_FENCE] = CAUSE_GPU,
		[DOING_INTERRUPT] = CAUSE_INTERRUPTS,
		[AWAITING_QUOTA] = CAUSE_THROTTLED,
		[AWAITING_DEVICE] = CAUSE_IO,
		[AWAITING_GPU_INTERRUPT] = CAUSE_GPU,
		[AWAITING_GPU_CALL] = CAUSE_GPU,
		[AWAITING_OWN_JOB] = CAUSE_GPU,
		[AWAITING_OTHER_JOB] = CAUSE_GPU_QUEUE,
	};
	const enum frame_cause cause =
		is_unseen(reason->activity) ? CAUSE_UNKNOWN : causes[reason->activity];

	/* A render thread that waits for the GPU, or for a quota, only passes the delay on. */
	if (cause == CAUSE_GPU || cause == CAUSE_GPU_QUEUE || cause == CAUSE_THROTTLED)
		return cause;
	return reason->length > 1 ? CAUSE_BLOCKED : cause;
}

bool reason_is_idle(const struct reason *reason)
{
	return reason->activity == AWAITING_TIMER || reason->activity == AWAITING_DISPLAY ||
	       reason->activity == AWAITING_GPU_INTERRUPT;
}

bool detail_runs(const struct share *detail)
{
	return detail->reason.activity <= AWAITING_CPU;
}

static uint64_t mix_name(uint64_t key, const struct name *name)
{
	return hash_pair(key, name ? name->index + UINT64_C(1) : 0);
}

static uint64_t mix_zone(uint64_t key, const struct zone_site *zone)
{
	return hash_pair(key, zone ? zone->key : 0);
}

uint64_t thread_key(const struct thread *thread)
{
	if (!thread)
		return 0;
	if (stand_in_kind(name_text(thread->name)))
		return hash_pair(0, stand_in_kind(name_text(thread->name)));
	return thread->name ? hash_without_numbers(name_text(thread->name)) + 1
			    : ~(uint64_t)thread->index;
}

struct share *breakdown_add(struct breakdown *breakdown, enum share_kind kind, uint64_t key,
			    struct share *parent, int64_t amount)
{
	struct share *share = map_get(&breakdown->by_key, key, kind);

	if (!share) {
		if (breakdown->shares.count == MAX_SHARES ||
		    !(share = pool_take(&breakdown->pool, sizeof(*share), breakdown->error)) ||
		    !array_extend(&breakdown->shares, breakdown->error))
			return NULL;
		*share = (struct share){ .kind = kind, .key = key, .parent = parent };
		breakdown->shares.items[breakdown->shares.count - 1] = share;
		map_put(&breakdown->by_key, key, kind, share, breakdown->error);
	}
	share->amount += amount;
	return share;
}

static struct share *add_time(struct breakdown *breakdown, uint64_t key, struct share *parent,
			      const struct reason *reason, int64_t time)
{
	struct share *share =
		breakdown_add(breakdown, parent ? SHARE_DETAIL : SHARE_PLACE, key, parent, time);

	if (share && time > share->longest) {
		share->longest = time;
		share->reason = *reason;
		share->cause = reason_cause(reason);
	}
	return share;
}

struct share *breakdown_charge(struct breakdown *breakdown, const struct reason *reason,
			       int64_t time)
{
	uint64_t key =
		mix_zone(2 * (uint64_t)reason_cause(reason) + reason_is_idle(reason), reason->zone);
	struct share *place = time > 0 ? add_time(breakdown, key, NULL, reason, time) : NULL;

	if (!place)
		return NULL;
	/* Zones that differ only in a number share a place, and each has its detail there. */
	if (reason->length == 1 && reason->zone)
		key = mix_name(key, reason->zone->name);
	key = mix_zone(hash_pair(key, reason->activity), reason->last_zone);
	key = mix_name(mix_name(key, reason->lock), reason->device);
	key = hash_pair(key,
			reason->length > 1 ? thread_key(reason->chain[reason->length - 1]) : 0);
	return add_time(breakdown, hash_pair(key, thread_key(reason->rival)), place, reason, time);
}

void breakdown_clear(struct breakdown *breakdown)
{
	breakdown->frames = breakdown->samples.count = breakdown->path.count = 0;
	breakdown->too_hot = NULL;
	while (breakdown->shares.count) {
		struct share *share = breakdown->shares.items[--breakdown->shares.count];

		map_remove(&breakdown->by_key, share->key, share->kind);
		pool_give(&breakdown->pool, share);
	}
}

void breakdown_finish(struct breakdown *breakdown)
{
	free(breakdown->shares.items);
	free(breakdown->samples.items);
	free(breakdown->path.items);
	map_finish(&breakdown->by_key);
	pool_finish(&breakdown->pool);
}

void usual_frame_learn(struct usual_frame *usual, const struct breakdown *breakdown, int64_t length)
{
	usual->frames++;
	usual->total_length = saturating_add(usual->total_length, length);
	for (size_t i = 0; i < breakdown->shares.count; i++) {
		const struct share *share = breakdown->shares.items[i];
		struct amounts *amounts = map_get(&usual->amounts, share->key, share->kind);
		struct clocked_time *clock =
			detail_runs(share) ? &usual->cpu_clock : &usual->gpu_clock;
		size_t at;

		clock->time += share->clock.time;
		clock->cycles += share->clock.cycles;
		if (!amounts && usual->amounts.count < MAX_SHARES &&
		    (amounts = allocate(1, sizeof(*amounts), breakdown->error)) &&
		    !map_put(&usual->amounts, share->key, share->kind, amounts, breakdown->error)) {
			free(amounts);
			return;
		}
		if (!amounts)
			continue;
		for (at = amounts->count++; at && amounts->values[at - 1] < share->amount; at--)
			amounts->values[at] = amounts->values[at - 1];
		amounts->values[at] = share->amount;
	}
}

void usual_frame_compare(const struct usual_frame *usual, struct breakdown *breakdown)
{
	for (size_t i = 0; i < breakdown->shares.count; i++) {
		struct share *share = breakdown->shares.items[i];
		const struct amounts *amounts = map_get(&usual->amounts, share->key, share->kind);

		share->usual = 0;
		if (amounts && !share->call)
			share->usual = amounts->values[usual->frames / 2];
		/* A short frame has few samples, so most functions are missing from most frames. */
		for (size_t at = 0; amounts && share->call && at < amounts->count; at++)
			share->usual += amounts->values[at] / (int64_t)usual->frames;
		share->usual *= (int64_t)MAX(breakdown->frames, 1);
	}
}

void usual_frame_finish(struct usual_frame *usual)
{
	struct amounts *amounts;
	void *weight;

	for (size_t at = 0; (amounts = map_next(&usual->amounts, &at));)
		free(amounts);
	for (size_t at = 0; (weight = map_next(&usual->weights, &at));)
		free(weight);
	map_finish(&usual->amounts);
	map_finish(&usual->weights);
	*usual = (struct usual_frame){ 0 };
}
