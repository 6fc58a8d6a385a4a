#include "parser/timeline/locks.h"

/* Bounds every walk over a lock's waiters or holders, so that no input takes quadratic time. */
#define SEARCH_LIMIT 1024

struct claim {
	struct acquisition row;
	struct claim *next;
	int64_t longest_hold; /* by `row.holder`, within this wait; or -1 */
};

/* It exists only while someone holds it or waits for it. */
struct lock {
	struct claim *waiters, *holders; /* the newest first */
};

struct locks {
	struct timeline *timeline;
	struct map by_address;
	struct pool locks, claims;
	ARRAY(int64_t) cuts; /* by thread: when it last exited or called exec, or 0 */
};

struct locks *locks_create(struct timeline *timeline)
{
	struct locks *locks = allocate(1, sizeof(*locks), timeline->error);

	if (locks)
		locks->timeline = timeline;
	return locks;
}

static struct lock *find_lock(const struct locks *locks, const struct lock_mark *mark)
{
	return map_get(&locks->by_address, process_number(mark->thread), mark->address);
}

static struct lock *use_lock(struct locks *locks, const struct lock_mark *mark)
{
	struct error *error = locks->timeline->error;
	struct lock *lock = find_lock(locks, mark);

	if (!lock && (lock = pool_take(&locks->locks, sizeof(*lock), error))) {
		*lock = (struct lock){ 0 };
		map_put(&locks->by_address, process_number(mark->thread), mark->address, lock,
			error);
	}
	return lock;
}

static void forget_if_unused(struct locks *locks, struct lock *lock, const struct lock_mark *mark)
{
	if (!lock->waiters && !lock->holders) {
		map_remove(&locks->by_address, process_number(mark->thread), mark->address);
		pool_give(&locks->locks, lock);
	}
}

static struct claim *new_claim(struct locks *locks, const struct lock_mark *mark)
{
	struct claim *claim = pool_take(&locks->claims, sizeof(*claim), locks->timeline->error);

	if (claim)
		*claim = (struct claim){ .row = { .start = mark->time,
						  .acquired = NO_TIME,
						  .end = NO_TIME,
						  .thread = mark->thread,
						  .name = mark->name,
						  .address = mark->address,
						  .site = mark->site,
						  .shared = mark->shared,
						  .hides_wait = mark->hides_wait,
						  .complete = true },
					 .longest_hold = -1 };
	return claim;
}

/* The link to the thread's newest claim in a list, or NULL. */
static struct claim **find_claim(struct claim **link, const struct thread *thread)
{
	for (int i = 0; *link && i < SEARCH_LIMIT; i++, link = &(*link)->next)
		if ((*link)->row.thread == thread)
			return link;
	return NULL;
}

static struct claim *unlink_claim(struct claim **link)
{
	struct claim *claim = *link;

	*link = claim->next;
	return claim;
}

/* Of all who stood in a waiter's way, the one who did so the longest gets the blame. */
static void weigh(struct claim *waiter, const struct acquisition *hold, int64_t until)
{
	const int64_t overlap = until - MAX(waiter->row.start, hold->acquired);

	if (!(hold->shared && waiter->row.shared) && overlap > waiter->longest_hold) {
		waiter->longest_hold = overlap;
		waiter->row.holder = hold->thread;
		waiter->row.holder_site = hold->site;
	}
}

static void weigh_for_waiters(const struct lock *lock, const struct acquisition *hold,
			      int64_t until)
{
	struct claim *waiter = lock->waiters;

	for (int i = 0; waiter && i < SEARCH_LIMIT; i++, waiter = waiter->next)
		if (waiter->row.thread != hold->thread)
			weigh(waiter, hold, until);
}

static void deliver(const struct locks *locks, struct acquisition *row, int64_t time,
		    void (*callback)(struct sink *sink, const struct acquisition *row))
{
	struct timeline *timeline = locks->timeline;

	row->complete &= row->start >= timeline->lossless_since;
	if (callback && timeline_keeps(timeline, row->start, time, row->thread))
		callback(timeline->sink, row);
}

void locks_cut_thread(struct locks *locks, const struct thread *thread, int64_t time)
{
	int64_t *cut = array_at(&locks->cuts, thread->index, locks->timeline->error);

	if (cut)
		*cut = time;
}

/* `time`, or when the thread went, if that has cut the row off. */
static int64_t latest_end(const struct locks *locks, const struct acquisition *row, int64_t time)
{
	const uint32_t index = row->thread->index;
	const int64_t since = MAX(row->start, row->acquired);
	const int64_t cut = index < locks->cuts.count ? locks->cuts.items[index] : 0;

	return MAX(cut > since ? MIN(cut, time) : time, since);
}

static void retire(struct locks *locks, struct claim *claim, int64_t time, bool end_seen)
{
	claim->row.end = latest_end(locks, &claim->row, time);
	claim->row.complete &= end_seen;
	deliver(locks, &claim->row, claim->row.end, locks->timeline->sink->lock);
	pool_give(&locks->claims, claim);
}

