#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "tests/support/datgen_private.h"

#define CHUNK_PAGES 10

static void put_string(struct bytes *out, const char *string)
{
	bytes_put(out, string, strlen(string) + 1);
}

/* Leaves room for the size of what follows, until end_sized(). */
static size_t begin_sized(struct bytes *out, size_t width)
{
	bytes_uint(out, 0, width);
	return out->size;
}

static void end_sized(struct bytes *out, size_t start, size_t width)
{
	bytes_patch(out, start - width, out->size - start, width);
}

static void put_field(struct bytes *out, const char *type, const char *name, const char *bound,
		      uint32_t offset, uint32_t size)
{
	bytes_printf(out, "\tfield:%s %s%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n", type, name, bound,
		     offset, size, type[0] == 's' || !strcmp(type, "int") || !strcmp(type, "long"));
}

static const struct field_style {
	const char *type, *c_type, *bound, *conversion;
} styles[] = {
	{ "comm", "char", "[16]", "%s" }, { "str", "__data_loc char[]", "", "%s" },
	{ "rest", "char", "[]", "%s" },	  { "ptr", "void *", "", "%p" },
	{ "long", "long", "", "%ld" },	  { "s32", "s32", "", "%d" },
	{ "s64", "s64", "", "%lld" },	  { "u64", "u64", "", "%llu" },
	{ NULL, NULL, "", "%u" },
};

static const struct field_style *style_of(const struct datgen_field *field)
{
	const struct field_style *style = styles;

	while (style->type && strcmp(style->type, field->type) != 0)
		style++;
	return style;
}

static void put_format(struct bytes *out, const struct datgen *gen, const struct datgen_type *type)
{
	const struct datgen_field *const end = type->fields + type->field_count, *field;
	const size_t start = begin_sized(out, 8);

	bytes_printf(out, "name: %s\nID: %td\nformat:\n", type->name,
		     DATGEN_FIRST_ID + (type - gen->types));
	put_field(out, "unsigned short", "common_type", "", 0, 2);
	put_field(out, "unsigned char", "common_flags", "", 2, 1);
	put_field(out, "unsigned char", "common_preempt_count", "", 3, 1);
	put_field(out, "int", "common_pid", "", 4, 4);
	bytes_printf(out, "\n");
	for (field = type->fields; field < end; field++)
		put_field(out, style_of(field)->type ? style_of(field)->c_type : field->type,
			  field->name, style_of(field)->bound, field->offset, field->size);

	if (type == gen->types) {
		bytes_printf(out, "\nprint fmt: \"%%ps: %%s\", (void *)REC->ip, REC->buf\n");
	} else {
		bytes_printf(out, "\nprint fmt: \"");
		for (field = type->fields; field < end; field++)
			bytes_printf(out, "%s=%s%s", field->name, style_of(field)->conversion,
				     field + 1 < end ? " " : "\"");
		for (field = type->fields; field < end; field++)
			bytes_printf(out,
				     strcmp(field->type, "str") == 0 ? ", __get_str(%s)"
								     : ", REC->%s",
				     field->name);
		bytes_printf(out, "\n");
	}
	end_sized(out, start, 8);
}

/* The parts that version 7 numbers from 16 to 21. */
static void put_part(struct bytes *out, const struct datgen *gen, int id)
{
	const uint32_t long_size = gen->shape.long_size;
	size_t start;

	if (id == 16) {
		put_string(out, "header_page");
		start = begin_sized(out, 8);
		put_field(out, "u64", "timestamp", "", 0, 8);
		put_field(out, "local_t", "commit", "", 8, long_size);
		put_field(out, "int", "overwrite", "", 8, 1);
		put_field(out, "char", "data", "", 8 + long_size,
			  gen->shape.page_size - 8 - long_size);
		end_sized(out, start, 8);
		put_string(out, "header_event");
		start = begin_sized(out, 8);
		bytes_printf(out, "\ttype_len    :    5 bits\n\ttime_delta  :   27 bits\n");
		end_sized(out, start, 8);
	} else if (id == 17) {
		bytes_uint(out, 1, 4);
		put_format(out, gen, gen->types);
	} else if (id == 18) {
		bytes_uint(out, gen->type_count - 1, 4);
		for (size_t i = 1; i < gen->type_count; i++) {
			put_string(out, gen->types[i].system);
			bytes_uint(out, 1, 4);
			put_format(out, gen, &gen->types[i]);
		}
	} else if (id == 19) {
		bytes_uint(out, gen->symbols.size, 4);
		bytes_put(out, gen->symbols.data, gen->symbols.size);
	} else if (id == 21) {
		bytes_uint(out, gen->cmdlines.size, 8);
		bytes_put(out, gen->cmdlines.data, gen->cmdlines.size);
	} else {
		bytes_uint(out, 0, 4);
	}
}

