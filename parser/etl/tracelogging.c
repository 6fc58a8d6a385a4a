/*
 * TraceLogging: events that carry the descriptions of their own fields. Real files confirm the
 * usual types, but not the rarer ones.
 */
#include <inttypes.h>
#include <time.h>

#include "parser/etl/fields.h"

#define MAX_NESTING 16
/* Empty structs take no payload, so arrays of them could otherwise go on almost for ever. */
#define MAX_STEPS (4 * ETL_MAX_RECORD_SIZE)
#define MAX_NAME_LENGTH 256
#define FILETIME_OF_1970 INT64_C(116444736000000000)
#define HAS_MORE 0x80

enum value_type {
	IN_UTF16 = 1,
	IN_TEXT,
	IN_I8,
	IN_U8,
	IN_I16,
	IN_U16,
	IN_I32,
	IN_U32,
	IN_I64,
	IN_U64,
	IN_FLOAT,
	IN_DOUBLE,
	IN_BOOLEAN,
	IN_BINARY,
	IN_GUID,
	IN_POINTER,
	IN_FILETIME,
	IN_SYSTEMTIME,
	IN_SID,
	IN_HEX32,
	IN_HEX64,
	IN_COUNTED_UTF16,
	IN_COUNTED_TEXT,
	IN_STRUCT,
	IN_COUNTED_BINARY,
};

enum value_hint {
	OUT_CHARACTER = 2,
	OUT_BOOLEAN,
	OUT_HEX,
};

enum value_count {
	COUNT_ONE = 0x00,
	COUNT_IN_SCHEMA = 0x20,
	COUNT_IN_PAYLOAD = 0x40,
	COUNT_CUSTOM = 0x60,
};

struct field {
	struct text name;
	enum value_type type;
	enum value_count counting;
	uint8_t hint; /* for a struct, the number of its members */
	uint16_t count;
};

struct walk {
	const struct etl_record *record;
	struct cursor payload;
	struct buffer *out;
	uint32_t steps;
};

static struct cursor cursor_of(struct text text)
{
	return cursor_over(text.data, text.length, false);
}

static void skip_tags(struct cursor *schema)
{
	while (cursor_u8(schema) & HAS_MORE)
		continue;
}

struct text etl_traits_name(struct text traits)
{
	struct cursor bytes = cursor_at(cursor_of(traits), 2);

	return etl_take_text(&bytes);
}

struct text etl_split_schema(struct text schema, struct text *fields)
{
	struct cursor bytes = cursor_of(schema);
	struct text name;

	bytes.left = (size_t)MIN(bytes.left, cursor_peek(&bytes, 0, 2));
	cursor_skip(&bytes, 2);
	skip_tags(&bytes);
	name = etl_take_text(&bytes);
	*fields = cursor_text(&bytes, bytes.left);
	return name;
}

static bool read_field(struct walk *walk, struct cursor *schema, struct field *field)
{
	uint8_t in, out;

	field->name = cursor_string(schema);
	walk->steps += 1 + (uint32_t)field->name.length / 16;
	in = cursor_u8(schema);
	out = in & HAS_MORE ? cursor_u8(schema) : 0;
	if (out & HAS_MORE)
		skip_tags(schema);
	field->type = in & 0x1f;
	field->counting = in & 0x60;
	field->hint = out & 0x7f;
	field->count = field->counting == COUNT_IN_SCHEMA ? cursor_u16(schema) : 1;
	if (field->counting == COUNT_CUSTOM) {
		cursor_skip(schema, cursor_u16(schema));
		field->type = IN_BINARY;
	}
	return !schema->overrun && walk->steps < MAX_STEPS;
}

static void put_integer(struct walk *walk, const struct field *field)
{
	const uint32_t size = 1u << (field->type - IN_I8) / 2, unused = 64 - 8 * size;
	const uint64_t value = cursor_uint(&walk->payload, size);

	if (field->hint == OUT_BOOLEAN)
		buffer_put(walk->out, value ? TEXT("true") : TEXT("false"));
	else if (field->hint == OUT_HEX)
		buffer_printf(walk->out, "0x%" PRIx64, value);
	else if (field->hint == OUT_CHARACTER && value > ' ' && value <= '~')
		buffer_put_char(walk->out, (char)value);
	else if ((field->type - IN_I8) % 2)
		buffer_put_u64(walk->out, value);
	else
		buffer_put_i64(walk->out, (int64_t)(value << unused) >> unused);
}

static void put_real(struct walk *walk, bool is_double)
{
	const uint64_t bits = cursor_uint(&walk->payload, is_double ? 8 : 4);
	const uint32_t half = (uint32_t)bits;
	double wide;
	float narrow;

	memcpy(&wide, &bits, sizeof(wide));
	memcpy(&narrow, &half, sizeof(narrow));
	buffer_printf(walk->out, "%.*g", is_double ? 15 : 7, is_double ? wide : (double)narrow);
}

static void put_filetime(struct walk *walk)
{
	const uint64_t ticks = cursor_u64(&walk->payload);
	const time_t seconds = (time_t)((int64_t)(ticks / 10000000) - FILETIME_OF_1970 / 10000000);
	struct tm parts = { 0 };

	gmtime_r(&seconds, &parts);
	buffer_printf(walk->out, "%04d-%02d-%02dT%02d:%02d:%02d.%07" PRIu64 "Z",
		      parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday, parts.tm_hour,
		      parts.tm_min, parts.tm_sec, ticks % 10000000);
}

