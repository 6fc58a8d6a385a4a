#include "parser/dat/salvage.h"

#include <stdio.h>

#include "format/ring_page.h"

struct salvage {
	struct dat_file *file;
	uint64_t end;
	uint32_t next_cpu;
	bool is_top;
	size_t next_statistics;
};

/* CPUs stand in order, but those without events are left out. The statistics say which. */
static uint32_t next_cpu(struct salvage *salvage)
{
	const struct dat_file *file = salvage->file;

	while (salvage->is_top && salvage->next_statistics < file->losses.count) {
		const struct dat_loss *statistics = &file->losses.items[salvage->next_statistics++];

		if (!statistics->buffer->length && statistics->has_events) {
			salvage->next_cpu = MAX(salvage->next_cpu, statistics->cpu);
			break;
		}
	}
	return salvage->next_cpu++;
}

static bool add_stream(struct salvage *salvage, uint64_t start, uint64_t end, bool compressed)
{
	return dat_add_extent(salvage->file,
			      (struct dat_extent){ .offset = start,
						   .size = end - start,
						   .cpu = next_cpu(salvage),
						   .page_size = salvage->file->page_size,
						   .compressed = compressed });
}

static uint64_t align(const struct dat_file *file, uint64_t offset)
{
	return (offset + file->page_size - 1) / file->page_size * file->page_size;
}

/* Each CPU has a count of chunks, and each chunk its size. */
static void find_chunked(struct salvage *salvage, uint64_t start)
{
	const struct dat_file *file = salvage->file;

	while (start < MIN(salvage->end, file->input->size) && salvage->next_cpu < MAX_CPUS) {
		struct cursor at = cursor_at(file->bytes, start);
		uint32_t chunks = cursor_u32(&at);
		const bool is_empty = !chunks;
		uint64_t end;

		for (; chunks && !at.overrun; chunks--) {
			cursor_skip(&at, (uint64_t)cursor_u32(&at) + 4);
			if (chunks % 256 == 0)
				input_forget(file->input);
		}
		end = file->input->size - at.left + at.overrun;
		if (!is_empty && !add_stream(salvage, start, end, true))
			return;
		start = align(file, end);
	}
}

/* Nothing but the clock tells where the next CPU's pages begin. */
static void find_plain(struct salvage *salvage, uint64_t start)
{
	const struct dat_file *file = salvage->file;
	const uint64_t end = MIN(salvage->end, file->input->size);
	uint64_t latest = 0;

	for (uint64_t offset = start; offset < end && salvage->next_cpu < MAX_CPUS - 1;
	     offset += file->page_size) {
		struct cursor at = cursor_at(file->bytes, offset), payload;
		struct ring_page page = ring_page_open(
			cursor_slice(&at, MIN(at.left, file->page_size)), file->long_size);

		if (page.time && page.time < latest) {
			if (!add_stream(salvage, start, offset, false))
				return;
			start = offset;
		}
		while (ring_page_next(&page, &payload))
			continue;
		latest = page.time;
		if (offset / file->page_size % 1024 == 0)
			input_forget(file->input);
	}
	if (start < end)
		add_stream(salvage, start, end + (salvage->end > end), false);
}

/* A stream that begins at the file's end is a gap from first to last. */
static void add_missing_cpus(struct salvage *salvage)
{
	const struct dat_file *file = salvage->file;

	for (size_t i = salvage->next_statistics; i < file->losses.count; i++) {
		const struct dat_loss *statistics = &file->losses.items[i];

		if (!statistics->buffer->length && statistics->has_events &&
		    salvage->next_cpu < MAX_CPUS)
			add_stream(salvage, file->input->size, file->input->size + 1, false);
	}
}

bool dat_salvage_buffer(struct dat_file *file, uint64_t start, uint64_t end, bool compressed)
{
	struct salvage salvage = { file, end, .is_top = !file->buffers.count };
	char name[32] = "";

	if (!salvage.is_top)
		snprintf(name, sizeof(name), "unnamed %zu", file->buffers.count);
	if (!dat_check_page_size(file, file->page_size) || !dat_add_buffer(file, text_of(name)))
		return false;
	(compressed ? find_chunked : find_plain)(&salvage, align(file, start));
	if (salvage.is_top && end > file->input->size)
		add_missing_cpus(&salvage);
	return !file->error->failed;
}