static void align_to_page(struct bytes *out, const struct datgen *gen)
{
	bytes_put(out, NULL,
		  (gen->shape.page_size - out->size % gen->shape.page_size) % gen->shape.page_size);
}

static void put_flyrecord(struct bytes *out, const struct datgen *gen,
			  const struct datgen_cpu *cpus)
{
	size_t table, start;

	put_string(out, "flyrecord");
	table = out->size;
	bytes_put(out, NULL, 16 * gen->shape.cpus);
	start = begin_sized(out, 8);
	bytes_printf(out, "local [mono] boot\n");
	end_sized(out, start, 8);
	align_to_page(out, gen);
	for (size_t i = 0; i < gen->shape.cpus; i++) {
		bytes_patch(out, table + 16 * i, out->size, 8);
		bytes_patch(out, table + 16 * i + 8, cpus[i].pages.size, 8);
		bytes_put(out, cpus[i].pages.data, cpus[i].pages.size);
	}
}

static void put_version_6(struct bytes *out, const struct datgen *gen)
{
	size_t pointers[DATGEN_MAX_BUFFERS] = { 0 };

	for (int id = 16; id <= 21; id++)
		put_part(out, gen, id);
	bytes_uint(out, gen->shape.cpus, 4);
	put_string(out, "options  ");
	bytes_uint(out, 4, 2);
	bytes_uint(out, 0, 4);
	bytes_put(out, gen->options.data, gen->options.size);
	for (size_t i = 1; i < gen->buffer_count; i++) {
		bytes_uint(out, 3, 2);
		pointers[i] = begin_sized(out, 4);
		bytes_uint(out, 0, 8);
		put_string(out, gen->buffers[i].name);
		end_sized(out, pointers[i], 4);
	}
	bytes_uint(out, 0, 2);
	for (size_t i = 0; i < gen->buffer_count; i++) {
		if (i)
			bytes_patch(out, pointers[i], out->size, 8);
		put_flyrecord(out, gen, gen->buffers[i].cpus);
	}
}

static void put_compressed(struct bytes *out, const struct datgen *gen, const uint8_t *data,
			   size_t size)
{
	uLongf packed_size = 2 * size + 1024;
	uint8_t *packed = malloc(packed_size);

	if (strcmp(gen->shape.compression, "zstd") == 0)
		packed_size = ZSTD_compress(packed, packed_size, data, size, 1);
	else
		compress(packed, &packed_size, data, size);
	bytes_uint(out, packed_size, 4);
	bytes_uint(out, size, 4);
	bytes_put(out, packed, packed_size);
	free(packed);
}

static size_t begin_section(struct bytes *out, uint16_t id, bool compressed)
{
	bytes_uint(out, id, 2);
	bytes_uint(out, compressed, 2);
	bytes_uint(out, 0, 4);
	return begin_sized(out, 8);
}

/* Returns the size that the index gives. */
static size_t put_cpu_data(struct bytes *out, const struct datgen *gen, const struct bytes *pages)
{
	const size_t chunk = CHUNK_PAGES * gen->shape.page_size, start = out->size;

	if (!gen->shape.compression || !pages->size) {
		bytes_put(out, pages->data, pages->size);
		return pages->size;
	}
	bytes_uint(out, (pages->size + chunk - 1) / chunk, 4);
	for (size_t at = 0; at < pages->size; at += chunk)
		put_compressed(out, gen, pages->data + at,
			       pages->size - at < chunk ? pages->size - at : chunk);
	return out->size - start - (gen->shape.sizes_hold_count ? 0 : 4);
}

