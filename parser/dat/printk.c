#include "parser/dat/printk.h"

#include <inttypes.h>

#include "common/memory.h"

struct arguments {
	struct cursor at;
	size_t size, long_size;
};

/* Each number is aligned to its size, but to no more than 4. */
static uint64_t take_number(struct arguments *arguments, size_t size)
{
	const size_t used = arguments->size - arguments->at.left, alignment = MIN(size, 4);

	cursor_skip(&arguments->at, (alignment - used % alignment) % alignment);
	return cursor_uint(&arguments->at, size);
}

static char take_character(struct text *format)
{
	char c = '\0';

	if (format->length) {
		c = format->data[0];
		*format = text_skip(*format, 1);
	}
	return c;
}

/* Formats what follows a '%'. */
static void put_conversion(struct buffer *out, struct text *format, struct arguments *arguments)
{
	size_t size = 4, longs = 0;
	uint64_t value;
	char c;

	while ((c = take_character(format)) && strchr("0123456789-+ #.*hlLzZt", c)) {
		if (c == '*')
			take_number(arguments, 4);
		else if (c == 'h')
			size = MAX(size / 2, 1);
		else if (strchr("lLzZt", c))
			size = c == 'L' || longs++ ? 8 : arguments->long_size;
	}
	if (c == 's') {
		buffer_put(out, cursor_string(&arguments->at));
	} else if (c == 'c') {
		buffer_put_char(out, (char)take_number(arguments, 1));
	} else if (c == 'p') {
		while (format->length && (format->data[0] | 0x20) >= 'a' &&
		       (format->data[0] | 0x20) <= 'z')
			take_character(format);
		buffer_printf(out, "0x%" PRIx64, take_number(arguments, arguments->long_size));
	} else if (c == 'd' || c == 'i') {
		value = take_number(arguments, size) << (64 - 8 * size);
		buffer_put_i64(out, (int64_t)value >> (64 - 8 * size));
	} else if (c && strchr("uxXo", c)) {
		buffer_printf(out,
			      c == 'u'	 ? "%" PRIu64
			      : c == 'o' ? "%" PRIo64
					 : "%" PRIx64,
			      take_number(arguments, size));
	} else if (c) {
		buffer_put_char(out, c);
	}
}

void printk_format(struct buffer *out, struct text format, struct cursor packed, size_t long_size)
{
	struct arguments arguments = { packed, packed.left, long_size };

	while (format.length && !text_equals(format, TEXT("\\n"))) {
		char c = take_character(&format);

		if (c == '%') {
			put_conversion(out, &format, &arguments);
			continue;
		}
		if (c == '\\') {
			c = take_character(&format);
			c = (char)(c == 'n' ? '\n' : c == 't' ? '\t' : c);
		}
		buffer_put_char(out, c);
	}
}
