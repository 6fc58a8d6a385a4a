#include "analysis/totals/resources.h"

static struct resource_totals *totals_of(struct sink *sink)
{
	return container_of(sink, struct resource_totals, sink);
}

static void add_to(int64_t *sum, int64_t value)
{
	*sum = saturating_add(*sum, value);
}

static void blame_holder(struct resource_totals *totals, const struct acquisition *lock)
{
	const struct group_key key = { .owner = lock->holder ? lock->holder->index : UINT64_MAX,
				       .name = lock->name,
				       .site = lock->holder_site };
	struct holder_totals *row =
		groups_row(&totals->holders, key, lock->holder, sizeof(*row), totals->error);

	if (row) {
		row->waits++;
		add_to(&row->group.rank, acquisition_wait(lock));
		row->longest_wait = MAX(row->longest_wait, acquisition_wait(lock));
	}
}

static void add_stuck(struct resource_totals *totals, const struct acquisition *lock)
{
	const struct group_key key = { lock->thread->index, lock->name, NULL, lock->site };
	struct stuck_wait *row =
		groups_row(&totals->stuck, key, lock->thread, sizeof(*row), totals->error);

	if (row) {
		row->group.rank = acquisition_wait(lock);
		row->holder = lock->holder;
		row->holder_site = lock->holder_site;
	}
}

static void add_lock(struct sink *sink, const struct acquisition *lock)
{
	struct resource_totals *totals = totals_of(sink);
	const struct group_key key = { .owner = process_number(lock->thread), .name = lock->name };
	struct lock_totals *row =
		groups_row(&totals->locks, key, lock->thread, sizeof(*row), totals->error);

	if (!row)
		return;
	if (lock->contended) {
		row->waits++;
		add_to(&row->group.rank, acquisition_wait(lock));
		row->longest_wait = MAX(row->longest_wait, acquisition_wait(lock));
		blame_holder(totals, lock);
	}
	if (lock->acquired != NO_TIME) {
		row->acquisitions++;
		add_to(&row->held, lock->recursive ? 0 : acquisition_hold(lock));
		row->longest_hold = MAX(row->longest_hold, acquisition_hold(lock));
	} else if (lock->stuck) {
		add_stuck(totals, lock);
	} else {
		row->abandoned++;
	}
}

static struct pool_totals *pool_row(struct resource_totals *totals, const struct memory_pool *pool)
{
	return groups_row(&totals->pools,
			  (struct group_key){ .owner = pool->index, .name = pool->name },
			  pool->thread, sizeof(struct pool_totals), totals->error);
}

static void add_allocation(struct sink *sink, const struct allocation *block)
{
	struct resource_totals *totals = totals_of(sink);
	struct pool_totals *pool = pool_row(totals, block->pool);
	struct leak_totals *leak;

	if (!pool)
		return;
	pool->allocations++;
	add_to(&pool->allocated, block->size);
	if (block->end != NO_TIME)
		return;
	pool->unfreed_blocks++;
	add_to(&pool->unfreed, block->size);
	leak = groups_row(&totals->leaks,
			  (struct group_key){ block->pool->index, block->pool->name,
					      block->stack.functions, block->site },
			  block->thread, sizeof(*leak), totals->error);
	if (leak) {
		leak->blocks++;
		leak->uncertain += !block->complete;
		add_to(&leak->group.rank, block->size);
	}
}

static void add_pool(struct sink *sink, const struct memory_pool *pool)
{
	struct pool_totals *row = pool_row(totals_of(sink), pool);

	if (row) {
		row->pool = *pool;
		row->group.rank = pool->peak;
	}
}

static void add_gpu_zone(struct sink *sink, const struct gpu_zone *zone)
{
	struct resource_totals *totals = totals_of(sink);
	const struct group_key key = { .owner = zone->queue->index, .name = zone->name };
	struct gpu_zone_totals *row =
		groups_row(&totals->gpu_zones, key, zone->thread, sizeof(*row), totals->error);

	if (!row)
		return;
	row->queue = zone->queue->name;
	if (zone->start == NO_TIME) {
		row->uncalibrated++;
		return;
	}
	distribution_add(&row->durations, zone->end - zone->start, totals->error);
	add_to(&row->self, zone->self);
	if (!zone->is_recursive)
		add_to(&row->group.rank, zone->end - zone->start);
}

static void add_calls(struct sink *sink, const struct zone *zone)
{
	struct resource_totals *totals = totals_of(sink);
	struct call_totals *row =
		zone->calls ? groups_row(&totals->calls, (struct group_key){ .name = zone->name },
					 NULL, sizeof(*row), totals->error)
			    : NULL;

	if (row) {
		row->runs++;
		row->incomplete += !zone->complete;
		add_to(&row->group.rank, zone->calls);
		add_to(&row->time, zone->end - zone->start);
		row->most_calls = MAX(row->most_calls, zone->calls);
	}
}

void resource_totals_open(struct resource_totals *totals, struct trace *trace,
			  const struct filter *filter, struct error *error)
{
	*totals = (struct resource_totals){
		.sink = { .lock = add_lock,
			  .allocation = add_allocation,
			  .memory_pool = add_pool,
			  .gpu_zone = add_gpu_zone,
			  .zone = add_calls },
		.error = error,
	};
	if (trace_facts(trace)->has_optional_markers)
		trace_subscribe(trace, &totals->sink, filter);
}

void resource_totals_settle(struct resource_totals *totals)
{
	groups_sort(&totals->locks);
	groups_sort(&totals->holders);
	groups_sort(&totals->stuck);
	groups_sort(&totals->pools);
	groups_sort(&totals->leaks);
	groups_sort(&totals->gpu_zones);
	groups_sort(&totals->calls);
}

void resource_totals_finish(struct resource_totals *totals)
{
	for (size_t i = 0; i < totals->gpu_zones.rows.count; i++)
		distribution_finish(
			&((struct gpu_zone_totals *)totals->gpu_zones.rows.items[i])->durations);
	groups_finish(&totals->locks);
	groups_finish(&totals->holders);
	groups_finish(&totals->stuck);
	groups_finish(&totals->pools);
	groups_finish(&totals->leaks);
	groups_finish(&totals->gpu_zones);
	groups_finish(&totals->calls);
}
