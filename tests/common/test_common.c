#include <inttypes.h>
#include <stdio.h>

#include "common/cursor.h"
#include "common/digits.h"
#include "common/escape.h"
#include "common/map.h"
#include "common/names.h"
#include "common/units.h"
#include "tests/support/test.h"

static const char *escaped(void (*escape)(struct buffer *, struct text), const char *text)
{
	struct error error = { 0 };
	struct buffer out;
	const char *result;

	buffer_init(&out, &error);
	escape(&out, text_of(text));
	result = format("%.*s", TEXT_ARGS(buffer_text(&out)));
	buffer_finish(&out);
	return result;
}

TEST(text_is_escaped_for_each_destination)
{
	ck_assert_str_eq(escaped(escape_json, "a\"\\\n\xc2\x9b\xff\xc3\xa9"),
			 "a\\\"\\\\\\u000a\\u009b\\\\xff\xc3\xa9");
	ck_assert_str_eq(escaped(escape_csv, "a,\"b\"\n\x1b"), "\"a,\"\"b\"\"\n\\x1b\"");
	ck_assert_str_eq(escaped(escape_csv, "=1+1"), "'=1+1");
	ck_assert_str_eq(escaped(escape_csv, " @SUM(1)"), "' @SUM(1)");
	ck_assert_str_eq(escaped(escape_csv, "a;=1"), "\"a;=1\"");
	ck_assert_str_eq(escaped(escape_terminal, "\x1b[2J\n\xc2\x85"), "\\x1b[2J\\n\\xc2\\x85");
	ck_assert_str_eq(escaped(escape_utf8, "\xed\xa0\x80 \xc0\xaf \xe2\x82"),
			 "\\xed\\xa0\\x80 \\xc0\\xaf \\xe2\\x82");
}

TEST(numbers_print_as_printf_prints_them)
{
	uint64_t seed = 1;

	for (int i = 0; i < 200000; i++) {
		const uint64_t bits =
			random_below(&seed, 1ull << 32) << 32 | random_below(&seed, 1ull << 32);
		const int64_t value = (int64_t)bits >> i % 64;
		char ours[40], theirs[40];

		*print_i64(ours, value) = '\0';
		snprintf(theirs, sizeof(theirs), "%" PRId64, value);
		if (strcmp(ours, theirs) != 0)
			ck_abort_msg("%s printed as %s", theirs, ours);
	}
}

TEST(a_cursor_stays_overrun)
{
	struct cursor cursor = cursor_over("\1\2\3\4\5", 5, true);

	ck_assert_uint_eq(cursor_u32(&cursor), 0x01020304);
	ck_assert_uint_eq(cursor_u16(&cursor), 0);
	ck_assert_uint_eq(cursor_u8(&cursor), 0);
	ck_assert(cursor.overrun && cursor_slice(&cursor, 0).overrun);
}

TEST(a_map_agrees_with_an_array)
{
	static char present[500];
	struct error error = { 0 };
	struct map map = { 0 };
	uint64_t seed = 2;

	for (int i = 0; i < 100000; i++) {
		const uint64_t key = random_below(&seed, sizeof(present));
		void *expected = present[key] ? &present[key] : NULL;

		if (map_get(&map, key % 7, key / 7) != expected)
			ck_abort_msg("step %d finds the wrong value", i);
		present[key] = (char)random_below(&seed, 2);
		if (present[key])
			map_put(&map, key % 7, key / 7, &present[key], &error);
		else if (map_remove(&map, key % 7, key / 7) != expected)
			ck_abort_msg("step %d removes the wrong value", i);
	}
	map_finish(&map);
}

TEST(equal_names_are_one)
{
	struct error error = { 0 };
	struct names names = { 0 };

	for (int i = 0; i < 2000; i++)
		ck_assert_uint_eq(
			names_intern(&names, text_of(format("%0*d", i % 20, i % 1000)), &error)
				->index,
			i % 1000);
	names_finish(&names);
}

TEST(durations_need_a_unit)
{
	int64_t ns;

	ck_assert(parse_duration("16.7ms", &ns) && ns == 16700000);
	ck_assert(parse_duration("1.5m", &ns) && ns == 90 * NS_PER_S);
	ck_assert(parse_duration("0", &ns) && ns == 0);
	ck_assert(!parse_duration("5", &ns) && !parse_duration("-1s", &ns));
	ck_assert(!parse_duration("1sec", &ns) && !parse_duration("9999999999h", &ns));
	ck_assert_str_eq(duration_label(16666667).text, "16.7 ms");
	ck_assert_str_eq(duration_label(999999).text, "1.00 ms");
	ck_assert_str_eq(duration_label(0).text, "0 ns");
	ck_assert_str_eq(duration_label(999).text, "999 ns");
	ck_assert_str_eq(duration_label(9994).text, "9.99 us");
	ck_assert_str_eq(duration_label(9995).text, "10.0 us");
	ck_assert_str_eq(duration_label(-999499).text, "-999 us");
	ck_assert_str_eq(duration_label(1234 * NS_PER_S).text, "1234 s");
	ck_assert_str_eq(duration_label(INT64_MIN).text, "-9223372037 s");
	ck_assert_str_eq(size_label(12).text, "12 B");
	ck_assert_str_eq(size_label(UINT64_MAX).text, "18446744074 GB");
}
