/* tracemark.h by itself. Markers go to a plain file, so these tests need no privilege. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"
#include "tests/recorder/live.h"

#define HEADER_FLAGS "-I" SOURCE_DIR "/libmarker"
#define EVERY_MACRO SOURCE_DIR "/tests/recorder/programs/every_macro.c"
#define WARNINGS                                                                               \
	"-Werror -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wformat=2 " \
	"-Wundef -Wcast-qual -Wcast-align -Wfloat-equal -Wredundant-decls -Wmissing-declarations"
#define CXX_WARNINGS "-Wold-style-cast -Wzero-as-null-pointer-constant"

static char *markers_of(const char *command)
{
	output_of(": >out && TRACEMARK_FTRACE=$PWD/out %s", command);
	return read_file("out", NULL);
}

static const char *needs_compilers(void)
{
	if (!have_program("g++") || !have_program("clang++"))
		return "g++ or clang is not installed";
	/* NOLINTNEXTLINE(cert-env33-c) */
	return system("echo '#include <string>' | g++ -m32 -xc++ -E - >/dev/null 2>&1") == 0
		       ? NULL
		       : "g++-multilib is not installed";
}

static void check_every_macro(const char *compiler)
{
	const char *markers;

	output_of("cp " EVERY_MACRO " a.c && %s " WARNINGS " " HEADER_FLAGS " a.c", compiler);
	markers = markers_of("./a.out");
	ck_assert_str_eq(simplified(markers), "outer\t(begin_ctx=#1) [tm z]\n"
					      "inner 1\t(begin_ctx=#2) [tm z]\n"
					      "begun\t(begin_ctx=#3) [tm z]\n"
					      "some text\t[tm m]\n"
					      "(end_ctx=#3)\n"
					      "job a\t(begin_ctx=18446744073709551615) [tm x]\n"
					      "(end_ctx=18446744073709551615)\n"
					      "wait\t(lduration=-1500) [tm d]\n"
					      "least: -9223372036854775808\t[tm c]\n"
					      "most: 18446744073709551615\t[tm c]\n"
					      "int: -1\t[tm c]\n"
					      "float: 0.25\t[tm c]\n"
					      "tenth: 0.1\t[tm c]\n"
					      "third: 0.33333333333333331\t[tm c]\n"
					      "frame\t[tm f]\n"
					      "(end_ctx=#2)\n"
					      "(end_ctx=#1)\n");
	assert_contains(markers, "[tm z a.c:8]\ninner");
	assert_contains(markers, "[tm x a.c:13]\n");
	assert_contains(markers, "[tm d a.c:15]\n");
	assert_contains(simplified(markers_of("./a.out version")), "worker 2\t[tm T]\n"
								   "2.0\t[tm i version]\n"
								   "audio\t[tm B]\n"
								   "on\t(begin_ctx=#3) [tm z]\n"
								   "level 2\t[tm n]\n"
								   "a\\tb\t[tm t]\n"
								   "\t[tm v -9223372036854775808]\n"
								   "\t[tm k 00ff80]\n"
								   "red alert\t[tm M ff0000]\n"
								   "heap: 2\t[tm c bytes]\n"
								   "load: 0.5\t[tm c %]\n"
								   "audio\t[tm E]\n"
								   "physics\t[tm F]\n"
								   "hitch 2\t[tm S]\n"
								   "(end_ctx=#3)\n(end_ctx=#2)\n");

	output_of("%s " WARNINGS " " HEADER_FLAGS " -DTRACEMARK_DISABLE -c a.c", compiler);
	assert_lacks(output_of("nm a.o"), "tracemark");
}

TEST(every_macro_writes_its_documented_text)
{
	check_every_macro("cc -std=c99");
}

static const char *const compilers[] = {
	"gcc -std=c99 -O2 -m32",
	"gcc -std=gnu11 -O3 -D_GNU_SOURCE -D_FORTIFY_SOURCE=2 -flto",
	"gcc -std=c99 -Os -m32 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64",
	"gcc -std=c99 -O2 -static",
	"clang -std=c99 -O2",
	"clang -std=c99 -m32 -D_GNU_SOURCE",
	"g++ -xc++ -std=c++11 -O2 " CXX_WARNINGS,
	"g++ -xc++ -std=c++20 -m32 -U_GNU_SOURCE " CXX_WARNINGS,
	"clang++ -xc++ -std=c++11 -O2 -m32 " CXX_WARNINGS,
	"clang++ -xc++ -std=c++17 -U_GNU_SOURCE " CXX_WARNINGS,
};

TEST_LOOP_IF(every_compiler_gives_the_same_text_and_no_warning, ARRAY_SIZE(compilers),
	     needs_compilers)
{
	check_every_macro(compilers[_i]);
}

