/* Text as PowerShell's ">" and Notepad save it. */
#include "common/utf16.h"

#include "parser/unpack/wrapper.h"

#define BYTE_ORDER_MARK 0xfeff
#define CHARACTERS_TO_CHECK 32
#define PIECE_SIZE (1024 * 1024)

/* Without a mark, the first characters must be ASCII. */
static bool has_order(struct cursor text, bool big_endian)
{
	text.big_endian = big_endian;
	if (cursor_peek(&text, 0, 2) == BYTE_ORDER_MARK)
		return true;
	for (size_t i = 0; i < CHARACTERS_TO_CHECK; i++) {
		const uint16_t code = cursor_u16(&text);

		if (code > '~' || (code < ' ' && !is_space((char)code)))
			return false;
	}
	return true;
}

static bool recognise(struct cursor head)
{
	return has_order(head, false) || has_order(head, true);
}

static void unwrap(struct search *search, const struct input *input)
{
	struct cursor text = input->bytes;
	struct unwrapped result;

	if (!unwrapped_begin(&result, search, TEXT("")))
		return;
	text.big_endian = has_order(text, true);
	while (text.left >= 2 && !search_error(search)->failed) {
		const bool splits_pair = cursor_peek(&text, PIECE_SIZE, 2) >> 10 == 0x37;
		struct cursor piece =
			cursor_slice(&text, MIN(text.left, PIECE_SIZE + 2u * splits_pair));

		input_count_read(input, piece.left);
		while (piece.left >= 2)
			put_utf16(&result.out, &piece);
		input_forget(input);
	}
	unwrapped_end(&result, true);
}

const struct wrapper utf16_wrapper = { recognise, unwrap };
