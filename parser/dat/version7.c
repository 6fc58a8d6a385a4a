/* Version 7: sections, perhaps compressed, reached through a chain of option lists. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "format/dat_layout.h"
#include "parser/dat/salvage.h"

#define SECTION_COMPRESSED 1
#define MAX_SECTION_SIZE (256 * 1024 * 1024)
#define MAX_SECTIONS 4096
#define SECTION_HEADER_SIZE 16

struct loader {
	struct dat_file *file;
	uint64_t unpacked_size;
	uint32_t parts_read; /* a bit for each */
	struct map visited;  /* the option lists and buffer sections that the index has led to */
};

struct section {
	uint16_t id;
	bool compressed;
	struct cursor bytes;
};

static struct section section_at(const struct dat_file *file, uint64_t offset)
{
	struct cursor at = cursor_at(file->bytes, offset);
	struct section section = { .id = cursor_u16(&at) };

	section.compressed = cursor_u16(&at) & SECTION_COMPRESSED;
	cursor_u32(&at); /* its description */
	section.bytes = cursor_slice(&at, cursor_u64(&at));
	return section;
}

/* The section's contents, which stay until the file is closed. */
static bool load_section(struct loader *loader, uint64_t offset, uint16_t id,
			 struct cursor *contents)
{
	struct dat_file *file = loader->file;
	struct section section = section_at(file, offset);
	uint32_t packed_size, size;
	struct text packed;
	void **memory;

	*contents = section.bytes;
	if (section.bytes.overrun || section.id != id)
		return dat_cut_short(file, "index");
	if (!section.compressed)
		return true;

	packed_size = cursor_u32(&section.bytes);
	size = cursor_u32(&section.bytes);
	packed = cursor_text(&section.bytes, packed_size);
	loader->unpacked_size += size;
	if (loader->unpacked_size > MAX_SECTION_SIZE)
		return error_set(file->error, "its headers unpack to more than %d MiB",
				 MAX_SECTION_SIZE >> 20);
	memory = array_push(&file->unpacked, file->error);
	if (!memory || !(*memory = allocate(size, 1, file->error)))
		return false;
	*contents = cursor_over(*memory, size, file->bytes.big_endian);
	return decompress(file->compression, packed, *memory, size) ||
	       dat_cut_short(file, "compressed headers");
}

static bool read_buffer(struct loader *loader, struct cursor option)
{
	struct dat_file *file = loader->file;
	const uint64_t offset = cursor_u64(&option);
	struct dat_extent extent = { .compressed = section_at(file, offset).compressed };

	if (!map_put(&loader->visited, offset, 0, file, file->error) ||
	    !dat_add_buffer(file, cursor_string(&option)))
		return false;
	dat_set_clock(file, cursor_string(&option));
	extent.page_size = cursor_u32(&option);
	for (uint32_t cpus = cursor_u32(&option); cpus; cpus--) {
		extent.cpu = cursor_u32(&option);
		extent.offset = cursor_u64(&option);
		extent.size = cursor_u64(&option);
		if (option.overrun)
			return dat_cut_short(file, "CPU table");
		if (!dat_add_extent(file, extent))
			return false;
	}
	return true;
}

static bool read_part(struct loader *loader, uint16_t id, uint64_t offset)
{
	struct dat_file *file = loader->file;
	struct error *error = file->error, damage = { 0 };
	struct cursor part;

	if (id == DAT_OPTION_KALLSYMS)
		file->kallsyms_section = offset;
	if (id == DAT_OPTION_KALLSYMS || loader->parts_read & 1u << id)
		return true;
	loader->parts_read |= 1u << id;
	/* The events can do without printk's formats and the threads' names. */
	if (id > DAT_OPTION_KALLSYMS)
		file->error = &damage;
	if (load_section(loader, offset, id, &part))
		dat_read_part(file, id, &part);
	file->error = error;
	if (damage.errnum == ENOMEM)
		error_pass_on(&damage, error);
	else if (damage.failed)
		catalog_warn(file->catalog, "some names are skipped: %s", damage.message);
	return !error->failed;
}

static bool is_part(uint16_t id)
{
	return id >= DAT_OPTION_HEADER_INFO && id <= DAT_OPTION_CMDLINES;
}

