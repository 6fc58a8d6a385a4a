/* The rows of the tables that come from the optional headers. csv_tables.c names their columns. */
#include <inttypes.h>

#include "exporters/csv.h"

static void put_address(struct csv *csv, uint64_t address)
{
	buffer_printf(csv->row, "0x%" PRIx64 ",", address);
}

static void put_site(struct csv *csv, const struct site *site)
{
	csv_name(csv, site->zone);
	csv_name(csv, site->file);
	csv_number_if(csv, site->file, site->line);
}

void csv_put_lock(struct sink *sink, const struct acquisition *lock)
{
	struct csv *csv = csv_of(sink);

	csv_time(csv, lock->start);
	csv_time(csv, acquisition_wait(lock));
	csv_time(csv, acquisition_hold(lock));
	csv_thread(csv, lock->thread);
	csv_name(csv, lock->name);
	csv_number(csv, lock->shared);
	csv_id(csv, lock->holder ? lock->holder->tid : NO_ID);
	csv_process(csv, lock->thread);
	put_address(csv, lock->address);
	put_site(csv, &lock->site);
	csv_name(csv, lock->holder ? lock->holder->name : NULL);
	put_site(csv, &lock->holder_site);
	csv_number(csv, lock->complete);
	csv_end_row(csv, lock->start, 0);
}

void csv_put_allocation(struct sink *sink, const struct allocation *block)
{
	struct csv *csv = csv_of(sink);

	csv_span(csv, block->start, block->end);
	csv_id(csv, block->thread->pid);
	csv_id(csv, block->thread->tid);
	csv_name(csv, block->pool->name);
	put_address(csv, block->address);
	csv_number(csv, block->size);
	csv_name(csv, block->thread->name);
	csv_process(csv, block->thread);
	put_site(csv, &block->site);
	csv_id(csv, block->freer ? block->freer->tid : NO_ID);
	csv_number(csv, block->complete);
	csv_name(csv, block->stack.functions);
	csv_name(csv, block->stack.lines);
	csv_end_row(csv, block->start, 0);
}

void csv_put_gpu_zone(struct sink *sink, const struct gpu_zone *zone)
{
	struct csv *csv = csv_of(sink);
	const bool placed = zone->start != NO_TIME;

	csv_span(csv, zone->start, zone->end);
	csv_time(csv, zone->self);
	csv_thread(csv, zone->thread);
	csv_name(csv, zone->queue->name);
	csv_name(csv, zone->name);
	csv_number_if(csv, placed, zone->depth);
	csv_name(csv, zone->file);
	csv_number_if(csv, zone->file, zone->line);
	csv_number_if(csv, placed, zone->interpolated);
	csv_process(csv, zone->thread);
	csv_end_row(csv, placed ? zone->start : zone->reported, zone->depth);
}
