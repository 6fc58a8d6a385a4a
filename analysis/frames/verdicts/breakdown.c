#include "analysis/frames/verdicts/breakdown.h"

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
		[DOING_WORK] = CAUSE_CPU,	   [DOING_RECLAIM] = CAUSE_MEMORY,
		[DOING_COMPACTION] = CAUSE_MEMORY, [DOING_BUFFER_MOVE] = CAUSE_MEMORY,
		[AWAITING_CPU] = CAUSE_PREEMPTED,  [AWAITING_THREAD] = CAUSE_BLOCKED,
		[AWAITING_TIMER] = CAUSE_SLEEP,	   [AWAITING_DISPLAY] = CAUSE_SLEEP,
		[AWAITING_DISK] = CAUSE_IO,	   [AWAITING_CPU_AFTER_DISK] = CAUSE_IO,
		[AWAITING_NETWORK] = CAUSE_IO,	   [AWAITING_FENCE] = CAUSE_GPU,
		[AWAITING_OWN_JOB] = CAUSE_GPU,	   [AWAITING_OTHER_JOB] = CAUSE_GPU_QUEUE,
	};
	const enum frame_cause cause =
		is_unseen(reason->activity) ? CAUSE_UNKNOWN : causes[reason->activity];

	/* A render thread that waits for the GPU only passes the delay on. */
	return reason->length > 1 && cause != CAUSE_GPU && cause != CAUSE_GPU_QUEUE ? CAUSE_BLOCKED
										    : cause;
}

bool reason_is_idle(const struct reason *reason)
{
	return reason->activity == AWAITING_TIMER || reason->activity == AWAITING_DISPLAY;
}

static uint64_t mix_name(uint64_t key, const struct name *name)
{
	return hash_pair(key, name ? name->index + UINT64_C(1) : 0);
}

/* By name, because a program may start a new thread for the same work in each frame. */
static uint64_t mix_thread(uint64_t key, const struct thread *thread)
{
	if (thread && !thread->name)
		return hash_pair(key, ~(uint64_t)thread->index);
	return mix_name(key, thread ? thread->name : NULL);
}

static struct share *add(struct breakdown *breakdown, enum share_kind kind, uint64_t key,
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
		add(breakdown, parent ? SHARE_DETAIL : SHARE_PLACE, key, parent, time);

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
		mix_name(2 * (uint64_t)reason_cause(reason) + reason_is_idle(reason), reason->zone);
	struct share *place = time > 0 ? add_time(breakdown, key, NULL, reason, time) : NULL;

	if (!place)
		return NULL;
	key = mix_name(mix_name(hash_pair(key, reason->activity), reason->last_zone), reason->lock);
	key = mix_thread(key, reason->length > 1 ? reason->chain[reason->length - 1] : NULL);
	return add_time(breakdown, mix_thread(key, reason->rival), place, reason, time);
}

void breakdown_count_sample(struct breakdown *breakdown, struct share *detail,
			    const struct name *function)
{
	struct share *share =
		add(breakdown, SHARE_FUNCTION, mix_name(detail->key, function), detail, 1);

	if (share)
		share->function = function;
}

void breakdown_clear(struct breakdown *breakdown)
{
	while (breakdown->shares.count) {
		struct share *share = breakdown->shares.items[--breakdown->shares.count];

		map_remove(&breakdown->by_key, share->key, share->kind);
		pool_give(&breakdown->pool, share);
	}
}

void breakdown_finish(struct breakdown *breakdown)
{
	free(breakdown->shares.items);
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
		size_t at;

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

		share->usual = amounts ? amounts->values[usual->frames / 2] : 0;
	}
}

void usual_frame_finish(struct usual_frame *usual)
{
	struct amounts *amounts;

	for (size_t at = 0; (amounts = map_next(&usual->amounts, &at));)
		free(amounts);
	map_finish(&usual->amounts);
	*usual = (struct usual_frame){ 0 };
}
