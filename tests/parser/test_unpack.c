/* Traces as people pass them on: packed, renamed, saved by other programs, or another tool's. */
#include <endian.h>
#include <stdio.h>
#include <zlib.h>

#include "tests/support/scene.h"

#define TEXT_TRACE "clean.txt"

static void write_dat(void)
{
	write_markers("10 1 B|1|outer\n20 1 B|1|inner\n30 1 E\n40 1 E\n");
}

static void write_text(int zones)
{
	FILE *file = fopen(TEXT_TRACE, "we");

	fputs("# tracer: nop\n#\n", file);
	for (int i = 0; i < zones; i++)
		fprintf(file,
			"   game-7   [001] ..... 5.%06d: tracing_mark_write: B|7|z\u00e9\U0001F600 %d\n"
			"   game-7   [001] ..... 5.%06d: tracing_mark_write: E\n",
			2 * i, i, 2 * i + 1);
	fclose(file);
}

static void assert_same_export(const char *arguments, const char *clean)
{
	const struct result result = run("tracemark export %s", arguments);

	ck_assert_str_eq(result.err, "");
	ck_assert_int_eq(result.status, 0);
	ck_assert_msg(!strcmp(result.out, output_of("tracemark export %s", clean)), "%s differs",
		      arguments);
}

static void assert_refused(const char *arguments, const char *reason)
{
	const struct result result = run("tracemark info %s", arguments);

	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, reason);
	ck_assert_str_eq(result.out, "");
}

static const char *const packings[] = {
	"gzip <" TRACE " >packed",
	"(head -c 99 " TRACE " | gzip; tail -c +100 " TRACE " | gzip) >packed",
	"xz <" TRACE " >packed",
	"zstd -q <" TRACE " >packed",
	"bzip2 <" TRACE " >packed",
	"zip -q a.zip notes.txt " TRACE " page.html && mv a.zip packed",
	"zip -q - notes.txt " TRACE " | cat >packed",
	"tar -cf packed notes.txt " TRACE,
	"tar -czf packed ./" TRACE " notes.txt page.html",
	"tar -cJf logs.txz page.html && gzip -k " TRACE " && tar --zstd -cf packed logs.txz " TRACE
	".gz",
};

TEST_LOOP(a_packed_trace_is_known_by_its_content, sizeof(packings) / sizeof(*packings))
{
	write_dat();
	output_of(
		"printf 'It stutters here:\\n game-7 [001] 5.000001: print: B|7|x\\nSee?\\n' >notes.txt");
	output_of("echo '<!DOCTYPE html><html><body>a page</body></html>' >page.html");
	output_of("%s", packings[_i]);
	assert_same_export("packed", TRACE);
	assert_same_export("- <packed", TRACE);
	assert_contains(run("tracemark export packed -o packed").err, "is the trace being read");
}

TEST(several_traces_are_listed_and_one_is_picked)
{
	write_dat();
	write_text(20);
	output_of("mkdir run && cp " TRACE " run/a.dat && gzip -c " TEXT_TRACE
		  " >b.gz && zip -q both.zip run/a.dat b.gz");
	assert_refused("both.zip",
		       "it holds 2 traces, so choose one with --member: 'run/a.dat', 'b.gz'");
	assert_same_export("both.zip --member run/a.dat", TRACE);
	assert_same_export("both.zip --member a.dat", TRACE);
	assert_same_export("both.zip --member b.gz", TEXT_TRACE);
	assert_refused("both.zip --member c", "no trace named 'c', only 'run/a.dat', 'b.gz'");
	assert_refused(TRACE " --member c", "leave out --member");
	output_of("zip -q none.zip /etc/passwd");
	assert_refused("none.zip", "not a trace: it holds no");
}

TEST(a_zip_s_names_need_not_be_ascii)
{
	write_dat();
	write_text(20);
	output_of("cp " TRACE " fr\u00fch && cp " TEXT_TRACE " sp\u00e4t && "
		  "LC_ALL=C.UTF-8 zip -q both.zip fr\u00fch sp\u00e4t");
	assert_refused("both.zip", "'fr\u00fch', 'sp\u00e4t'");
	assert_same_export("both.zip --member sp\u00e4t", TEXT_TRACE);
}

TEST(traces_of_one_name_are_picked_by_their_place)
{
	write_dat();
	write_text(20);
	output_of("cp " TRACE " a && tar -cf both.tar a && cp " TEXT_TRACE
		  " a && tar -rf both.tar a");
	assert_refused("both.tar --member a", "'a', 'a' (@1 is the first)");
	assert_same_export("both.tar --member @1", TRACE);
	assert_same_export("both.tar --member @2", TEXT_TRACE);
	assert_refused("both.tar --member @3", "no trace named '@3'");
}