static void put_buffer(struct bytes *out, struct datgen *gen, size_t buffer)
{
	struct bytes option = { .big_endian = out->big_endian };
	size_t start;

	bytes_uint(&option, out->size, 8);
	start = begin_section(out, 3, gen->shape.compression);
	put_string(&option, gen->buffers[buffer].name);
	put_string(&option, "mono");
	bytes_uint(&option, gen->shape.page_size, 4);
	bytes_uint(&option, gen->shape.cpus, 4);
	for (size_t i = 0; i < gen->shape.cpus; i++) {
		align_to_page(out, gen);
		bytes_uint(&option, i, 4);
		bytes_uint(&option, out->size, 8);
		bytes_uint(&option, put_cpu_data(out, gen, &gen->buffers[buffer].cpus[i].pages), 8);
	}
	end_sized(out, start, 8);
	datgen_option(gen, 3, option.data, option.size);
	free(option.data);
}

static void put_number_option(struct datgen *gen, uint16_t id, uint64_t value, size_t size)
{
	datgen_option(gen, id, NULL, size);
	bytes_patch(&gen->options, gen->options.size - size, value, size);
}

static void put_version_7(struct bytes *out, struct datgen *gen)
{
	size_t pointer, start;

	put_string(out, gen->shape.compression ? gen->shape.compression : "none");
	put_string(out, "");
	pointer = out->size;
	bytes_uint(out, 0, 8);
	for (uint16_t id = 16; id <= 21; id++) {
		struct bytes part = { .big_endian = out->big_endian };

		put_part(&part, gen, id);
		put_number_option(gen, id, out->size, 8);
		start = begin_section(out, id, gen->shape.compression);
		if (gen->shape.compression)
			put_compressed(out, gen, part.data, part.size);
		else
			bytes_put(out, part.data, part.size);
		end_sized(out, start, 8);
		free(part.data);
	}
	put_number_option(gen, 8, gen->shape.cpus, 4);
	for (size_t i = 0; i < gen->buffer_count; i++)
		put_buffer(out, gen, i);
	put_number_option(gen, 0, 0, 8);

	bytes_patch(out, pointer, out->size, 8);
	start = begin_section(out, 0, false);
	bytes_put(out, gen->options.data, gen->options.size);
	end_sized(out, start, 8);
}

void datgen_save(struct datgen *gen, const char *path)
{
	struct bytes out = { .big_endian = gen->shape.big_endian };
	FILE *file = fopen(path, "we");

	for (size_t i = 0; i < gen->buffer_count * gen->shape.cpus; i++)
		datgen_close_page(gen,
				  &gen->buffers[i / gen->shape.cpus].cpus[i % gen->shape.cpus]);
	if (gen->tgids.size)
		datgen_option(gen, 32, gen->tgids.data, gen->tgids.size);

	bytes_printf(&out, "\x17\x08\x44tracing%d", gen->shape.version);
	bytes_uint(&out, 0, 1);
	bytes_uint(&out, gen->shape.big_endian, 1);
	bytes_uint(&out, gen->shape.long_size, 1);
	bytes_uint(&out, gen->shape.page_size, 4);
	if (gen->shape.version == 7)
		put_version_7(&out, gen);
	else
		put_version_6(&out, gen);
	if (!file || fwrite(out.data, 1, out.size, file) != out.size || fclose(file) != 0)
		abort();

	for (size_t i = 0; i < gen->buffer_count; i++) {
		for (size_t cpu = 0; cpu < gen->shape.cpus; cpu++)
			free(gen->buffers[i].cpus[cpu].pages.data);
		free(gen->buffers[i].cpus);
	}
	free(gen->cmdlines.data);
	free(gen->symbols.data);
	free(gen->tgids.data);
	free(gen->options.data);
	free(gen->record.data);
	free(gen);
	free(out.data);
}
