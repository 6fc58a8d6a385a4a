/* Version 6: one fixed sequence of parts, then options, then a table of CPUs. */
#include "format/dat_layout.h"
#include "parser/dat/container.h"

#define LABEL_SIZE 10

static bool label_is(struct text label, const char *wanted)
{
	return text_equals(label, (struct text){ wanted, LABEL_SIZE });
}

static uint64_t read_offset(struct dat_file *file, struct cursor *at)
{
	uint64_t *field = array_push(&file->offset_fields, file->error);

	if (field)
		*field = (uint64_t)(at->at - file->bytes.at);
	return cursor_u64(at);
}

static bool read_cpu_table(struct dat_file *file, struct cursor *at, struct text name,
			   uint32_t cpus)
{
	if (!dat_add_buffer(file, name))
		return false;
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		struct dat_extent extent = { .cpu = cpu, .page_size = file->page_size };

		extent.offset = read_offset(file, at);
		extent.size = cursor_u64(at);
		if (at->overrun)
			return false;
		if (!dat_add_extent(file, extent))
			return false;
	}
	return true;
}

/* An instance's table stands after the top buffer's pages, so a cut file may lack it. */
static void read_instance(struct dat_file *file, struct cursor option, uint32_t cpus)
{
	struct cursor at = cursor_at(file->bytes, read_offset(file, &option));
	const struct text name = cursor_string(&option);

	if (!label_is(cursor_text(&at, LABEL_SIZE), "flyrecord") ||
	    !read_cpu_table(file, &at, name, cpus))
		catalog_warn(file->catalog, "the buffer instance '%.*s' is cut off or damaged",
			     TEXT_ARGS(name));
}

/* Gives the next option, or returns DAT_OPTION_DONE. */
static uint16_t next_option(struct cursor *at, struct cursor *option)
{
	const uint16_t id = cursor_u16(at);

	if (id != DAT_OPTION_DONE)
		*option = cursor_slice(at, cursor_u32(at));
	return at->overrun ? DAT_OPTION_DONE : id;
}

bool dat_load_version_6(struct dat_file *file, struct cursor at)
{
	struct cursor options = { 0 }, option;
	bool has_clock = false;
	struct text label;
	uint32_t cpus;

	file->catalog->facts.detail = catalog_name(file->catalog, TEXT("version 6"));
	for (int part = DAT_OPTION_HEADER_INFO; part <= DAT_OPTION_CMDLINES; part++)
		if (!dat_read_part(file, (uint16_t)part, &at))
			return false;

	cpus = cursor_u32(&at);
	label = cursor_text(&at, LABEL_SIZE);
	if (label_is(label, "options  ")) {
		options = at;
		for (uint16_t id; (id = next_option(&at, &option));) {
			dat_read_option(file, id, option);
			has_clock |= id == DAT_OPTION_CLOCK;
		}
		label = cursor_text(&at, LABEL_SIZE);
	}
	if (label_is(label, "latency  "))
		return error_set(
			file->error,
			"it holds a latency tracer's text; 'trace-cmd report' prints that");
	if (!label_is(label, "flyrecord") || !read_cpu_table(file, &at, TEXT(""), cpus))
		return dat_cut_short(file, "options or CPU table");
	if (has_clock) {
		const uint64_t length = cursor_u64(&at);

		dat_set_clock(file, cursor_text(&at, length));
	}

	for (uint16_t id; !file->error->failed && (id = next_option(&options, &option));)
		if (id == DAT_OPTION_BUFFER)
			read_instance(file, option, cpus);
	return true;
}
