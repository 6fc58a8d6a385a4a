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
}
