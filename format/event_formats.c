#include "format/event_formats.h"

#include <ctype.h>
#include <event-parse.h>
#include <inttypes.h>
#include <stdlib.h>

#define MAX_FIELDS 512
#define MAX_DECLARATION_LENGTH 256
#define MAX_FIELD_EXTENT (16 * 1024 * 1024)

int32_t formats_add(struct formats *formats, struct text system, struct text source,
		    struct error *error)
{
	struct text rest = source, name, id_line;
	struct format **slot;
	uint64_t id;

	if (!text_take_line(&rest, &name) || !text_take(&name, TEXT("name:")) ||
	    !text_take_line(&rest, &id_line) || !text_take(&id_line, TEXT("ID: ")) ||
	    !text_take_u64(&id_line, &id) || id > UINT16_MAX)
		return -1;
	slot = array_at(&formats->by_id, id, error);
	if (slot && !*slot && (*slot = arena_allocate(&formats->arena, sizeof(**slot), error)))
		**slot = (struct format){ .system = system,
					  .name = text_trim(name),
					  .source = rest };
	return (int32_t)id;
}

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static bool take_attribute(struct text *line, struct text key, uint64_t *value)
{
	*line = text_trim(*line);
	return text_take(line, key) && text_take_u64(line, value) && text_take(line, TEXT(";")) &&
	       *value <= MAX_FIELD_EXTENT;
}

/* Words and stars, beginning with a word. "[]" may follow the type of a dynamic array. */
static bool is_plain_type(struct text type)
{
	const bool dynamic = text_starts_with(type, TEXT("__data_loc ")) ||
			     text_starts_with(type, TEXT("__rel_loc "));

	if (dynamic && type.length > 14 && memcmp(text_end(type) - 2, "[]", 2) == 0)
		type.length -= 2;
	for (size_t i = 0; i < type.length; i++)
		if (!is_word_character(type.data[i]) &&
		    (i == 0 || (type.data[i] != ' ' && type.data[i] != '*')))
			return false;
	return type.length && !is_digit(type.data[0]) && !text_find(type, TEXT("__attribute__"));
}

/*
 * Rewrites a field's line as "TYPE NAME[COUNT]" and three numbers, or drops it. libtraceevent
 * has memory faults on text that no kernel would write, so it sees nothing else of the file's.
 */
static bool put_checked_field(struct buffer *out, struct text line)
{
	uint64_t offset, size, is_signed = 0, count = 0;
	struct text declaration, type, name, bound = { 0 };

	line = text_trim(line);
	if (!(text_take(&line, TEXT("field:")) || text_take(&line, TEXT("field special:"))) ||
	    !text_take_until(&line, ';', &declaration) ||
	    declaration.length > MAX_DECLARATION_LENGTH ||
	    !take_attribute(&line, TEXT("offset:"), &offset) ||
	    !take_attribute(&line, TEXT("size:"), &size))
		return false;
	take_attribute(&line, TEXT("signed:"), &is_signed);

	declaration = text_trim(declaration);
	if (declaration.length && text_end(declaration)[-1] == ']') {
		bound = declaration;
		if (!text_take_until(&bound, '[', &declaration))
			return false;
		if (!text_take_u64(&bound, &count) || !text_equals(bound, TEXT("]")) ||
		    count > size)
			count = 0;
	}
	for (type = declaration; type.length && is_word_character(text_end(type)[-1]);)
		type.length--;
	name = text_skip(declaration, type.length);
	type = text_trim(type);
	if (!is_plain_type(type) || name.length == 0 || is_digit(name.data[0]))
		return false;

	buffer_printf(out, "\tfield:%.*s %.*s", TEXT_ARGS(type), TEXT_ARGS(name));
	if (bound.data)
		buffer_printf(out, count ? "[%" PRIu64 "]" : "[]", count);
	buffer_printf(out, ";\toffset:%" PRIu64 ";\tsize:%" PRIu64 ";\tsigned:%d;\n", offset, size,
		      is_signed != 0);
	return true;
}