TEST_LOOP(formats_are_checked_even_when_disabled, 2)
{
	const char source[] = "#include <tracemark.h>\n"
			      "void f(void) { TRACEMARK_ZONEF(\"%s\", 1); }\n";
	struct result result;

	write_file("a.c", source, strlen(source));
	result = run("cc -Werror=format " HEADER_FLAGS " %s -c a.c",
		     _i ? "-DTRACEMARK_DISABLE" : "");
	ck_assert_int_ne(result.status, 0);
	assert_contains(result.err, "format");
}

#define CODE_SIZE \
	"nm -S -t d a.out | awk '$3 ~ /[tTW]/ && /tracemark/ { sum += $2 } END { print sum }'"

TEST(the_header_stays_small)
{
	const char source[] =
		"#include <tracemark.h>\nint NAME(void) { TRACEMARK_ZONE(\"a\"); TRACEMARK_FRAME();\n"
		"TRACEMARK_PRINTF(\"%d\", rand()); TRACEMARK_COUNTER(\"b\", rand()); return 0; }\n";

	ck_assert_uint_le(count_of(read_file(SOURCE_DIR "/libmarker/tracemark.h", NULL), "\n"),
			  1400);
	write_file("a.c", source, strlen(source));
#ifdef __x86_64__
	ck_assert_int_le(strtol(output_of("gcc -O2 " HEADER_FLAGS " -DNAME=main a.c && " CODE_SIZE),
				NULL, 10),
			 8192);
#endif
}

TEST_IF(the_files_of_a_cxx_program_share_one_copy, needs_compilers)
{
	long sizes[2];

	output_of(
		"for name in main one two; do echo '#include <tracemark.h>\nint '$name'() { TRACEMARK_ZONE(\"a\"); return 0; }' >$name.cpp; done");
	for (int i = 0; i < 2; i++)
		sizes[i] = strtol(output_of("g++ -O2 " HEADER_FLAGS " %s && " CODE_SIZE,
					    i ? "*.cpp" : "main.cpp"),
				  NULL, 10);
	ck_assert_int_lt(sizes[1], sizes[0] + 2 * 512L);
}

/* gpuvis labels a zone of a millisecond or more with the text of its end. */
TEST(an_end_repeats_the_name_of_its_zone)
{
	const char *markers;

	output_of("cc " HEADER_FLAGS " " EVERY_MACRO);
	markers = markers_of("./a.out");
	assert_contains(markers, "\nbegun\t(end_ctx=4");
	assert_contains(markers, "\njob a\t(end_ctx=18446744073709551615)\n");
	assert_contains(markers, "\ninner 1\t(end_ctx=4");
	assert_contains(markers, "\nouter\t(end_ctx=4");
	assert_contains(markers_of(SCENARIO " name 'a\tb tid=1'"), "\na\\tb tid\\=1\t(end_ctx=");
	assert_contains(markers_of(SCENARIO " name $(printf %054d 0)\xe2\x82\xac"),
			format("\n%054d\t(end_ctx=", 0));
}

TEST(idle_macros_evaluate_nothing_and_print_nothing)
{
	static const char *const settings[] = {
		"",
		"TRACEMARK_RECORDER=tracemark-gone/0",
		"TRACEMARK_RECORDER=no-slash",
		"TRACEMARK_RECORDER=$(printf %0200d/0 0)",
		"TRACEMARK_FTRACE=0",
		"TRACEMARK_FTRACE=$PWD/absent",
		"mkfifo pipe; exec 3<>pipe; TRACEMARK_FTRACE=$PWD/pipe",
		"ulimit -f 0;",
		"ulimit -n 16;",
	};

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		ck_assert_str_eq(output_of("%s " SCENARIO " idle 2>&1", settings[i]), "");
}

TEST(numbers_of_every_length_are_exact)
{
	const char *expected = "";

	for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10)
		expected = format("%s(end_ctx=%" PRIu64 ")\n(end_ctx=%" PRIu64 ")\n", expected,
				  power - 1, power);
	ck_assert_str_eq(markers_of(SCENARIO " powers"), expected);
}

TEST(errno_survives_markers_and_attaching)
{
	assert_contains(markers_of(SCENARIO " keep_errno"), "33\t(begin_ctx=");
}

static const char *needs_localedef(void)
{
	return have_program("localedef") ? NULL : "localedef is not installed";
}

TEST_IF(numbers_ignore_the_locale_and_leave_it_alone, needs_localedef)
{
	const char charmap[] = "<code_set_name> TINY\n<escape_char> /\nCHARMAP\n"
			       "<U0000>..<U007F> /x00\nEND CHARMAP\n";
	const char locale[] = "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"\"\n"
			      "grouping -1\nEND LC_NUMERIC\n";

	write_file("charmap", charmap, strlen(charmap));
	write_file("source", locale, strlen(locale));
	run("localedef -c -f ./charmap -i ./source ./comma"); /* it misses the other categories */
	ck_assert_str_eq(markers_of("LOCPATH=$PWD " SCENARIO " comma_locale >printed"),
			 "1.5\t[tm m]\nvalue: 2.5\t[tm c]\n");
	ck_assert_str_eq(read_file("printed", NULL), "3,5");
}

