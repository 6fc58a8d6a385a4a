/* Text that begins with a byte-order mark, as Notepad and PowerShell save it, becomes UTF-8. */
#include <errno.h>
#include <iconv.h>

#include "parser/unpack/wrapper.h"

#define PIECE_SIZE (16 * 1024)
#define REPLACEMENT_CHARACTER TEXT("\xef\xbf\xbd")

/* UTF-32LE comes first, because its mark begins with that of UTF-16LE. */
static const struct encoding {
	const char *name, *mark;
	size_t mark_size, unit_size;
} encodings[] = {
	{ "UTF-32LE", "\xff\xfe\0\0", 4, 4 }, { "UTF-32BE", "\0\0\xfe\xff", 4, 4 },
	{ "UTF-16LE", "\xff\xfe", 2, 2 },     { "UTF-16BE", "\xfe\xff", 2, 2 },
	{ "UTF-8", "\xef\xbb\xbf", 3, 1 },
};

static const struct encoding *encoding_of(struct cursor bytes)
{
	const struct text text = cursor_text(&bytes, bytes.left);

	for (size_t i = 0; i < ARRAY_SIZE(encodings); i++)
		if (text_starts_with(text,
				     (struct text){ encodings[i].mark, encodings[i].mark_size }))
			return &encodings[i];
	return NULL;
}

static bool recognise(struct cursor head)
{
	return encoding_of(head);
}

/* Returns how many bytes it used. The rest are the start of a character. */
static size_t convert(iconv_t converter, size_t unit_size, char *piece, size_t size,
		      struct buffer *out)
{
	char converted[2 * PIECE_SIZE];
	size_t left = size;

	for (;;) {
		size_t room = sizeof(converted);
		char *end = converted;
		const bool is_invalid =
			iconv(converter, &piece, &left, &end, &room) == (size_t)-1 &&
			errno == EILSEQ;

		buffer_put(out, text_between(converted, end));
		if (!is_invalid)
			return size - left;
		/* The kernel cuts names within characters, so bad UTF-8 stays as in a file with no
		 * mark. */
		buffer_put(out, unit_size == 1 ? (struct text){ piece, 1 } : REPLACEMENT_CHARACTER);
		piece += unit_size;
		left -= unit_size;
	}
}

static void unwrap(struct search *search, const struct input *input)
{
	const struct encoding *encoding = encoding_of(input->bytes);
	iconv_t converter = iconv_open("UTF-8", encoding->name);
	struct error *error = search_error(search);
	uint64_t offset = encoding->mark_size;
	struct unwrapped result;
	char piece[PIECE_SIZE];

	if ((intptr_t)converter == -1) {
		error_set_errno(error, "this system's iconv cannot convert it from %s",
				encoding->name);
		return;
	}
	if (unwrapped_begin(&result, search, TEXT(""))) {
		for (size_t used = 1; used && !error->failed; offset += used) {
			const ssize_t size = input_read(input, piece, sizeof(piece), offset);

			if (size < 0)
				error_set_errno(error, "cannot read it");
			used = convert(converter, encoding->unit_size, piece, (size_t)MAX(size, 0),
				       &result.out);
		}
		unwrapped_end(&result, true);
	}
	iconv_close(converter);
}

const struct wrapper encoding_wrapper = { recognise, unwrap };
