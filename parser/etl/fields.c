#include "parser/etl/fields.h"

#include <inttypes.h>
#include <stdio.h>

void etl_format_guid(char text[ETL_GUID_TEXT_SIZE], struct cursor guid)
{
	const uint32_t first = cursor_u32(&guid);
	const uint16_t second = cursor_u16(&guid), third = cursor_u16(&guid);
	uint64_t tail;

	guid.big_endian = true;
	tail = cursor_u64(&guid);
	snprintf(text, ETL_GUID_TEXT_SIZE, "%08" PRIx32 "-%04x-%04x-%04x-%012" PRIx64, first,
		 second, third, (uint16_t)(tail >> 48), tail & 0xffffffffffffu);
}

struct text etl_take_text(struct cursor *text)
{
	const bool overrun = text->overrun;
	const struct text taken = cursor_string(text);

	text->overrun = overrun;
	return taken;
}

void etl_skip_user(struct cursor *payload, const struct etl_record *record)
{
	const uint32_t token_size = 2u * record->pointer_size;

	if (cursor_peek(payload, 0, 4) == 0 && cursor_peek(payload, token_size, 1) != 1)
		cursor_skip(payload, 4);
	else
		cursor_skip(payload, token_size + 8 + 4 * cursor_peek(payload, token_size + 1, 1));
}

void etl_put_hex(struct buffer *out, struct cursor bytes)
{
	static const char digits[] = "0123456789abcdef";

	while (bytes.left) {
		const uint8_t byte = cursor_u8(&bytes);

		buffer_put_char(out, digits[byte >> 4]);
		buffer_put_char(out, digits[byte & 15]);
	}
}

static void put_value(struct buffer *out, char type, struct cursor *payload,
		      const struct etl_record *record)
{
	switch (type) {
	case 'x':
		buffer_printf(out, "0x%" PRIx64, cursor_u64(payload));
		break;
	case 'p':
		buffer_printf(out, "0x%" PRIx64, etl_pointer(payload, record));
		break;
	case 'P':
		buffer_put_char(out, '[');
		for (const char *comma = ""; payload->left >= record->pointer_size; comma = ",")
			buffer_printf(out, "%s0x%" PRIx64, comma, etl_pointer(payload, record));
		buffer_put_char(out, ']');
		break;
	case 's':
		buffer_put(out, text_trim(etl_take_text(payload)));
		break;
	case 'w':
		put_utf16(out, payload);
		break;
	default:
		buffer_put_u64(out, cursor_uint(payload, (size_t)(type - '0')));
	}
}

static size_t least_size(char type, const struct etl_record *record)
{
	return type == 'x'	? 8
	       : type == 'p'	? record->pointer_size
	       : is_digit(type) ? (size_t)(type - '0')
				: 1;
}

static void put_layout(struct buffer *out, struct text layout, const struct etl_record *record)
{
	struct cursor payload = etl_payload(record);
	struct text name, space = TEXT("");

	while (text_take_until(&layout, ':', &name)) {
		const char type = layout.data[0];
		uint64_t since = 0;

		layout = text_skip(layout, 1);
		if (text_take(&layout, TEXT("@")))
			text_take_u64(&layout, &since);
		text_take(&layout, TEXT(" "));
		if (record->version < since)
			continue;
		if (payload.left < least_size(type, record))
			break;
		if (name.length) {
			buffer_put(out, space);
			buffer_put(out, name);
			buffer_put_char(out, '=');
			put_value(out, type, &payload, record);
			space = TEXT(" ");
		} else if (type == 'U') {
			etl_skip_user(&payload, record);
		} else {
			cursor_skip(&payload, least_size(type, record));
		}
	}
}

void etl_describe(const struct etl_record *record, struct buffer *out)
{
	const struct etl_type *type = record->type;

	if (type->fields) {
		etl_describe_tracelogging(record, out);
	} else if (type->decoder && type->decoder->layout) {
		put_layout(out, text_of(type->decoder->layout), record);
	} else if (record->size) {
		buffer_put(out, TEXT("bytes="));
		etl_put_hex(out, etl_payload(record));
	}
}