static void put_systemtime(struct walk *walk)
{
	uint16_t parts[8];

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		parts[i] = cursor_u16(&walk->payload);
	buffer_printf(walk->out, "%04u-%02u-%02uT%02u:%02u:%02u.%03u", parts[0], parts[1], parts[3],
		      parts[4], parts[5], parts[6], parts[7]);
}

static void put_sid(struct walk *walk)
{
	struct cursor head = cursor_slice(&walk->payload, 8);
	uint64_t bits;

	head.big_endian = true;
	bits = cursor_u64(&head);
	buffer_printf(walk->out, "S-%" PRIu64 "-%" PRIu64, bits >> 56, bits & 0xffffffffffffu);
	for (uint64_t left = bits >> 48 & 0xff; left && walk->payload.left; left--)
		buffer_printf(walk->out, "-%" PRIu32, cursor_u32(&walk->payload));
}

static void put_counted(struct walk *walk, enum value_type type)
{
	struct cursor bytes = cursor_slice(&walk->payload, cursor_u16(&walk->payload));

	if (type == IN_COUNTED_UTF16)
		put_utf16(walk->out, &bytes);
	else if (type == IN_COUNTED_TEXT)
		buffer_put(walk->out, etl_take_text(&bytes));
	else
		etl_put_hex(walk->out, bytes);
}

/* Returns false for a type of unknown size, past which nothing can be read. */
static bool put_scalar(struct walk *walk, const struct field *field)
{
	struct cursor *payload = &walk->payload;
	char guid[ETL_GUID_TEXT_SIZE];

	if (payload->left == 0)
		return false;
	switch (field->type) {
	case IN_UTF16:
		put_utf16(walk->out, payload);
		break;
	case IN_TEXT:
		buffer_put(walk->out, etl_take_text(payload));
		break;
	case IN_FLOAT:
	case IN_DOUBLE:
		put_real(walk, field->type == IN_DOUBLE);
		break;
	case IN_BOOLEAN:
		buffer_put(walk->out, cursor_u32(payload) ? TEXT("true") : TEXT("false"));
		break;
	case IN_GUID:
		etl_format_guid(guid, cursor_slice(payload, ETL_GUID_SIZE));
		buffer_put(walk->out, text_of(guid));
		break;
	case IN_POINTER:
		buffer_printf(walk->out, "0x%" PRIx64, etl_pointer(payload, walk->record));
		break;
	case IN_HEX32:
	case IN_HEX64:
		buffer_printf(walk->out, "0x%" PRIx64,
			      cursor_uint(payload, field->type == IN_HEX32 ? 4 : 8));
		break;
	case IN_FILETIME:
		put_filetime(walk);
		break;
	case IN_SYSTEMTIME:
		put_systemtime(walk);
		break;
	case IN_SID:
		put_sid(walk);
		break;
	case IN_BINARY:
	case IN_COUNTED_BINARY:
	case IN_COUNTED_UTF16:
	case IN_COUNTED_TEXT:
		put_counted(walk, field->type);
		break;
	default:
		if (field->type < IN_I8 || field->type > IN_U64)
			return false;
		put_integer(walk, field);
	}
	return !payload->overrun;
}

/* Passes over the descriptions of a struct's members, and of theirs. */
static bool skip_members(struct walk *walk, struct cursor *schema, uint32_t count)
{
	for (struct field field; count; count--) {
		if (!read_field(walk, schema, &field))
			return false;
		count += field.type == IN_STRUCT ? field.hint : 0;
	}
	return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it */
static bool put_fields(struct walk *walk, struct cursor *schema, uint32_t count, uint32_t depth)
{
	struct field field;

	for (uint32_t i = 0; i < count && schema->left; i++) {
		bool is_array;

		if (depth > MAX_NESTING || !read_field(walk, schema, &field))
			return false;
		is_array = field.counting == COUNT_IN_SCHEMA || field.counting == COUNT_IN_PAYLOAD;
		if (field.counting == COUNT_IN_PAYLOAD)
			field.count = cursor_u16(&walk->payload);
		buffer_printf(walk->out, "%s%.*s=%s", i ? " " : "",
			      (int)MIN(field.name.length, MAX_NAME_LENGTH), field.name.data,
			      is_array ? "[" : "");
		for (uint32_t element = 0; element < field.count; element++) {
			struct cursor members = *schema;

			if (element)
				buffer_put_char(walk->out, ',');
			if (field.type != IN_STRUCT) {
				if (!put_scalar(walk, &field))
					return false;
				continue;
			}
			buffer_put_char(walk->out, '{');
			if (++walk->steps >= MAX_STEPS ||
			    !put_fields(walk, &members, field.hint, depth + 1))
				return false;
			buffer_put_char(walk->out, '}');
		}
		if (is_array)
			buffer_put_char(walk->out, ']');
		if (field.type == IN_STRUCT && !skip_members(walk, schema, field.hint))
			return false;
	}
	return true;
}

void etl_describe_tracelogging(const struct etl_record *record, struct buffer *out)
{
	struct walk walk = { .record = record, .payload = etl_payload(record), .out = out };
	struct cursor schema = cursor_of(name_text(record->type->fields));

	if (!put_fields(&walk, &schema, UINT32_MAX, 0))
		buffer_put(out, TEXT("(damaged)"));
}
