#include "parser/dat/window.h"

#include "common/ring_page.h"

/* A smaller file is read whole. In a larger one the margin on each side is about this much. */
#define SMALL_FILE (UINT64_C(64) << 20)
#define MARGIN_BYTES (UINT64_C(8) << 20)

static uint64_t page_count(const struct dat_file *file, const struct dat_extent *extent)
{
	const uint64_t present = file->input->size - MIN(extent->offset, file->input->size);

	return MIN(extent->size, present) / extent->page_size;
}

/* The time of the page's first record; or NO_TIME. */
static int64_t page_time(const struct dat_file *file, const struct dat_extent *extent,
			 uint64_t index)
{
	struct cursor at = cursor_at(file->bytes, extent->offset + index * extent->page_size),
		      payload;
	struct ring_page page =
		ring_page_open(cursor_slice(&at, extent->page_size), file->long_size);
	const bool has_record = ring_page_next(&page, &payload);

	input_forget(file->input);
	return has_record && page.time < (uint64_t)TIME_LIMIT ? (int64_t)page.time : NO_TIME;
}

/* How many pages begin before the time. Gives up at a page that does not say when it begins. */
static bool count_before(const struct dat_file *file, const struct dat_extent *extent, int64_t time,
			 uint64_t *count)
{
	uint64_t low = 0, high = page_count(file, extent);

	while (low < high) {
		const uint64_t middle = low + (high - low) / 2;
		const int64_t begin = page_time(file, extent, middle);

		if (begin == NO_TIME)
			return false;
		if (begin < time)
			low = middle + 1;
		else
			high = middle;
	}
	*count = low;
	return true;
}

static void narrow_extent(const struct dat_file *file, struct dat_extent *extent)
{
	uint64_t first, end;

	if (!count_before(file, extent, file->read_from, &first) ||
	    !count_before(file, extent, file->read_to + 1, &end))
		return;
	/* One page more at each end holds what lies between, and tells of any loss there. */
	first -= first > 0;
	end = MAX(end, first) + 1;
	if (end < page_count(file, extent))
		extent->size = end * extent->page_size;
	extent->offset += first * extent->page_size;
	extent->size -= first * extent->page_size;
}

void dat_narrow(struct dat_file *file, int64_t from, int64_t to)
{
	int64_t start = TIME_LIMIT, end = 0, margin;

	if (file->input->size < SMALL_FILE || file->clock_multiplier)
		return;
	for (size_t i = 0; i < file->extents.count; i++) {
		const struct dat_extent *extent = &file->extents.items[i];
		const uint64_t pages = page_count(file, extent);

		if (extent->compressed || !pages || page_time(file, extent, 0) == NO_TIME)
			return;
		start = MIN(start, page_time(file, extent, 0));
		end = MAX(end, page_time(file, extent, pages - 1));
	}
	if (start >= end)
		return;
	margin = (end - start) / (int64_t)(file->input->size / MARGIN_BYTES);
	from = start + MIN(MAX(from, 0), end - start) - margin;
	to = start + MIN(to, TIME_LIMIT) + margin;
	if (from <= start && to >= end)
		return;

	file->read_from = from;
	file->read_to = to;
	file->catalog->facts.is_part = true;
	file->catalog->facts.file_start = start;
	for (size_t i = 0; i < file->extents.count; i++)
		narrow_extent(file, &file->extents.items[i]);
}
