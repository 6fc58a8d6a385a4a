#include "common/utf16.h"

#define REPLACEMENT_CHARACTER 0xfffd

static void put_utf8(struct buffer *out, uint32_t code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	const uint32_t tails = (uint32_t)((code >= 0x80) + (code >= 0x800) + (code >= 0x10000));

	buffer_put_char(out, (char)(leads[tails] | code >> 6 * tails));
	for (uint32_t i = tails; i-- > 0;)
		buffer_put_char(out, (char)(0x80 | (code >> 6 * i & 0x3f)));
}

void put_utf16(struct buffer *out, struct cursor *text)
{
	for (uint32_t code; text->left >= 2 && (code = cursor_u16(text));) {
		if (code >> 10 == 0x36 && cursor_peek(text, 0, 2) >> 10 == 0x37)
			code = 0x10000 + ((code & 0x3ff) << 10 | (cursor_u16(text) & 0x3ffu));
		else if (code >> 11 == 0x1b)
			code = REPLACEMENT_CHARACTER;
		put_utf8(out, code);
	}
}