TEST(nothing_is_unpacked_under_the_archive_s_names)
{
	write_dat();
	output_of("mkdir -p work/scratch && ln -s " TRACE " link && "
		  "tar -P --transform 's|^trace.*|../\033[2Jescaped|' -cf work/one.tar link " TRACE
		  " && "
		  "cp work/one.tar work/two.tar && tar -rf work/two.tar " TRACE);
	output_of("cd work && TMPDIR=$PWD/scratch tracemark info one.tar");
	assert_lacks(output_of("find ."), "escaped");
	ck_assert_str_eq(output_of("ls work/scratch"), "");
	assert_refused("work/two.tar", "'../\\x1b[2Jescaped'");
}

#define ATRACE_Z                                                                    \
	"printf 'capturing trace... done\\nTRACE:\\n\\170\\234'; gzip <" TEXT_TRACE \
	" | tail -c +11 | head -c -8; cat adler"
#define ELEMENT "echo '<script class=\"trace-data\">'; cat " TEXT_TRACE "; echo '</script></body>'"

static const char *const savings[] = {
	"sed 's/$/\\r/' " TEXT_TRACE,
	"printf '\\357\\273\\277'; cat " TEXT_TRACE,
	"printf '\\377\\376'; sed 's/$/\\r/' " TEXT_TRACE " | iconv -f UTF-8 -t UTF-16LE",
	"printf '\\376\\377'; iconv -f UTF-8 -t UTF-16BE " TEXT_TRACE,
	"iconv -f UTF-8 -t UTF-16 " TEXT_TRACE " | gzip",
	"iconv -f UTF-8 -t UTF-32 " TEXT_TRACE,
	"printf '\\0\\0\\376\\377'; iconv -f UTF-8 -t UTF-32BE " TEXT_TRACE,
	"printf '\\357\\273\\277'; " ELEMENT,
	"(" ELEMENT ") | sed 's/$/\\r/' | iconv -f UTF-8 -t UTF-16",
	"sed 's/$/\\r\\r/' " TEXT_TRACE,
	"echo; echo; sed G " TEXT_TRACE,
	"echo '[bug 12] Stutter on my laptop'; echo '$ sudo cat trace'; echo; cat " TEXT_TRACE,
	"echo '<!-- from my laptop -->'; cat " TEXT_TRACE,
	"echo heading; tail -n +3 " TEXT_TRACE " | tr '\\n' '\\r'",
	ATRACE_Z,
	"echo '<!-- BEGIN TRACE -->'; " ELEMENT,
	"echo '<?xml version=\"1.0\"?>'; echo '<html>'; seq 40000; " ELEMENT,
	"(echo '<html>'; " ELEMENT ") | tr '\\n' '\\r'",
	"echo '<!DOCTYPE html>'; echo '<script>var s = \" x-1 [000] 1.0: print: B|1|viewer\";</script>'; "
	"tag='  <script class=\"trace-data\" type=\"application/text\">'; "
	"echo \"$tag\"; echo 'PROCESS DUMP'; echo '  </script>'; "
	"echo \"$tag\"; cat " TEXT_TRACE "; echo '  </script>'; "
	"echo \"$tag\"; echo '{\"traceEvents\": [{\"name\": \" x-1 [000] 1.0: print: B|1|json\"}]}  </script>'",
	"echo '<!DOCTYPE HTML>'; echo '  var linuxPerfData = \"\\'; sed 's/$/\\\\n\\\\/' " TEXT_TRACE
	"; "
	"printf '%s\\n' '  dummy-0000  [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0\\n\";' '</script>'",
};

TEST_LOOP(text_reads_the_same_however_it_was_saved, sizeof(savings) / sizeof(*savings))
{
	size_t size;
	const char *text;
	uint32_t sum;

	/* Enough for UTF-16 to be converted in several pieces. */
	write_text(6000);
	text = read_file(TEXT_TRACE, &size);
	sum = htobe32((uint32_t)adler32(1, (const Bytef *)text, (uInt)size));
	write_file("adler", &sum, sizeof(sum));
	output_of("(%s) >saved", savings[_i]);
	assert_same_export("saved", TEXT_TRACE);
}

TEST(text_that_cannot_be_read_is_refused_with_the_cause)
{
	write_text(20);
	output_of("iconv -f UTF-8 -t UTF-16LE " TEXT_TRACE " >unmarked");
	assert_refused("unmarked", "byte-order mark");
	output_of("touch adler; (" ATRACE_Z ") | LC_ALL=C sed -z 's/\\n/\\r\\n/g' >changed");
	assert_refused("changed", "'adb exec-out'");
}

TEST(bad_characters_after_a_mark_cost_only_themselves)
{
	output_of("(printf ' a-1 [000] 1.0: 0: x' | iconv -t UTF-16; printf '\\330\\330'; "
		  "printf 'y\\n' | iconv -t UTF-16 | tail -c +3; printf z) >" TRACE);
	assert_rows("messages", "text", "x\ufffdy\n");
	output_of("printf ' a\\303-1 [000] 1.0: 0: x\\351y\\n' >plain; "
		  "printf '\\357\\273\\277' | cat - plain >marked");
	assert_same_export("marked", "plain");
}

