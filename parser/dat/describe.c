#include "parser/dat/describe.h"

#include <inttypes.h>

#include "parser/dat/printk.h"
#include "parser/dat/stream.h"

/* The table has lines of `0xADDRESS : "TEXT"`. The map points to each line's text. */
static void index_strings(struct describer *describer)
{
	struct cursor table = describer->file->printk_formats;
	struct catalog *catalog = describer->file->catalog;
	struct text rest = cursor_text(&table, table.left);
	uint64_t address;

	describer->indexed = true;
	for (struct text line; rest.data && text_take_line(&rest, &line);) {
		struct text *text;

		if (!text_take(&line, TEXT("0x")) || !text_take_hex(&line, &address) ||
		    !text_take(&line, TEXT(" : \"")) || !line.length)
			continue;
		text = arena_allocate(&catalog->arena, sizeof(*text), catalog->error);
		if (text) {
			*text = (struct text){ line.data, line.length - 1 };
			map_put(&describer->strings, address, 0, text, catalog->error);
		}
	}
}

static const struct text *string_at(struct describer *describer, uint64_t address)
{
	if (!describer->indexed)
		index_strings(describer);
	return map_get(&describer->strings, address, 0);
}

static void put_array(struct buffer *out, struct cursor bytes, size_t element_size)
{
	buffer_put_char(out, '[');
	while (bytes.left >= element_size) {
		buffer_printf(out, "0x%" PRIx64, cursor_uint(&bytes, element_size));
		if (bytes.left >= element_size)
			buffer_put_char(out, ',');
	}
	buffer_put_char(out, ']');
}

static void put_value(struct describer *describer, const struct format_field *field,
		      struct cursor record, struct buffer *out)
{
	const uint64_t number = field_number(&field->field, &record);

	if (field->field.kind >= FIELD_ARRAY && field->is_text) {
		struct text text = field_text(&field->field, record);

		text.length -= text.length && text_end(text)[-1] == '\n';
		buffer_put(out, text);
	} else if (field->field.kind >= FIELD_ARRAY) {
		put_array(out, field_bytes(&field->field, record), field->element_size);
	} else if (field->is_pointer && string_at(describer, number)) {
		buffer_put(out, *string_at(describer, number));
	} else if (field->is_pointer || strcmp(field->name, "ip") == 0) {
		buffer_printf(out, "0x%" PRIx64, number);
	} else if (field->field.kind == FIELD_SIGNED) {
		buffer_put_i64(out, (int64_t)number);
	} else {
		buffer_put_u64(out, number);
	}
}

/* trace_printk() stores the address of its format, and its arguments packed. */
static bool put_printk(struct describer *describer, const struct format *format,
		       struct cursor record, struct buffer *out)
{
	const struct format_field *address = format_field(format, TEXT("fmt")),
				  *arguments = format_field(format, TEXT("buf"));
	const struct text *text =
		address && arguments ? string_at(describer, field_number(&address->field, &record))
				     : NULL;

	if (!text)
		return false;
	buffer_put(out, TEXT("buf="));
	printk_format(out, *text, cursor_at(record, arguments->field.offset),
		      describer->file->long_size);
	return true;
}

/* Innermost first, as the kernel lists them. Older kernels end the list with 0 or all ones. */
static void put_kernel_stack(struct describer *describer, struct cursor callers, struct buffer *out)
{
	const size_t size = describer->file->long_size;
	const uint64_t end_mark = UINT64_MAX >> (64 - 8 * size);
	uint64_t address;

	if (!describer->has_symbols)
		symbol_table_read_kallsyms(&describer->symbols, dat_kallsyms(describer->file),
					   out->error);
	describer->has_symbols = true;
	buffer_put_char(out, '[');
	for (size_t i = 0; (address = cursor_uint(&callers, size)) && address != end_mark; i++) {
		const struct symbol *symbol = symbol_table_find(&describer->symbols, address);

		if (i)
			buffer_put_char(out, ',');
		if (symbol)
			buffer_put(out, symbol->name);
		else
			buffer_printf(out, "0x%" PRIx64, address);
	}
	buffer_put_char(out, ']');
}

/* A record may be longer than its count of callers. */
static bool put_stack_record(struct describer *describer, const struct format *format,
			     struct cursor record, struct buffer *out)
{
	const struct format_field *count = format_field(format, TEXT("size")),
				  *callers = format_field(format, TEXT("caller"));
	struct cursor list;

	if (!callers)
		return false;
	list = cursor_at(record, callers->field.offset);
	if (count) {
		const uint32_t depth = (uint32_t)field_number(&count->field, &record);

		list.left = (size_t)MIN(list.left, (uint64_t)depth * describer->file->long_size);
		buffer_printf(out, "size=%" PRIu32 " ", depth);
	}
	buffer_put(out, TEXT("caller="));
	put_kernel_stack(describer, list, out);
	return true;
}

void describe_record(struct describer *describer, const struct format *format, struct cursor record,
		     struct buffer *out)
{
	if (!format) {
		buffer_put(out, TEXT("bytes="));
		put_array(out, cursor_at(record, RECORD_HEADER_SIZE), 1);
		return;
	}
	if (text_equals(format->name, TEXT("bprint")) && put_printk(describer, format, record, out))
		return;
	if (text_equals(format->name, TEXT("kernel_stack")) &&
	    put_stack_record(describer, format, record, out))
		return;
	for (size_t i = 0; i < format->field_count; i++) {
		struct format_field field = format->fields[i];

		/* A final array is as long as the record lets it be: a stack's declared size is a
		 * dummy. */
		if (i + 1 == format->field_count && field.field.kind == FIELD_ARRAY &&
		    text_equals(format->system, TEXT("ftrace")))
			field.field.size = 0;
		if (i)
			buffer_put_char(out, ' ');
		buffer_put(out, text_of(field.name));
		buffer_put_char(out, '=');
		put_value(describer, &field, record, out);
	}
}

void describer_finish(struct describer *describer)
{
	map_finish(&describer->strings);
	symbol_table_finish(&describer->symbols);
}
