/* tracemark.h's Windows half, and the recording profile. */
#include "tests/parser/etl/etl.h"

#define HEADER_FLAGS " -I" SOURCE_DIR "/libmarker "
#define COPY_EVERY_MACRO "cp " SOURCE_DIR "/tests/recorder/programs/every_macro.c a.c"
#define WARNINGS \
	" -Werror -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wundef -Wcast-qual -Wredundant-decls -Wmissing-declarations "
#define AS_WINDOWS " -D_WIN32 -D__stdcall= '-D__declspec(x)=__attribute__((weak))' "

static void write_text(const char *path, const char *text)
{
	write_file(path, text, strlen(text));
}

/* Builds a.c for Linux, with a stand-in for ETW. */
static void build_with_fake_etw(void)
{
	output_of(
		"cc -std=c99 -c a.c" AS_WINDOWS HEADER_FLAGS WARNINGS
		"&& cc -D_GNU_SOURCE a.o -I%1$s %1$s/tests/parser/etl/etlgen*.c %1$s/tests/parser/etl/fake_etw.c",
		SOURCE_DIR);
}

TEST(every_macro_reaches_the_reader_through_etw)
{
	output_of(COPY_EVERY_MACRO);
	build_with_fake_etw();
	output_of("./a.out");
	assert_rows("zones", "start_ns dur_ns name depth file line complete",
		    "10000|160000|outer|0|a.c|8|1\n"
		    "20000|140000|inner 1|1|a.c|9|1\n"
		    "30000|20000|begun|2|a.c|10|1\n"
		    "60000|10000|job a|2|a.c|13|1\n"
		    "78500|1500|wait|2|a.c|15|1\n");
	assert_rows("messages", "pid tid text", "100|101|some text\n");
	assert_rows("counters", "name value",
		    "least|-9223372036854775808\nmost|18446744073709551615\nint|-1\nfloat|0.25\n"
		    "tenth|0.1\nthird|0.3333333333333333\n");

	output_of("FAKE_ETW_GUID=" SOME_GUID " ./a.out");
	assert_contains(columns_of(export_table("a.etl", "events"), "event fields"),
			"tracemark:Marker|text=some text\t[tm m]\n");
}

TEST(arguments_are_evaluated_only_while_a_session_listens)
{
	write_text("a.c", "#include <tracemark.h>\n"
			  "void fake_etw_control(uint32_t code);\n"
			  "int main(void) {\n"
			  "	int n = 0;\n"
			  "	TRACEMARK_ZONEF(\"before %d\", ++n);\n"
			  "	fake_etw_control(1);\n"
			  "	fake_etw_control(2);\n"
			  "	{\n"
			  "		TRACEMARK_ZONEF(\"cut %d\", ++n);\n"
			  "		fake_etw_control(0);\n"
			  "		TRACEMARK_PRINTF(\"between %d\", ++n);\n"
			  "		fake_etw_control(1);\n"
			  "	}\n"
			  "	TRACEMARK_PRINTF(\"after %d\", ++n);\n"
			  "}\n");
	build_with_fake_etw();
	output_of("FAKE_ETW_IDLE=1 ./a.out");
	assert_rows("zones", "name complete", "cut 1|0\n");
	assert_rows("messages", "text", "after 2\n");
}

static const char *needs_mingw(void)
{
	return have_program("x86_64-w64-mingw32-g++") && have_program("i686-w64-mingw32-gcc")
		       ? NULL
		       : "mingw-w64 is not installed";
}

static const char *const mingw_compilers[] = {
	"x86_64-w64-mingw32-gcc -std=c99",
	"x86_64-w64-mingw32-gcc -std=c11 -O2 -shared",
	"x86_64-w64-mingw32-gcc -DTRACEMARK_DISABLE",
	"x86_64-w64-mingw32-g++ -xc++ -std=c++11 -O2 -Wold-style-cast -Wzero-as-null-pointer-constant",
	"i686-w64-mingw32-gcc -std=c99 -O2",
};

