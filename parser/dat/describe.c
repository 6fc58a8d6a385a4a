#include "parser/dat/describe.h"

#include <inttypes.h>

#include "common/digits.h"
#include "parser/dat/printk.h"
#include "parser/dat/stream.h"

#define LABEL_ROOM 32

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

static void put_hex(struct buffer *out, uint64_t number)
{
	char *at = print_text(buffer_room(out), TEXT("0x"));

	for (int shift = (63 - __builtin_clzll(number | 1)) & ~3; shift >= 0; shift -= 4)
		*at++ = "0123456789abcdef"[number >> shift & 15];
	out->at = at;
}

/* For all but decimal numbers. */
static inline void put_value(struct describer *describer, const struct format_field *field,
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
	} else {
		put_hex(out, number);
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

/* What can be decided once for all records of a field. */
struct field_plan {
	struct format_field field;
	bool is_decimal;
	struct text label;	      /* " name=" */
	char short_label[LABEL_ROOM]; /* the same, if it fits; copied whole */
};

struct format_plan {
	bool is_printk, is_stack;
	struct field_plan fields[];
};

static bool plan_field(struct describer *describer, const struct format *format, size_t index,
		       struct field_plan *plan)
{
	const struct text name = text_of(format->fields[index].name);
	char *label = arena_allocate(&describer->arena, name.length + 2, describer->file->error);
	struct format_field *field = &plan->field;

	if (!label)
		return false;
	*field = format->fields[index];
	/* A final array is as long as the record lets it be: a stack's declared size is a dummy. */
	if (index + 1 == format->field_count && field->field.kind == FIELD_ARRAY &&
	    text_equals(format->system, TEXT("ftrace")))
		field->field.size = 0;
	plan->is_decimal = field->field.kind < FIELD_ARRAY && !field->is_pointer &&
			   !text_equals(name, TEXT("ip"));
	*label = ' ';
	*print_text(label + 1, name) = '=';
	plan->label = text_skip((struct text){ label, name.length + 2 }, index == 0);
	memcpy(plan->short_label, plan->label.data, MIN(plan->label.length, LABEL_ROOM));
	return true;
}

/* NULL if memory runs out. */
static const struct format_plan *plan_of(struct describer *describer, const struct format *format)
{
	struct format_plan *plan = map_get(&describer->plans, (uintptr_t)format, 0);
	struct error *error = describer->file->error;

	if (plan)
		return plan;
	plan = arena_allocate(&describer->arena,
			      sizeof(*plan) + format->field_count * sizeof(*plan->fields), error);
	if (!plan)
		return NULL;
	plan->is_printk = text_equals(format->name, TEXT("bprint"));
	plan->is_stack = text_equals(format->name, TEXT("kernel_stack"));
	for (size_t i = 0; i < format->field_count; i++)
		if (!plan_field(describer, format, i, &plan->fields[i]))
			return NULL;
	map_put(&describer->plans, (uintptr_t)format, 0, plan, error);
	return plan;
}

static inline void put_field(struct describer *describer, const struct field_plan *plan,
			     const struct cursor *record, struct buffer *out)
{
	const struct field *field = &plan->field.field;
	uint64_t number;
	char *at;

	if (plan->label.length > LABEL_ROOM) {
		buffer_put(out, plan->label);
		at = buffer_room(out);
	} else {
		at = (char *)memcpy(buffer_room(out), plan->short_label, LABEL_ROOM) +
		     plan->label.length;
	}
	if (!plan->is_decimal) {
		out->at = at;
		put_value(describer, &plan->field, *record, out);
		return;
	}
	number = field_number(field, record);
	out->at = field->kind == FIELD_SIGNED && (int64_t)number < 0
			  ? print_i64(at, (int64_t)number)
			  : print_u64(at, number);
}

void describe_record(struct describer *describer, const struct format *format, struct cursor record,
		     struct buffer *out)
{
	const struct format_plan *plan = format ? plan_of(describer, format) : NULL;

	if (!plan) {
		buffer_put(out, TEXT("bytes="));
		put_array(out, cursor_at(record, RECORD_HEADER_SIZE), 1);
		return;
	}
	if ((plan->is_printk && put_printk(describer, format, record, out)) ||
	    (plan->is_stack && put_stack_record(describer, format, record, out)))
		return;
	for (size_t i = 0; i < format->field_count; i++)
		put_field(describer, &plan->fields[i], &record, out);
}

void describer_finish(struct describer *describer)
{
	map_finish(&describer->strings);
	map_finish(&describer->plans);
	arena_finish(&describer->arena);
	symbol_table_finish(&describer->symbols);
}
