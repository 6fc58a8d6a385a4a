#include "common/escape.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

#include "common/memory.h"

static void put_hex_bytes(struct buffer *out, struct text bytes, struct text prefix)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < bytes.length; i++) {
		buffer_put(out, prefix);
		buffer_put_char(out, digits[(uint8_t)bytes.data[i] >> 4]);
		buffer_put_char(out, digits[bytes.data[i] & 15]);
	}
}

static bool is_plain(char c)
{
	return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

/* Copies runs of plain ASCII, and hands each other well-formed character to `put_character`. */
static inline void escape(struct buffer *out, struct text text, struct text bad_byte_prefix,
			  void (*put_character)(struct buffer *out, struct text character))
{
	while (text.length) {
		size_t length = 0;

		while (length < text.length && is_plain(text.data[length]))
			length++;
		buffer_put_bytes(out, text.data, length);
		text = text_skip(text, length);
		if (text.length == 0)
			break;

		length = utf8_length(text);
		if (length)
			put_character(out, (struct text){ text.data, length });
		else
			put_hex_bytes(out, (struct text){ text.data, ++length }, bad_byte_prefix);
		text = text_skip(text, length);
	}
}

/* C0, DEL and C1. */
static bool is_control(struct text character)
{
	const uint8_t *bytes = (const uint8_t *)character.data;

	return bytes[0] < ' ' || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
}

/* U+2028 to U+202E and U+2066 to U+2069, which break or reorder the line around them. */
static bool is_layout_control(struct text character)
{
	const uint8_t *bytes = (const uint8_t *)character.data;

	return bytes[0] == 0xe2 && ((bytes[1] == 0x80 && bytes[2] >= 0xa8 && bytes[2] <= 0xae) ||
				    (bytes[1] == 0x81 && bytes[2] >= 0xa6 && bytes[2] <= 0xa9));
}

void escape_utf8(struct buffer *out, struct text text)
{
	escape(out, text, TEXT("\\x"), buffer_put);
}

static void put_json_character(struct buffer *out, struct text character)
{
	if (is_control(character)) {
		put_hex_bytes(out, text_skip(character, character.length - 1), TEXT("\\u00"));
		return;
	}
	if (character.data[0] == '"' || character.data[0] == '\\')
		buffer_put_char(out, '\\');
	buffer_put(out, character);
}

void escape_json(struct buffer *out, struct text text)
{
	escape(out, text, TEXT("\\\\x"), put_json_character);
}

static void put_csv_character(struct buffer *out, struct text character)
{
	const char c = character.data[0];

	if (c == '"')
		buffer_put(out, TEXT("\"\""));
	else if (is_control(character) && c != '\t' && c != '\n' && c != '\r')
		put_hex_bytes(out, character, TEXT("\\x"));
	else
		buffer_put(out, character);
}

static bool looks_like_formula(struct text text)
{
	if (text.length && (text.data[0] == '\t' || text.data[0] == '\r'))
		return true;
	while (text.length && is_space(text.data[0]))
		text = text_skip(text, 1);
	return text.length && (text.data[0] == '=' || text.data[0] == '+' || text.data[0] == '-' ||
			       text.data[0] == '@');
}

typedef int8_t byte_vector __attribute__((vector_size(16)));

static inline bool any_lane(byte_vector lanes)
{
	uint64_t halves[2];

	memcpy(halves, &lanes, sizeof(halves));
	return halves[0] | halves[1];
}

/*
 * Whether any byte is other than printable ASCII and tabs, or is a quote; and whether any would
 * start a new cell, as semicolons and tabs also do in spreadsheets.
 */
static inline void scan_csv(struct text text, bool *needs_care, bool *needs_quotes)
{
	byte_vector odd = { 0 }, separating = { 0 }, bytes = { 0 };

	for (size_t at = 0; at < text.length; at += sizeof(bytes)) {
		if (text.length >= sizeof(bytes)) {
			memcpy(&bytes, text.data + MIN(at, text.length - sizeof(bytes)),
			       sizeof(bytes));
		} else {
			bytes += ' ';
			memcpy(&bytes, text.data, text.length);
		}
		odd |= ((bytes < ' ') & (bytes != '\t')) | (bytes == 0x7f) | (bytes == '"');
		separating |= (bytes == ',') | (bytes == ';') | (bytes == '\t');
	}
	*needs_care = any_lane(odd);
	*needs_quotes = any_lane(separating);
}

void escape_csv(struct buffer *out, struct text text)
{
	bool needs_care, quoted;

	scan_csv(text, &needs_care, &quoted);
	for (size_t i = 0; needs_care && !quoted && i < text.length; i++)
		quoted = text.data[i] == '"' || text.data[i] == '\n' || text.data[i] == '\r';
	if (quoted)
		buffer_put_char(out, '"');
	if (looks_like_formula(text))
		buffer_put_char(out, '\'');
	if (needs_care)
		escape(out, text, TEXT("\\x"), put_csv_character);
	else if (text.length)
		buffer_put(out, text);
	if (quoted)
		buffer_put_char(out, '"');
}

static void put_terminal_character(struct buffer *out, struct text character)
{
	if (character.data[0] == '\n')
		buffer_put(out, TEXT("\\n"));
	else if (character.data[0] == '\t')
		buffer_put(out, TEXT("\\t"));
	else if (is_control(character) || is_layout_control(character))
		put_hex_bytes(out, character, TEXT("\\x"));
	else
		buffer_put(out, character);
}

void escape_terminal(struct buffer *out, struct text text)
{
	escape(out, text, TEXT("\\x"), put_terminal_character);
}

static locale_t utf8_locale;

/* Our text is UTF-8 whatever the user's locale, and outputs must not depend on that. */
static void open_utf8_locale(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* A character that the C library does not know takes one column. */
static size_t unicode_width(struct text text)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	size_t width = 0;
	locale_t usual;

	pthread_once(&once, open_utf8_locale);
	usual = uselocale(utf8_locale);
	while (text.length) {
		const size_t length = MAX(utf8_length(text), 1);
		wchar_t character;
		const bool is_known =
			mbrtowc(&character, text.data, length, &(mbstate_t){ 0 }) == length;
		const int columns = is_known ? wcwidth(character) : -1;

		width += columns < 0 ? 1 : (size_t)columns;
		text = text_skip(text, length);
	}
	uselocale(usual);
	return width;
}

size_t terminal_width(struct text text)
{
	for (size_t i = 0; i < text.length; i++)
		if (text.data[i] & 0x80)
			return i + unicode_width(text_skip(text, i));
	return text.length;
}