static void put_checked_format(struct buffer *out, struct text source, uint16_t id)
{
	size_t count = 0;

	buffer_printf(out,
		      "name: event\nID: %u\nformat:\n"
		      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n",
		      id);
	for (struct text line; count < MAX_FIELDS && text_take_line(&source, &line) &&
			       !text_starts_with(line, TEXT("print fmt"));)
		if (!text_find(line, TEXT(" common_")))
			count += put_checked_field(out, line);
	buffer_put(out, TEXT("\nprint fmt: \"\"\n"));
}

static bool is_number_size(uint32_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static struct format_field convert_field(const struct tep_format_field *parsed)
{
	struct format_field field = {
		.name = parsed->name,
		.field = { FIELD_ARRAY, (uint32_t)parsed->offset, (uint32_t)parsed->size },
		.is_pointer = parsed->flags & TEP_FIELD_IS_POINTER,
		.element_size = is_number_size(parsed->elementsize) ? parsed->elementsize : 1,
	};

	/* Old kernels declare a marker's text as a plain char of no size. */
	field.is_text = strstr(parsed->type, "char") && !strstr(parsed->type, "unsigned") &&
			!field.is_pointer;
	if (parsed->flags & TEP_FIELD_IS_DYNAMIC)
		field.field.kind =
			parsed->flags & TEP_FIELD_IS_RELATIVE ? FIELD_REL_LOC : FIELD_DATA_LOC;
	else if (!(parsed->flags & TEP_FIELD_IS_ARRAY) && is_number_size(field.field.size))
		field.field.kind =
			parsed->flags & TEP_FIELD_IS_SIGNED ? FIELD_SIGNED : FIELD_UNSIGNED;
	return field;
}

static void parse(struct formats *formats, struct format *format, uint16_t id, struct error *error)
{
	struct tep_event *event = NULL;
	struct buffer checked;

	buffer_init(&checked, error);
	put_checked_format(&checked, format->source, id);
	if (!error->failed && check_headroom(error) &&
	    tep_parse_format(formats->tep, &event, checked.start, buffer_text(&checked).length,
			     "file") == TEP_ERRNO__MEM_ALLOC_FAILED)
		error_no_memory(error);
	buffer_finish(&checked);
	if (!event)
		return;

	format->fields = arena_allocate(
		&formats->arena, (size_t)event->format.nr_fields * sizeof(*format->fields), error);
	for (const struct tep_format_field *field = event->format.fields; field && format->fields;
	     field = field->next)
		format->fields[format->field_count++] = convert_field(field);
}

const struct format *formats_get(struct formats *formats, uint16_t id, size_t long_size,
				 struct error *error)
{
	struct format *format = id < formats->by_id.count ? formats->by_id.items[id] : NULL;

	if (!format || format->parsed)
		return format;
	if (!formats->tep) {
		tep_set_loglevel(TEP_LOG_NONE);
		formats->tep = tep_alloc();
		if (!formats->tep) {
			error_no_memory(error);
			return NULL;
		}
		tep_set_long_size(formats->tep, (int)long_size);
	}
	format->parsed = true;
	parse(formats, format, id, error);
	return format;
}

const struct format_field *format_field(const struct format *format, struct text name)
{
	for (size_t i = 0; i < format->field_count; i++)
		if (text_equals(text_of(format->fields[i].name), name))
			return &format->fields[i];
	return NULL;
}

struct field field_named(const struct format *format, const char *name)
{
	const struct format_field *field = format_field(format, text_of(name));

	return field ? field->field : (struct field){ FIELD_ABSENT, 0, 0 };
}

void formats_finish(struct formats *formats)
{
	if (formats->tep)
		tep_free(formats->tep);
	free(formats->by_id.items);
	arena_finish(&formats->arena);
}
