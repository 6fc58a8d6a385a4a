/*
 * No public reader decodes these batches. The layout is that of the PERFINFO_CCSWAP types in
 * Microsoft's debug symbols, and of published decompilations of EtwpCCSwapTrace from five builds:
 * four forms of entry, whose deltas add up from the batch's first time. The manual of Microsoft's
 * TraceProcessing agrees that an entry names only the outgoing thread. No real file has been read.
 */
#include "parser/etl/compact.h"

#include <unistd.h>

#include "common/file.h"

#define BLOCK_SWITCHES 170 /* about a page */
#define NO_PLACE UINT64_MAX
#define TABLE_SIZE 16
#define TIDS_OFFSET 8
#define PRIORITIES_OFFSET (TIDS_OFFSET + 4 * TABLE_SIZE)
#define ENTRIES_OFFSET (PRIORITIES_OFFSET + TABLE_SIZE)

enum entry_form {
	FORM_IDLE_SHORT,
	FORM_IDLE,
	FORM_LITE,
	FORM_FULL,
};

struct block {
	uint64_t next; /* the place of the CPU's next block */
	size_t count;
	struct etl_switch switches[BLOCK_SWITCHES];
};

struct compact_cpu {
	uint64_t first_place, tail_place;
	struct block tail; /* the last block, which is never in the file */
	struct block loaded;
	size_t taken; /* of the loaded block */
	/* In the survey, the switch that waits for its incoming thread. Later, the next one due. */
	struct etl_switch current;
	bool waiting;
};

/*
 * One field holds a wait reason, or their number plus a state. Releases have added reasons. The
 * numbers 39, 40 and 43 are in the decompiled kernels; the builds at which they begin are
 * unconfirmed.
 */
static uint32_t wait_reason_count(uint32_t build)
{
	static const struct {
		uint32_t build, count;
	} releases[] = { { 26100, 43 }, { 20348, 42 }, { 16299, 40 }, { 9200, 39 } };

	for (size_t i = 0; i < ARRAY_SIZE(releases); i++)
		if (build >= releases[i].build)
			return releases[i].count;
	return 37;
}

static uint32_t bits(uint64_t word, uint32_t first, uint32_t count)
{
	return (uint32_t)(word >> first) & ((1u << count) - 1);
}

/* Fills in the outgoing thread. Returns the ticks since the entry before. */
static uint32_t read_entry(struct cursor *entries, const struct cursor *batch, uint32_t reasons,
			   struct etl_switch *entry)
{
	static const uint8_t sizes[] = { 2, 4, 4, 8 };
	const enum entry_form form = cursor_peek(entries, 0, 1) & 3;
	const uint64_t word = cursor_uint(entries, sizes[form]);
	const uint32_t index = bits(word, form == FORM_LITE ? 2 : 32, 4),
		       code = bits(word, form == FORM_LITE ? 9 : 36, 6);

	if (form == FORM_IDLE_SHORT || form == FORM_IDLE)
		return bits(word, 2, 30);
	entry->previous = (int32_t)cursor_peek(batch, TIDS_OFFSET + 4 * index, 4);
	entry->state = (uint8_t)(code < reasons ? THREAD_WAITING : code - reasons);
	entry->wait_reason = (uint8_t)code;
	if (form == FORM_FULL) {
		entry->previous_priority = (int8_t)bits(word, 42, 5);
		return bits(word, 2, 30);
	}
	entry->previous_priority =
		(int8_t)(cursor_peek(batch, PRIORITIES_OFFSET + index, 1) + bits(word, 6, 3));
	return bits(word, 15, 17);
}

static uint64_t reserve_block(struct compact_switches *compact)
{
	compact->file_size += sizeof(struct block);
	return compact->file_size - sizeof(struct block);
}

static void store_tail(struct compact_switches *compact, struct compact_cpu *cpu)
{
	if (!compact->has_file) {
		compact->fd = scratch_open(compact->error);
		compact->has_file = compact->fd >= 0;
	}
	cpu->tail.next = reserve_block(compact);
	if (compact->has_file)
		scratch_write(compact->fd, &cpu->tail, sizeof(cpu->tail), cpu->tail_place,
			      compact->error);
	cpu->tail_place = cpu->tail.next;
	cpu->tail.count = 0;
}

static void settle(struct compact_switches *compact, struct compact_cpu *cpu, int32_t next,
		   int8_t priority)
{
	if (!cpu->waiting)
		return;
	if (cpu->tail.count == BLOCK_SWITCHES)
		store_tail(compact, cpu);
	cpu->current.next = next;
	cpu->current.next_priority = priority;
	cpu->tail.switches[cpu->tail.count++] = cpu->current;
	cpu->waiting = false;
}