TEST_LOOP_IF(mingw_links_it_before_and_after_windows_h, ARRAY_SIZE(mingw_compilers), needs_mingw)
{
	output_of(COPY_EVERY_MACRO);
	write_text(
		"b.c",
		"#include <tracemark.h>\n#include <windows.h>\n#include <evntprov.h>\n"
		"#ifndef TRACEMARK_DISABLE\n"
		"#define SAME(a, b) typedef char same_##a[sizeof(struct a) == sizeof(b) ? 1 : -1]\n"
		"SAME(tracemark_event, EVENT_DESCRIPTOR);\n"
		"SAME(tracemark_data, EVENT_DATA_DESCRIPTOR);\n"
		"SAME(tracemark_guid, GUID);\n"
		"#endif\n");
	write_text("c.c", "#include <windows.h>\n#include <tracemark.h>\nvoid f(size_t n);\n"
			  "void f(size_t n) { TRACEMARK_ZONEF(\"%zu\", n); }\n");
	output_of("%s a.c b.c c.c" HEADER_FLAGS WARNINGS, mingw_compilers[_i]);
}

static const char *needs_clang(void)
{
	return have_program("clang") ? NULL : "clang is not installed";
}

/* clang, posing as MSVC, with just enough of a C library. */
#define AS_MSVC \
	"clang --target=x86_64-pc-windows-msvc -U__clang__ -c -Werror -Wall -isystem . -include crt.h" HEADER_FLAGS

TEST_IF(the_msvc_branch_has_scopes_in_cxx_and_says_so_in_c, needs_clang)
{
	output_of(COPY_EVERY_MACRO " && touch errno.h stdio.h stdlib.h string.h intrin.h");
	write_text(
		"crt.h",
		"#pragma clang system_header\n#include <stdarg.h>\n#include <stddef.h>\n"
		"#ifdef __cplusplus\nextern \"C\" {\n#endif\n"
		"extern int errno; int atexit(void (*)(void)); size_t strlen(const char *);\n"
		"void *memcpy(void *, const void *, size_t); char *strchr(const char *, int);\n"
		"size_t strcspn(const char *, const char *); double strtod(const char *, char **);\n"
		"int strcmp(const char *, const char *);\n"
		"char *strstr(const char *, const char *);\n"
		"unsigned long strtoul(const char *, char **, int);\n"
		"int snprintf(char *, size_t, const char *, ...);\n"
		"int vsnprintf(char *, size_t, const char *, va_list);\n"
		"long _InterlockedCompareExchange(volatile long *, long, long);\n"
		"#ifdef __cplusplus\n}\n#endif\n");
	output_of(AS_MSVC "-xc++ a.c");
	output_of(AS_MSVC "-DTRACEMARK_DISABLE a.c");
	assert_contains(run(AS_MSVC "a.c").err, "need_TRACEMARK_BEGIN_and_END");
	output_of("sed -i /_ZONE/d a.c && " AS_MSVC "a.c");
}

static const char *needs_xmllint(void)
{
	return have_program("xmllint") ? NULL : "xmllint is not installed";
}

TEST_IF(the_profile_refers_only_to_what_it_defines, needs_xmllint)
{
	const char *const query = "xmllint " SOURCE_DIR "/scripts/tracemark.wprp --xpath";

	ck_assert_str_eq(
		output_of("%s 'count(//*[contains(name(), \"Id\")][not(@Value = //@Id)])'", query),
		"0\n");
	ck_assert_str_eq(
		output_of("%s 'count(//EventProvider[not(@Id = //EventProviderId/@Value)])'",
			  query),
		"0\n");
	ck_assert_str_eq(output_of("%s 'string(//EventProvider[@Id=\"Markers\"]/@Name)'", query),
			 ETLGEN_TRACEMARK "\n");
}