static bool read_option(struct loader *loader, uint16_t id, struct cursor option)
{
	struct dat_file *file = loader->file;

	if (id == DAT_OPTION_BUFFER)
		return read_buffer(loader, option);
	if (id == DAT_OPTION_BUFFER_TEXT)
		catalog_warn(file->catalog,
			     "a latency tracer's text is skipped; 'trace-cmd report' prints it");
	if (is_part(id))
		return read_part(loader, id, cursor_u64(&option));
	dat_read_option(file, id, option);
	return true;
}

struct text dat_kallsyms(struct dat_file *file)
{
	struct error *error = file->error, damage = { 0 };
	struct loader loader = { .file = file };
	struct cursor part;

	/* The events can do without their symbols. */
	file->error = &damage;
	if (file->kallsyms_section &&
	    load_section(&loader, file->kallsyms_section, DAT_OPTION_KALLSYMS, &part))
		dat_read_part(file, DAT_OPTION_KALLSYMS, &part);
	file->error = error;
	file->kallsyms_section = 0;
	if (damage.failed)
		catalog_warn(file->catalog, "the kernel's symbols are skipped: %s", damage.message);
	return file->kallsyms.data ? file->kallsyms : TEXT("");
}

/* Reads the list at `*offset`, and sets that to the next list's. False if it is unreadable. */
static bool read_option_list(struct loader *loader, uint64_t *offset)
{
	struct dat_file *file = loader->file;
	const struct section section = section_at(file, *offset);
	struct cursor at;

	if (section.bytes.overrun || section.id != DAT_OPTION_DONE ||
	    loader->visited.count >= MAX_SECTIONS || map_get(&loader->visited, *offset, 0) ||
	    !map_put(&loader->visited, *offset, 0, file, file->error) ||
	    !load_section(loader, *offset, DAT_OPTION_DONE, &at))
		return false;
	for (;;) {
		const uint16_t id = cursor_u16(&at);
		struct cursor option = cursor_slice(&at, cursor_u32(&at));

		if (at.overrun)
			return false;
		if (id == DAT_OPTION_DONE) {
			*offset = cursor_u64(&option);
			return true;
		}
		if (!read_option(loader, id, option))
			return false;
	}
}

/* Sections follow one another, so without the index they are found by walking. */
static void salvage_sections(struct loader *loader, uint64_t offset)
{
	struct dat_file *file = loader->file;
	const uint64_t file_size = file->input->size;

	for (size_t i = 0;
	     i < MAX_SECTIONS && offset + SECTION_HEADER_SIZE <= file_size && !file->error->failed;
	     i++) {
		const struct section section = section_at(file, offset);
		const uint64_t start = offset + SECTION_HEADER_SIZE;
		/* A writer that was killed has left the size of its last section at 0. */
		const uint64_t end =
			section.bytes.left ? start + section.bytes.left : file_size + 1;

		if (is_part(section.id) && !section.bytes.overrun)
			read_part(loader, section.id, offset);
		if (section.id == DAT_OPTION_BUFFER && !map_get(&loader->visited, offset, 0)) {
			dat_salvage_buffer(file, start, end, section.compressed);
			file->has_lost_index = true;
		}
		offset = end;
	}
}

static bool read_sections(struct loader *loader, uint64_t first_section, uint64_t offset)
{
	struct dat_file *file = loader->file;

	while (offset && read_option_list(loader, &offset))
		continue;
	if (file->error->failed || (!offset && file->buffers.count))
		return !file->error->failed;

	salvage_sections(loader, first_section);
	if (!(loader->parts_read & 1u << DAT_OPTION_EVENT_FORMATS))
		return dat_cut_short(file, "headers");
	file->has_lost_index |= offset != 0;
	if (file->has_lost_index)
		catalog_warn(
			file->catalog,
			"its closing index is lost, so the CPUs are numbered by the order of their pages");
	return !file->error->failed;
}

bool dat_load_version_7(struct dat_file *file, struct cursor at)
{
	const struct text method = cursor_string(&at);
	struct loader loader = { .file = file };
	char detail[64];
	uint64_t offset;

	cursor_string(&at); /* the compressor's version */
	offset = cursor_u64(&at);
	if (at.overrun)
		return dat_cut_short(file, "first bytes");
	if (!compression_named(method, &file->compression))
		return error_set(file->error, "its compression '%.*s' is unknown",
				 (int)MIN(method.length, 16), method.data);
	snprintf(detail, sizeof(detail), "version 7, compression %.*s", TEXT_ARGS(method));
	file->catalog->facts.detail = catalog_name(file->catalog, text_of(detail));

	read_sections(&loader, file->input->size - at.left, offset);
	map_finish(&loader.visited);
	return !file->error->failed;
}
