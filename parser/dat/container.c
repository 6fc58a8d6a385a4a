#include "parser/dat/container.h"

#include <inttypes.h>
#include <stdlib.h>

#include "format/dat_head.h"
#include "format/dat_layout.h"
#include "format/private_option.h"

#define MIN_PAGE_SIZE 32
#define MAX_PAGE_SIZE (16 * 1024 * 1024)
#define MAX_BUFFERS 1024
#define MAX_EXTENTS 65536

bool dat_cut_short(struct dat_file *file, const char *where)
{
	return error_set(file->error, "the file is cut short or damaged in its %s", where);
}

static struct text sized_text(struct cursor *at, size_t size_width)
{
	return cursor_text(at, cursor_uint(at, size_width));
}

/* The file's own long size is the recording program's, so the kernel's comes from here. */
static bool read_page_header(struct dat_file *file, struct cursor *at)
{
	struct text header_page, header_event;
	uint32_t long_size;

	if (!dat_read_headers(at, &header_page, &header_event))
		return false;
	long_size = dat_page_sizes(header_page).long_size;
	if (long_size)
		file->long_size = long_size;
	return true;
}

static void add_format(void *context, struct text system, struct text source)
{
	struct dat_file *file = context;

	formats_add(&file->formats, system, source, file->error);
}

/* Lines of "tid NAME", or with `pids` of "tid pid". */
static void read_thread_table(struct dat_file *file, struct text text, bool pids)
{
	for (struct text line; text_take_line(&text, &line);) {
		uint64_t tid, pid;

		if (!text_take_u64(&line, &tid) || tid > INT32_MAX || !text_take(&line, TEXT(" ")))
			continue;
		if (!pids && !text_equals(line, TEXT("<...>")))
			thread_listed(file->catalog, (int32_t)tid, NO_ID, line);
		else if (pids && text_take_u64(&line, &pid) && pid <= INT32_MAX)
			thread_listed(file->catalog, (int32_t)tid, (int32_t)pid, TEXT(""));
	}
}

bool dat_read_part(struct dat_file *file, uint16_t id, struct cursor *at)
{
	switch (id) {
	case DAT_OPTION_HEADER_INFO:
		return read_page_header(file, at) || dat_cut_short(file, "page header");
	case DAT_OPTION_FTRACE_EVENTS:
		return dat_read_ftrace_formats(at, add_format, file) ||
		       dat_cut_short(file, "event formats");
	case DAT_OPTION_EVENT_FORMATS:
		return dat_read_event_formats(at, add_format, file) ||
		       dat_cut_short(file, "event formats");
	case DAT_OPTION_KALLSYMS:
		file->kallsyms = sized_text(at, 4);
		return !at->overrun || dat_cut_short(file, "kernel symbols");
	case DAT_OPTION_PRINTK:
		file->printk_formats = cursor_slice(at, cursor_u32(at));
		return !at->overrun || dat_cut_short(file, "printk formats");
	default:
		read_thread_table(file, sized_text(at, 8), false);
		return !at->overrun || dat_cut_short(file, "thread names");
	}
}

/* The text of per_cpu/cpuN/stats under "CPU: N", and "Buffer: NAME" before an instance's. */
static void read_statistics(struct dat_file *file, struct text text)
{
	struct dat_loss *loss = NULL;
	uint64_t value;

	for (struct text line; text_take_line(&text, &line);) {
		if (text_take(&line, TEXT("Buffer: "))) {
			file->stats_buffer = catalog_name(file->catalog, line);
		} else if (text_take(&line, TEXT("CPU: ")) && text_take_u64(&line, &value)) {
			loss = value < MAX_CPUS && file->losses.count < MAX_EXTENTS
				       ? array_push(&file->losses, file->error)
				       : NULL;
			if (loss)
				*loss = (struct dat_loss){ .buffer = file->stats_buffer,
							   .cpu = (uint32_t)value };
		} else if (loss && text_take(&line, TEXT("overrun: "))) {
			text_take_u64(&line, &loss->overrun);
		} else if (loss && text_take(&line, TEXT("dropped events: "))) {
			text_take_u64(&line, &loss->dropped);
		} else if (loss && text_take(&line, TEXT("read events: "))) {
			loss->has_events |= text_take_u64(&line, &loss->read) && loss->read;
		} else if (loss && text_take(&line, TEXT("entries: "))) {
			loss->has_events |= text_take_u64(&line, &value) && value;
		}
	}
}

/* Takes a clock's name, or the kernel's list with the active one in brackets. */
void dat_set_clock(struct dat_file *file, struct text clock)
{
	struct text before;

	if (text_take_until(&clock, '[', &before) && text_take_until(&clock, ']', &before))
		clock = before;
	clock = text_trim((struct text){ clock.data, strnlen(clock.data, clock.length) });
	if (clock.length && !file->catalog->facts.clock)
		file->catalog->facts.clock = catalog_name(file->catalog, clock);
}

static void read_private_option(struct dat_file *file, struct cursor option)
{
	const uint16_t version = private_option_open(&option);

	if (version == PRIVATE_OPTION_VERSION)
		file->catalog->private_parts = option;
	else if (version)
		catalog_warn(file->catalog,
			     "a newer tracemark wrote this file; its own tables are skipped");
}