static void write_page(const char *path, const char *dump, bool dump_is_first)
{
	const char *const tag = "<script class=\"trace-data\" type=\"application/text\">\n";
	const char *names = format("%sPROCESS DUMP\n%s  </script>\n", tag, dump);
	const char *events = format(
		"%s# tracer: nop\n"
		" main-3 [000] 1.0: task_newtask: pid=7 comm=main clone_flags=0 oom_score_adj=0\n"
		" <...>-8 [000] 1.1: tracing_mark_write: a\n"
		" le.launcher-7 [000] 1.2: tracing_mark_write: b\n"
		" <...>-2 [000] 1.3: tracing_mark_write: c\n</script>\n",
		tag);
	const char *page = format("<!DOCTYPE html>\n%s%s", dump_is_first ? names : events,
				  dump_is_first ? events : names);

	write_file(path, page, strlen(page));
}

#define DUMP                                                                                   \
	"USER PID PPID VSZ RSS WCHAN PC S NAME COMM\nroot 2 0 0 0 kthreadd 0 S [kthreadd] 2\n" \
	"u0_a1 7 3 900 25 0 0 S com.example.launcher app_process64\nroot 99999999999 x\n"      \
	"USER PID TID CMD\nroot 2 2 kthreadd\nu0_a1 7 7 le.launcher\nu0_a1 7 8 Jit thread pool\n"

TEST_LOOP(a_page_s_process_dump_names_processes_and_threads, 2)
{
	write_page(TRACE, DUMP, _i);
	assert_rows("messages", "pid tid thread process",
		    "7|8|Jit thread pool|com.example.launcher\n"
		    "7|7|com.example.launcher|com.example.launcher\n2|2|kthreadd|kthreadd\n");
}

TEST(an_old_process_dump_s_threads_are_not_taken_for_processes)
{
	write_page(
		TRACE,
		"USER PID PPID VSIZE RSS WCHAN PC NAME\nu0_a1 7 3 900 25 ffffffff 0 S com.example\n"
		"USER PID PPID VSIZE RSS WCHAN PC NAME\nu0_a1 8 7 900 25 ffffffff 0 S Binder_1\n",
		true);
	assert_rows("messages", "pid tid process", "|8|\n7|7|com.example\n|2|\n");
}

TEST(a_process_dump_names_only_its_own_page_s_processes)
{
	write_page("a.html", DUMP, true);
	write_page("b.html", "", true);
	output_of("tar -cf both.tar a.html b.html && tar -cf back.tar b.html a.html");
	assert_same_export("both.tar --member a.html", "a.html");
	assert_same_export("both.tar --member b.html", "b.html");
	assert_same_export("back.tar --member b.html", "b.html");
}

TEST(the_latency_format_is_read)
{
	static const char text[] =
		"# tracer: nop\n"
		" my game-7        1..... 1000us+: tracing_mark_write: B|7|a\n"
		"  <idle>-0       12d.h1. 1100us : sched_waking: comm=x pid=9 prio=120 target_cpu=001\n"
		" my game-7        1.....  0.001200: print: tracing_mark_write: E\n";

	write_file(TRACE, text, strlen(text));
	assert_rows("zones", "thread name start_ns dur_ns", "my game|a|1000000|200000\n");
	assert_rows("events", "cpu event", "1|print\n12|sched_waking\n1|print\n");
}

TEST(other_tools_files_are_named)
{
	output_of(
		"printf 'PERFILE2\\150\\0\\0\\0' >perf && printf 'tr\\375P\\1\\1' >tracy && gzip -k perf");
	write_dat();
	output_of("tracemark export " TRACE " -o ours.json && echo ' [ {\"ph\": \"X\"}]' >array");
	assert_refused("perf", "it is a perf.data file");
	assert_refused("perf.gz", "it holds a perf.data file");
	output_of("printf '7z\\274\\257\\047\\034\\0\\4' >7z && printf 'Rar!\\032\\7\\1\\0' >rar");
	assert_refused("7z", "it is a 7-Zip or RAR archive");
	assert_refused("rar", "it is a 7-Zip or RAR archive");
	assert_refused("tracy", "it is a Tracy capture");
	assert_refused("ours.json", "it is a Chrome JSON trace");
	assert_refused("array", "it is a Chrome JSON trace");
}

TEST_LOOP(a_cut_archive_gives_what_it_holds, 4)
{
	static const char *const packers[] = { "gzip <", "xz <", "zip -q - ", "tar -cf - " };
	struct table zones;
	struct result result;

	write_text(20000);
	output_of("%s" TEXT_TRACE
		  " | cat >whole && head -c $(($(stat -c %%s whole) / 2)) whole >" TRACE,
		  packers[_i]);
	result = run("tracemark export " TRACE " --table zones");
	ck_assert_int_eq(result.status, 0);
	assert_contains(result.err, "warning: the packed file is cut short or damaged");
	zones = parse_csv(result.out);
	ck_assert_uint_gt(zones.rows, 7000);
	ck_assert_str_eq(cell(zones, zones.rows - 1, "name"),
			 format("z\u00e9\U0001F600 %zu", zones.rows - 1));
	assert_rows("gaps", "reason", "damaged\n");
	ck_assert_int_eq(run("tracemark info --strict " TRACE).status, 3);
}