TEST(text_that_looks_like_syntax_is_escaped)
{
	ck_assert_str_eq(markers_of(SCENARIO " say 'a\\b\tc\nd\re' 'x (END_CTX=1) lduration=5' "
					     "'ltime=1 tid=2 offset=3 a=4 =' '\tid=1' '100%d' ''"),
			 "a\\\\b\\tc\\nd\\re\t[tm m]\n"
			 "x (END_CTX\\=1) lduration\\=5\t[tm m]\n"
			 "ltime\\=1 tid\\=2 offset\\=3 a=4 =\t[tm m]\n"
			 "\\tid\\=1\t[tm m]\n"
			 "100%d\t[tm m]\n"
			 "\t[tm m]\n");
}

static void check_cut_line(struct text line, const char *ending)
{
	ck_assert_uint_lt(line.length + strlen("\n"), 1024);
	ck_assert_uint_gt(line.length, 750);
	assert_contains(format("%.*s", TEXT_ARGS(line)), ending);
	while (line.length) {
		const size_t length = line.data[0] == '\\' ? 2 : utf8_length(line);

		ck_assert(line.data[0] != '\\' || line.data[1] == 'n');
		ck_assert_uint_gt(length, 0);
		line = text_skip(line, length);
	}
}

TEST_LOOP(long_text_is_cut_between_characters_and_keeps_its_keys, 40)
{
	static const char *const pieces[] = { "a", "\xc3\xa9", "\xe2\x82\xac", "\xf0\x9f\x8e\xae",
					      "\n" };
	uint64_t seed = (uint64_t)_i;
	struct text markers, line;
	char text[2048] = "", *at = text;

	while (at < text + 2000)
		at = stpcpy(at, pieces[random_below(&seed, ARRAY_SIZE(pieces))]);
	markers = text_of(markers_of(format(SCENARIO " name '%s'", text)));
	ck_assert(text_take_line(&markers, &line));
	check_cut_line(line, ") [tm z ");
	ck_assert(text_take_line(&markers, &line));
	check_cut_line(line, ": 7\t[tm c]");
	markers = text_of(markers_of(format(SCENARIO " say '%s'", text)));
	ck_assert(text_take_line(&markers, &line));
	check_cut_line(line, "\t[tm m]");
}

TEST(a_long_path_keeps_its_end)
{
	const char *source = format("#include <tracemark.h>\n#line 5 \"/%01500d/tid=\\t.c\"\n"
				    "int main(void) { TRACEMARK_ZONE(\"name\"); return 0; }\n",
				    0);
	const char *markers;

	write_file("a.c", source, strlen(source));
	output_of("cc " HEADER_FLAGS " a.c");
	markers = markers_of("./a.out");
	assert_contains(markers, "name\t(begin_ctx=");
	assert_contains(markers, "000/tid\\=\\t.c:5]\n");
}

TEST(source_files_share_one_depth)
{
	ck_assert_str_eq(simplified(markers_of(SCENARIO " files")),
			 "main\t(begin_ctx=#1) [tm z]\n"
			 "helper\t(begin_ctx=#2) [tm z]\n"
			 "innermost\t(begin_ctx=#3) [tm z]\n"
			 "(end_ctx=#3)\n(end_ctx=#2)\n(end_ctx=#1)\n");
}

TEST(a_library_can_end_a_zone_that_it_did_not_begin)
{
	ck_assert_str_eq(simplified(markers_of(SCENARIO " library " PLUGIN)),
			 "main\t(begin_ctx=#1) [tm z]\n"
			 "helper\t(begin_ctx=#1) [tm z]\n"
			 "innermost\t(begin_ctx=#2) [tm z]\n"
			 "(end_ctx=#2)\n(end_ctx=#1)\n(end_ctx=4000000000)\n");
}

TEST(an_unloaded_library_leaves_no_descriptor)
{
	ck_assert_uint_eq(count_of(markers_of(SCENARIO " reload " PLUGIN), "helper\t(begin"), 50);
}

TEST(a_child_does_not_end_the_zones_of_its_parent)
{
	ck_assert_str_eq(simplified(markers_of(SCENARIO " forks")),
			 "parent\t(begin_ctx=#1) [tm z]\n"
			 "innermost\t(begin_ctx=#1) [tm z]\n"
			 "(end_ctx=#1)\n(end_ctx=#1)\n");
}

TEST_LOOP(a_program_that_closes_everything_gets_no_markers_in_its_files, 2)
{
	output_of(": >out; %s TRACEMARK_FTRACE=$PWD/out " SCENARIO " close_all",
		  _i ? "ulimit -n 256;" : "");
	ck_assert_str_eq(simplified(read_file("out", NULL)),
			 "across\t(begin_ctx=#1) [tm z]\nafter\t[tm m]\n(end_ctx=#1)\n");
}