/* A thread that waits for a lock that it holds itself is its own culprit. */
static void fail_wait(struct locks *locks, const struct lock *lock, struct claim *waiter,
		      int64_t time, bool end_seen)
{
	const struct claim *holder = lock->holders;

	for (int i = 0; holder && i < SEARCH_LIMIT; i++, holder = holder->next)
		weigh(waiter, &holder->row, time);
	waiter->row.end = latest_end(locks, &waiter->row, time);
	waiter->row.complete &= end_seen;
	deliver(locks, &waiter->row, waiter->row.end, locks->timeline->sink->lock_wait);
	retire(locks, waiter, time, end_seen);
}

static void end_hold(struct locks *locks, const struct lock *lock, struct claim *holder,
		     int64_t time, bool end_seen)
{
	weigh_for_waiters(lock, &holder->row, time);
	retire(locks, holder, time, end_seen);
}

void lock_awaited(struct locks *locks, const struct lock_mark *mark)
{
	struct lock *lock = use_lock(locks, mark);
	struct claim *claim = lock ? new_claim(locks, mark) : NULL, **earlier;

	if (!claim)
		return;
	earlier = find_claim(&lock->waiters, mark->thread);
	if (earlier)
		fail_wait(locks, lock, unlink_claim(earlier), mark->time, false);
	claim->row.contended = true;
	claim->next = lock->waiters;
	lock->waiters = claim;
}

/* Cuts off the holds that a new one proves to be over: their release was lost, or never came. */
static void displace_holders(struct locks *locks, struct lock *lock, struct acquisition *row)
{
	struct claim **link = &lock->holders;

	for (int i = 0; *link && i < SEARCH_LIMIT; i++) {
		const struct acquisition *hold = &(*link)->row;
		const bool own = hold->thread == row->thread;

		if (own ? hold->acquired < locks->timeline->lossless_since ||
				    latest_end(locks, hold, row->acquired) < row->acquired
			: !(hold->shared && row->shared)) {
			end_hold(locks, lock, unlink_claim(link), row->acquired, false);
		} else {
			row->recursive |= own;
			link = &(*link)->next;
		}
	}
}

void lock_acquired(struct locks *locks, const struct lock_mark *mark)
{
	struct lock *lock = use_lock(locks, mark);
	struct claim **waiting = lock ? find_claim(&lock->waiters, mark->thread) : NULL;
	struct claim *claim = waiting ? *waiting : new_claim(locks, mark);

	if (!lock || !claim)
		return;
	claim->row.acquired = MAX(mark->time, claim->row.start);
	displace_holders(locks, lock, &claim->row);
	if (waiting) {
		unlink_claim(waiting);
		deliver(locks, &claim->row, mark->time, locks->timeline->sink->lock_wait);
	}
	claim->next = lock->holders;
	lock->holders = claim;
}

void lock_abandoned(struct locks *locks, const struct lock_mark *mark)
{
	struct lock *lock = find_lock(locks, mark);
	struct claim **waiting = lock ? find_claim(&lock->waiters, mark->thread) : NULL;

	if (waiting) {
		fail_wait(locks, lock, unlink_claim(waiting), mark->time, true);
		forget_if_unused(locks, lock, mark);
	}
}

void lock_released(struct locks *locks, const struct lock_mark *mark)
{
	struct lock *lock = find_lock(locks, mark);
	struct claim **holding = lock ? find_claim(&lock->holders, mark->thread) : NULL;

	if (!lock)
		return;
	/* Some locks, such as semaphores, may be released by another thread. */
	if (!holding && lock->holders && !lock->holders->row.shared)
		holding = &lock->holders;
	if (holding)
		end_hold(locks, lock, unlink_claim(holding), mark->time, true);
	else /* it was taken before the recording began */
		weigh_for_waiters(
			lock, &(struct acquisition){ .acquired = NO_TIME, .thread = mark->thread },
			mark->time);
	forget_if_unused(locks, lock, mark);
}

static struct claim *own_hold(struct locks *locks, const struct lock_mark *mark)
{
	struct lock *lock = find_lock(locks, mark);
	struct claim **holding = lock ? find_claim(&lock->holders, mark->thread) : NULL;

	return holding ? *holding : NULL;
}

void lock_was_released(struct locks *locks, const struct lock_mark *mark)
{
	if (own_hold(locks, mark))
		lock_released(locks, mark);
}

void lock_held_here(struct locks *locks, const struct lock_mark *mark)
{
	struct claim *hold = own_hold(locks, mark);

	if (hold)
		hold->row.site = mark->site;
}

void locks_finish(struct locks *locks)
{
	const int64_t end = locks->timeline->catalog->facts.end;
	const struct error *error = locks->timeline->error;
	struct lock *lock;

	for (size_t at = 0; !error->failed && (lock = map_next(&locks->by_address, &at));) {
		while (lock->waiters) {
			lock->waiters->row.stuck = true;
			fail_wait(locks, lock, unlink_claim(&lock->waiters), end, false);
		}
		while (lock->holders)
			retire(locks, unlink_claim(&lock->holders), end, false);
	}
	map_finish(&locks->by_address);
	pool_finish(&locks->locks);
	pool_finish(&locks->claims);
	free(locks->cuts.items);
	free(locks);
}