void dat_read_option(struct dat_file *file, uint16_t id, struct cursor option)
{
	const struct text text = { (const char *)option.at,
				   strnlen((const char *)option.at, option.left) };
	struct dat_clock *clock = &file->clock;

	if (id == DAT_OPTION_CPU_COUNT && option.left == 4) {
		const uint32_t cpus = cursor_u32(&option);

		file->catalog->facts.cpus = MIN(cpus, MAX_CPUS);
	} else if (id == DAT_OPTION_TGIDS || id == DAT_OPTION_CPU_COUNT) {
		read_thread_table(file, text, true);
	} else if (id == DAT_OPTION_CPU_STATS) {
		read_statistics(file, text);
	} else if (id == DAT_OPTION_CLOCK) {
		dat_set_clock(file, text);
	} else if (id == DAT_OPTION_UNAME) {
		file->catalog->facts.host = catalog_name(file->catalog, text_trim(text));
	} else if (id == DAT_OPTION_PRIVATE) {
		read_private_option(file, option);
	} else if ((id == DAT_OPTION_DATE && !dat_clock_add_offset(clock, text, NS_PER_US)) ||
		   (id == DAT_OPTION_OFFSET && !dat_clock_add_offset(clock, text, 1)) ||
		   (id == DAT_OPTION_TSC_TO_NS && !dat_clock_set_rate(clock, option)) ||
		   (id == DAT_OPTION_TIME_SHIFT &&
		    !dat_clock_set_corrections(clock, option, file->error))) {
		catalog_warn(file->catalog,
			     "an option that converts its times is damaged, and is not applied");
	}
}

bool dat_add_buffer(struct dat_file *file, struct text name)
{
	const struct name **slot;

	if (file->buffers.count == MAX_BUFFERS)
		return error_set(file->error, "it has more than %d buffer instances", MAX_BUFFERS);
	slot = array_push(&file->buffers, file->error);
	if (slot)
		*slot = catalog_name(file->catalog, name);
	return slot;
}

bool dat_check_page_size(struct dat_file *file, uint32_t size)
{
	return (size >= MIN_PAGE_SIZE && size <= MAX_PAGE_SIZE) ||
	       error_set(file->error, "its page size of %" PRIu32 " bytes is impossible", size);
}

bool dat_add_extent(struct dat_file *file, struct dat_extent extent)
{
	struct dat_extent *slot;

	if (extent.cpu >= MAX_CPUS)
		return error_set(file->error, "it has more than %d CPUs, or is damaged", MAX_CPUS);
	file->catalog->facts.cpus = MAX(file->catalog->facts.cpus, extent.cpu + 1);
	if (extent.size == 0)
		return true;
	if (!dat_check_page_size(file, extent.page_size))
		return false;
	if (file->extents.count == MAX_EXTENTS)
		return error_set(file->error, "it has more than %d CPU buffers", MAX_EXTENTS);
	slot = array_push(&file->extents, file->error);
	if (!slot)
		return false;
	*slot = extent;
	slot->buffer = (uint32_t)file->buffers.count - 1;
	return true;
}

static int compare_offsets(const void *a, const void *b)
{
	const struct dat_extent *const *left = a, *const *right = b;

	if ((*left)->offset != (*right)->offset)
		return (*left)->offset < (*right)->offset ? -1 : 1;
	return *left < *right ? -1 : 1;
}

/* A damaged table could have the same pages read once for every CPU. */
static bool separate_extents(struct dat_file *file)
{
	const size_t count = file->extents.count, size = sizeof(struct dat_extent *);
	struct dat_extent **order = allocate(count, size, file->error);

	if (!order)
		return false;
	for (size_t i = 0; i < count; i++)
		order[i] = &file->extents.items[i];
	qsort(order, count, size, compare_offsets);
	/* What begins past the file's end shares no page, and must stay a gap. */
	for (size_t i = 0; i + 1 < count && order[i + 1]->offset < file->input->size; i++) {
		if (order[i]->size > order[i + 1]->offset - order[i]->offset) {
			order[i]->size = order[i + 1]->offset - order[i]->offset;
			catalog_warn(file->catalog,
				     "the table of CPU buffers is damaged: they overlap");
		}
	}
	free(order);
	return true;
}

static void check_clock(struct dat_file *file)
{
	static const char *const tick_clocks[] = { "counter", "uptime", "x86-tsc", "ppc-tb" };
	const struct name *clock = file->catalog->facts.clock;

	for (size_t i = 0; clock && !file->clock.multiplier && i < ARRAY_SIZE(tick_clocks); i++)
		if (strcmp(clock->data, tick_clocks[i]) == 0)
			catalog_warn(
				file->catalog,
				"the clock '%s' does not count nanoseconds, so times are in its ticks",
				clock->data);
}

bool dat_file_load(struct dat_file *file)
{
	struct cursor at = cursor_at(file->input->bytes, strlen(DAT_MAGIC));
	const struct text version = cursor_string(&at);

	file->bytes = file->input->bytes;
	file->bytes.big_endian = at.big_endian = cursor_u8(&at);
	file->long_size = cursor_u8(&at) == 4 ? 4 : 8;
	file->page_size = cursor_u32(&at);
	file->stats_buffer = catalog_name(file->catalog, TEXT(""));
	if (at.overrun)
		return dat_cut_short(file, "first bytes");

	if (text_equals(version, TEXT("6")))
		dat_load_version_6(file, at);
	else if (text_equals(version, TEXT("7")))
		dat_load_version_7(file, at);
	else
		error_set(file->error,
			  "it is a trace-cmd file of version '%.*s', and only 6 and 7 are known",
			  (int)MIN(version.length, 16), version.data);
	check_clock(file);
	file->catalog->clock_offset = file->clock.cpus.count ? NO_TIME : file->clock.offset;
	return !file->error->failed && separate_extents(file);
}

void dat_file_finish(struct dat_file *file)
{
	formats_finish(&file->formats);
	dat_clock_finish(&file->clock);
	for (size_t i = 0; i < file->unpacked.count; i++)
		free(file->unpacked.items[i]);
	free(file->unpacked.items);
	free(file->buffers.items);
	free(file->extents.items);
	free(file->losses.items);
	free(file->plain_sites.items);
	free(file->offset_fields.items);
}