static struct compact_cpu *cpu_of(struct compact_switches *compact, uint32_t number)
{
	struct compact_cpu **cpu = array_at(&compact->cpus, number, compact->error);

	if (cpu && !*cpu && (*cpu = allocate(1, sizeof(**cpu), compact->error)))
		(*cpu)->first_place = (*cpu)->tail_place = reserve_block(compact);
	return cpu ? *cpu : NULL;
}

void compact_add_batch(struct compact_switches *compact, struct etl_pass *pass,
		       const struct etl_record *record)
{
	const struct cursor batch = etl_payload(record);
	const uint32_t reasons = wait_reason_count(pass->file->build);
	struct compact_cpu *cpu = cpu_of(compact, record->cpu);
	struct cursor entries = cursor_at(batch, ENTRIES_OFFSET);
	uint64_t ticks = cursor_peek(&batch, 0, 8);

	while (cpu && entries.left) {
		struct etl_switch entry = { .cpu = record->cpu };

		ticks += read_entry(&entries, &batch, reasons, &entry);
		entry.time = etl_time(pass->file, (int64_t)ticks);
		if (entries.overrun || entry.time == NO_TIME || entry.previous < 0) {
			catalog_warn(pass->catalog, "some compact context switches are damaged");
			settle(compact, cpu, 0, 0);
			return;
		}
		thread_of(pass->catalog, entry.previous);
		timeline_note_time(pass->timeline, entry.time);
		settle(compact, cpu, entry.previous, entry.previous_priority);
		cpu->current = entry;
		cpu->waiting = true;
	}
}

/* An unknown incoming thread is given as the idle one, which gets no rows. */
void compact_break(struct compact_switches *compact, uint32_t cpu)
{
	if (cpu < compact->cpus.count && compact->cpus.items[cpu])
		settle(compact, compact->cpus.items[cpu], 0, 0);
}

static bool load_block(struct compact_switches *compact, struct compact_cpu *cpu, uint64_t place)
{
	cpu->taken = 0;
	if (place == cpu->tail_place) {
		cpu->loaded = cpu->tail;
		cpu->loaded.next = NO_PLACE;
		return cpu->loaded.count;
	}
	return read_at(compact->fd, &cpu->loaded, sizeof(cpu->loaded), place) ==
		       (ssize_t)sizeof(cpu->loaded) ||
	       error_set_errno(compact->error, "cannot read a scratch file");
}

static bool load_next(struct compact_switches *compact, struct compact_cpu *cpu)
{
	if (cpu->taken == cpu->loaded.count &&
	    (cpu->loaded.next == NO_PLACE || !load_block(compact, cpu, cpu->loaded.next)))
		return false;
	cpu->current = cpu->loaded.switches[cpu->taken++];
	return true;
}

void compact_rewind(struct compact_switches *compact, struct error *error)
{
	compact->error = error;
	compact->heap.count = 0;
	if (!array_reserve(&compact->heap, compact->cpus.count, error))
		return;
	for (uint32_t i = 0; i < compact->cpus.count; i++) {
		struct compact_cpu *cpu = compact->cpus.items[i];

		if (!cpu)
			continue;
		settle(compact, cpu, 0, 0);
		if (load_block(compact, cpu, cpu->first_place) && load_next(compact, cpu))
			compact->heap.items[compact->heap.count++] =
				(struct heap_entry){ cpu->current.time, i, cpu };
	}
	heap_build(compact->heap.items, compact->heap.count);
}

const struct etl_switch *compact_peek(const struct compact_switches *compact)
{
	return compact->heap.count ? &((struct compact_cpu *)compact->heap.items->item)->current
				   : NULL;
}

void compact_advance(struct compact_switches *compact)
{
	struct compact_cpu *cpu = compact->heap.items->item;

	if (load_next(compact, cpu)) {
		compact->heap.items->key = cpu->current.time;
		heap_sink(compact->heap.items, compact->heap.count, 0);
	} else {
		heap_pop(compact->heap.items, &compact->heap.count);
	}
}

void compact_finish(struct compact_switches *compact)
{
	for (size_t i = 0; i < compact->cpus.count; i++)
		free(compact->cpus.items[i]);
	if (compact->has_file)
		close(compact->fd);
	free(compact->cpus.items);
	free(compact->heap.items);
}
