#include "analysis/frames/verdicts/machine_rows.h"

#include "format/limits.h"

static bool is_clock(const struct frame_row *row)
{
	return row->kind == ROW_CPU_CLOCK || row->kind == ROW_GPU_CLOCK;
}

static struct frame_row row_from(const struct counter *counter)
{
	const int64_t value = (int64_t)MIN(counter->magnitude, UINT64_C(1) << 50);
	struct frame_row row = { .start = counter->time,
				 .name = counter->subject,
				 .amount = value };

	if (counter->role == COUNTER_CPU_CLOCK) {
		row.kind = ROW_CPU_CLOCK;
		row.place = counter->cpu;
		row.amount = MIN(value / 1000, INT16_MAX);
	} else if (counter->role == COUNTER_GPU_CLOCK) {
		row.kind = ROW_GPU_CLOCK;
		row.amount = MIN(value, INT16_MAX);
	} else if (counter->role == COUNTER_THROTTLED) {
		row.kind = ROW_THROTTLING;
		row.thread = counter->process;
		row.amount = value * NS_PER_US;
	} else {
		row.kind = ROW_TOO_HOT;
	}
	return row;
}

void machine_rows_add(struct machine_rows *machine, const struct counter *counter)
{
	struct frame_row next, *open;

	if (counter->role == COUNTER_PLAIN || counter->cpu >= MAX_CPUS)
		return;
	next = row_from(counter);
	open = map_get(&machine->by_counter, counter->name->index, (uintptr_t)counter->process);
	if (open) {
		open->end = next.start;
		if (!is_clock(open))
			open->amount = next.amount - open->amount;
		if (open->amount > 0 && open->end > open->start)
			machine->visit(machine, open);
	} else if ((open = arena_allocate(&machine->arena, sizeof(*open), machine->error)) &&
		   array_extend(&machine->open, machine->error)) {
		machine->open.items[machine->open.count - 1] = open;
		map_put(&machine->by_counter, counter->name->index, (uintptr_t)counter->process,
			open, machine->error);
	}
	if (open)
		*open = next;
}

void machine_rows_flush(struct machine_rows *machine, int64_t time)
{
	for (size_t i = 0; i < machine->open.count; i++) {
		struct frame_row *open = machine->open.items[i];

		open->end = time;
		if (is_clock(open) && open->amount > 0 && open->end > open->start)
			machine->visit(machine, open);
	}
}

void machine_rows_finish(struct machine_rows *machine)
{
	map_finish(&machine->by_counter);
	free(machine->open.items);
	arena_finish(&machine->arena);
}
