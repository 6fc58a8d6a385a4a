#include "analysis/frames/verdicts/breakdown.h"

/* A frame with more distinct zones than this is judged on those that fit. */
#define MAX_ACCOUNTS (64 * 1024)

/* An account's amounts in the usual frames that had it, the greatest first. */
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

static struct account *add(struct ledger *ledger, enum account_kind kind, uint64_t key,
			   struct account *parent, int64_t amount)
{
	struct account *account = map_get(&ledger->by_key, key, kind);

	if (!account) {
		if (ledger->accounts.count == MAX_ACCOUNTS ||
		    !(account = pool_take(&ledger->pool, sizeof(*account), ledger->error)) ||
		    !array_extend(&ledger->accounts, ledger->error))
			return NULL;
		*account = (struct account){ .kind = kind, .key = key, .parent = parent };
		ledger->accounts.items[ledger->accounts.count - 1] = account;
		map_put(&ledger->by_key, key, kind, account, ledger->error);
	}
	account->amount += amount;
	return account;
}

static struct account *add_time(struct ledger *ledger, uint64_t key, struct account *parent,
				const struct reason *reason, int64_t time)
{
	struct account *account =
		add(ledger, parent ? ACCOUNT_DETAIL : ACCOUNT_PLACE, key, parent, time);

	if (account && time > account->longest) {
		account->longest = time;
		account->reason = *reason;
		account->cause = reason_cause(reason);
	}
	return account;
}

struct account *ledger_charge(struct ledger *ledger, const struct reason *reason, int64_t time)
{
	uint64_t key =
		mix_name(2 * (uint64_t)reason_cause(reason) + reason_is_idle(reason), reason->zone);
	struct account *place = time > 0 ? add_time(ledger, key, NULL, reason, time) : NULL;

	if (!place)
		return NULL;
	key = mix_name(mix_name(hash_pair(key, reason->activity), reason->last_zone), reason->lock);
	key = mix_thread(key, reason->length > 1 ? reason->chain[reason->length - 1] : NULL);
	return add_time(ledger, mix_thread(key, reason->rival), place, reason, time);
}

void ledger_count_sample(struct ledger *ledger, struct account *detail, const struct name *function)
{
	struct account *account =
		add(ledger, ACCOUNT_FUNCTION, mix_name(detail->key, function), detail, 1);

	if (account)
		account->function = function;
}

void ledger_clear(struct ledger *ledger)
{
	while (ledger->accounts.count) {
		struct account *account = ledger->accounts.items[--ledger->accounts.count];

		map_remove(&ledger->by_key, account->key, account->kind);
		pool_give(&ledger->pool, account);
	}
}

void ledger_finish(struct ledger *ledger)
{
	free(ledger->accounts.items);
	map_finish(&ledger->by_key);
	pool_finish(&ledger->pool);
}

void usual_frame_learn(struct usual_frame *usual, const struct ledger *ledger, int64_t length)
{
	usual->frames++;
	usual->total_length = saturating_add(usual->total_length, length);
	for (size_t i = 0; i < ledger->accounts.count; i++) {
		const struct account *account = ledger->accounts.items[i];
		struct amounts *amounts = map_get(&usual->amounts, account->key, account->kind);
		size_t at;

		if (!amounts && usual->amounts.count < MAX_ACCOUNTS &&
		    (amounts = arena_allocate(&usual->arena, sizeof(*amounts), ledger->error)))
			map_put(&usual->amounts, account->key, account->kind, amounts,
				ledger->error);
		if (!amounts)
			continue;
		for (at = amounts->count++; at && amounts->values[at - 1] < account->amount; at--)
			amounts->values[at] = amounts->values[at - 1];
		amounts->values[at] = account->amount;
	}
}

void usual_frame_compare(const struct usual_frame *usual, struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->accounts.count; i++) {
		struct account *account = ledger->accounts.items[i];
		const struct amounts *amounts =
			map_get(&usual->amounts, account->key, account->kind);

		account->usual = amounts ? amounts->values[usual->frames / 2] : 0;
	}
}

void usual_frame_finish(struct usual_frame *usual)
{
	map_finish(&usual->amounts);
	arena_finish(&usual->arena);
	*usual = (struct usual_frame){ 0 };
}
