/* info, export and report as a user meets them. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/scene.h"

#define HOSTILE "=a,\"b\"\x1b[2J\xff\xc3\xa9\\"

static void write_sample(void)
{
	write_markers("1000 1 B|1|update\n2000 1 B|1|physics\n3000 1 E\n5000 1 E\n"
		      "6000 3 B|3|update\n9000 3 E\n9500 3 C|3|fps|60\n10000 1 hello\n");
}

TEST(hostile_names_stay_text)
{
	struct datgen *gen = plain_trace();
	const char *report;

	datgen_thread(gen, 1, 1, "@\"\x07");
	datgen_marker(gen, 10, 1, "B|1|%s", HOSTILE "\nline");
	datgen_marker(gen, 15, 1, "C|1|%s|1", HOSTILE);
	datgen_marker(gen, 20, 1, "E");
	datgen_marker(gen, 30, 1, "-%s", HOSTILE);
	datgen_save(gen, TRACE);

	assert_rows("zones", "name thread", "'=a,\"b\"\\x1b[2J\\xff\xc3\xa9\\\nline|'@\"\\x07\n");
	assert_rows("messages", "text", "'-=a,\"b\"\\x1b[2J\\xff\xc3\xa9\\\n");
	ck_assert_str_eq(json_string_at(events_like(export_json(TRACE), "X", NULL), "0/name"),
			 "=a,\"b\"\x1b[2J\\xff\xc3\xa9\\\nline");
	ck_assert_str_eq(json_string_at(parse_json(output_of("tracemark report --json " TRACE)),
					"zones/0/name"),
			 "=a,\"b\"\x1b[2J\\xff\xc3\xa9\\\nline");
	report = output_of("tracemark report " TRACE);
	assert_contains(report, "=a,\"b\"\\x1b[2J\\xff\xc3\xa9\\\\nline\n");
	assert_lacks(report, "\x07");
	assert_lacks(run("tracemark info \"$(printf '\\033')\"").err, "\x1b");
}

TEST(json_suits_all_three_viewers)
{
	json_t *export;

	write_markers(
		"5000 1 Profile (lduration=-4000)\n6000 1 next Frame soon\n6500 1 hello\n7000 1 frame\t[tm f]\n8000 2 C|1|fps|60\n");
	export = export_json(TRACE);
	assert_viewable(export);
	ck_assert_int_eq(json_int_at(export, "metadata/origin_ns"), 1000);
	ck_assert_int_eq(event_ns(json_at(events_like(export, "X", "Profile "), "0"), "ts"), 0);
	ck_assert_str_eq(json_string_at(events_like(export, "i", "message"), "0/args/text"),
			 "next Frame soon");
	ck_assert_int_eq(event_ns(json_at(events_like(export, "i", "hello"), "0"), "ts"), 5500);
	ck_assert_int_eq(json_array_size(events_like(export, "i", "frame")), 1);
	ck_assert_int_eq(json_int_at(events_like(export, "C", ""), "0/args/fps"), 60);
	ck_assert_str_eq(json_string_at(events_like(export, "M", "process_name"), "0/args/name"),
			 "game");
}

TEST(tracy_gets_each_zones_place_in_the_source)
{
	json_t *zones;

	write_markers("100 1 load\t(begin_ctx=4000000001) [tm z src/a.c:12]\n"
		      "200 1 (end_ctx=4000000001)\n"
		      "300 1 load\t(begin_ctx=4000000001) [tm z src/a.c:12]\n"
		      "400 1 (end_ctx=4000000001)\n500 1 B|1|load\n600 1 E\n");
	zones = events_like(export_json(TRACE), "X", "load");
	ck_assert_str_eq(json_string_at(zones, "0/loc"), "src/a.c:12");
	ck_assert_str_eq(json_string_at(zones, "1/loc"), "src/a.c:12");
	ck_assert_ptr_null(json_object_get(json_at(zones, "2"), "loc"));
}

TEST(json_has_every_frame_and_verdict_of_the_table)
{
	const char *game = SOURCE_DIR "/libmarker/examples/game.dat";
	const struct table frames = export_table(game, "frames"),
			   late = rows_where(frames, "late", "1");
	json_t *export = export_json(game), *event;
	size_t found = 0, i;

	assert_viewable(export);
	ck_assert_uint_eq(json_array_size(events_like(export, "X", "frame")),
			  rows_where(frames, "set", "frame").rows);
	json_array_foreach (events_like(export, "X", NULL), i, event) {
		if (strncmp(json_string_at(event, "name"), "late: ", 6) != 0)
			continue;
		ck_assert_uint_lt(found, late.rows);
		ck_assert_str_eq(json_string_at(event, "name") + 6, cell(late, found, "cause"));
		ck_assert_str_eq(json_string_at(event, "args/verdict"),
				 cell(late, found, "verdict"));
		found++;
	}
	ck_assert_uint_gt(found, 0);
	ck_assert_uint_eq(found, late.rows);
}

TEST(json_says_which_format_has_the_samples)
{
	assert_contains(run("tracemark export " SOURCE_DIR "/tests/interface/recording.dat").err,
			".pftrace");
	write_sample();
	ck_assert_str_eq(run("tracemark export " TRACE).err, "");
}

TEST(json_keeps_nanoseconds_over_hours)
{
	write_markers("7 1 start\n100000007 1 a\n36000000000008 1 b\n");
	assert_contains(output_of("tracemark export " TRACE), "\"ts\":100000.000,");
	assert_contains(output_of("tracemark export " TRACE), "\"ts\":36000000000.001,");
}

TEST(zone_statistics_are_exact_for_few_and_close_for_many)
{
	for (int count = 100; count <= 10000; count *= 100) {
		struct datgen *gen = plain_trace();
		const int64_t median = 500 * count, p99 = 990 * count,
			      error = count > 100 ? median / 100 : 0;
		json_t *zone;

		for (int i = 1; i <= count; i++)
			datgen_marker(gen, 100000000 * (uint64_t)i, 1, "zone (lduration=-%d)",
				      1000 * i);
		datgen_marker(gen, 100000000 * (uint64_t)count, 1, "B|1|zone");
		datgen_save(gen, TRACE);

		zone = json_at(parse_json(output_of("tracemark report --json " TRACE)), "zones/0");
		ck_assert_int_eq(json_int_at(zone, "count"), count);
		ck_assert_int_eq(json_int_at(zone, "incomplete"), 1);
		ck_assert_int_eq(json_int_at(zone, "total_ns"), 500LL * count * (count + 1));
		ck_assert_int_eq(json_int_at(zone, "self_ns"), json_int_at(zone, "total_ns"));
		ck_assert_int_eq(json_int_at(zone, "mean_ns"), 500 * (count + 1));
		ck_assert_int_eq(json_int_at(zone, "max_ns"), 1000 * count);
		ck_assert_int_le(llabs(json_int_at(zone, "median_ns") - median), error);
		ck_assert_int_le(llabs(json_int_at(zone, "p99_ns") - p99), error * 99 / 50);
	}
}

TEST(the_text_report)
{
	write_sample();
	assert_contains(output_of("tracemark report " TRACE),
			"\nZones\n"
			"  count    total     self     mean   median      p99      max  name\n"
			"      2  7.00 us  6.00 us  3.50 us  3.00 us  4.00 us  4.00 us  update\n"
			"      1  1.00 us  1.00 us  1.00 us  1.00 us  1.00 us  1.00 us  physics\n");
}

TEST(the_report_keeps_a_plot_s_digits)
{
	const char *report;

	write_markers("1 1 C|1|a|1234567.25\n2 1 C|1|b|0.00125\n3 1 C|1|c|1e300\n");
	assert_contains(output_of("tracemark report --json " TRACE), "\"last\": 1234567.25,");
	report = output_of("tracemark report " TRACE);
	assert_contains(report, " 1234567.25    1  a\n");
	assert_contains(report, " 0.00125    1  b\n");
	assert_contains(report, " 1e+300    1  c\n");
}

TEST(a_plot_s_mean_outlives_a_sum_too_great_for_a_double)
{
	write_markers("1 1 C|1|a|1.5e308\n2 1 C|1|a|1.5e308\n");
	assert_contains(output_of("tracemark report --json " TRACE), "\"mean\": 1.5e308,");
}

TEST(an_output_s_name_must_not_promise_another_format)
{
	write_sample();
	assert_contains(run("tracemark export " TRACE " -o a.html").err, "report --html");
	assert_contains(run("tracemark export " TRACE " -o a.json.gz").err, "does not compress");
	output_of("test ! -e a.html -a ! -e a.json.gz && tracemark export " TRACE
		  " --format json -o a.gz");
}

TEST(filters_keep_whole_rows_and_true_depths)
{
	write_sample();
	ck_assert_str_eq(rows_of(TRACE " --pid 3", "zones", "start_ns"), "6000\n");
	ck_assert_str_eq(rows_of(TRACE " --zone 'ph*'", "zones", "name depth"), "physics|1\n");
	ck_assert_str_eq(
		rows_of(TRACE " --from 3us --to 4.5us", "zones", "start_ns dur_ns self_ns"),
		"1000|4000|3000\n");
	ck_assert_str_eq(rows_of(TRACE " --pid 1", "counters", "name"), "");
	ck_assert_str_eq(rows_of(TRACE " --from 8.6us", "events", "ts_ns"), "10000\n");
}

TEST(the_output_s_name_chooses_the_format)
{
	write_sample();
	output_of("tracemark export " TRACE " -o a.csv && tracemark export " TRACE
		  " -o a.txt && tracemark export " TRACE " -o all/");
	ck_assert_int_eq(parse_csv(read_file("a.csv", NULL)).rows, 3);
	ck_assert_int_eq(
		json_array_size(events_like(parse_json(read_file("a.txt", NULL)), "X", NULL)), 3);
	ck_assert_str_eq(read_file("all/zones.csv", NULL), read_file("a.csv", NULL));
	ck_assert_str_eq(read_file("all/counters.csv", NULL),
			 "ts_ns,pid,name,value,unit\n9500,3,fps,60,\n");
}

TEST(folding_a_trace_without_samples_says_why_nothing_comes)
{
	struct result result;

	write_sample();
	result = run("tracemark export " TRACE " --format folded --event wait");
	ck_assert_int_eq(result.status, 0);
	ck_assert_str_eq(result.out, "");
	assert_contains(result.err, "no stack samples");
	ck_assert_str_eq(
		run("tracemark export " SOURCE_DIR "/tests/interface/recording.dat --format folded")
			.err,
		"");
}

TEST(a_pipe_can_be_the_input)
{
	write_sample();
	ck_assert_str_eq(output_of("cat " TRACE " | tracemark export -"),
			 output_of("tracemark export " TRACE));
}

TEST(a_failed_export_harms_nothing)
{
	struct result result;

	write_sample();
	result = run("ln -s " TRACE " link.json; tracemark export " TRACE " -o link.json");
	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, "the trace being read");

	result = run("echo old >out.json; (trap '' XFSZ; ulimit -f 0; tracemark export " TRACE
		     " -o out.json 2>&1; echo $?) | cat; ls");
	assert_contains(result.out, "File too large\n1\nlink.json\nout.json\n" TRACE "\n");
	ck_assert_str_eq(read_file("out.json", NULL), "old\n");
	assert_contains(run("tracemark report " TRACE " >/dev/full").err, "No space left");
}

TEST(a_failed_export_replaces_no_table_of_a_folder)
{
	struct result result;

	write_sample();
	result = run("mkdir all; echo old >all/zones.csv; ln -s /dev/full all/events.csv; "
		     "tracemark export " TRACE " -o all");
	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, "all/events.csv: No space left");
	ck_assert_str_eq(output_of("ls all; cat all/zones.csv"), "events.csv\nzones.csv\nold\n");
}

TEST(an_output_may_have_the_longest_name)
{
	write_sample();
	ck_assert_str_eq(output_of("tracemark export " TRACE " -o ./%0255d; cat 0*", 0),
			 output_of("tracemark export " TRACE));
	assert_contains(run("tracemark export " TRACE " -o %0256d", 0).err, "name too long");
}

TEST(an_output_s_links_are_kept_even_if_they_lead_to_nothing_yet)
{
	write_sample();
	output_of("mkdir runs; ln -s runs/last latest; ln -s 42.json runs/last; ln -s loop loop");
	for (int i = 0; i < 2; i++)
		ck_assert_str_eq(output_of("tracemark export " TRACE " -o latest && "
					   "test -L latest -a -L runs/last && cat runs/42.json"),
				 output_of("tracemark export " TRACE));
	ck_assert_int_eq(run("tracemark export " TRACE " -o loop").status, 1);
}

TEST_LOOP(standard_output_may_not_be_the_trace, 5)
{
	static const char *const commands[] = { "export", "info", "report", "frames", "diff copy" };

	write_sample();
	output_of("cp " TRACE " copy");
	assert_contains(run("tracemark %s " TRACE " >>" TRACE, commands[_i]).err,
			"the trace being read");
	ck_assert_int_eq(run("tracemark %s " TRACE " 1<>" TRACE, commands[_i]).status, 1);
	output_of("cmp " TRACE " copy");
}

TEST(an_empty_trace_has_empty_outputs)
{
	datgen_save(plain_trace(), TRACE);
	ck_assert_int_eq(json_array_size(json_at(export_json(TRACE), "traceEvents")), 0);
	ck_assert_int_eq(
		json_int_at(parse_json(output_of("tracemark info --json " TRACE)), "events"), 0);
	ck_assert_int_eq(json_array_size(json_at(
				 parse_json(output_of("tracemark report --json --from 1s " TRACE)),
				 "zones")),
			 0);
	ck_assert_str_eq(
		output_of("tracemark export " TRACE
			  " -o all/ && wc -l all/* | grep -v '^ *1 ' | grep -vc total || true"),
		"0\n");
}

TEST(wrong_usage_is_status_2)
{
	static const char *const commands[] = {
		"",
		"nonsense",
		"info",
		"info a b",
		"report x --from 5",
		"report x --from 2s --to 1s",
		"report x --pid me",
		"export x --format xml",
		"export x --table nothing",
		"export x --table zones --format json",
		"export x -o",
		"export x --what",
	};

	for (size_t i = 0; i < sizeof(commands) / sizeof(commands[0]); i++) {
		const struct result result = run("tracemark %s", commands[i]);

		ck_assert_msg(result.status == 2 && !*result.out && strstr(result.err, "--help"),
			      "tracemark %s", commands[i]);
	}
}

static const char *needs_nameless_files(void)
{
	const int fd = open(".", O_TMPFILE | O_WRONLY, 0600);

	if (fd < 0)
		return "this file system has no O_TMPFILE";
	close(fd);
	return NULL;
}

TEST_IF(a_killed_export_leaves_no_file, needs_nameless_files)
{
	write_sample();
	ck_assert_int_eq(
		run("exec strace -o /dev/null -e inject=write:signal=KILL tracemark export " TRACE
		    " -o out.json")
			.status,
		128 + SIGKILL);
	ck_assert_str_eq(output_of("ls"), TRACE "\n");
}

TEST(an_output_named_by_its_descriptor_is_not_replaced)
{
	write_sample();
	ck_assert_str_eq(output_of("echo kept >log; tracemark export " TRACE
				   " --table counters -o /dev/stdout >>log; cat log"),
			 "kept\nts_ns,pid,name,value,unit\n9500,3,fps,60,\n");
}

TEST(our_own_json_is_not_taken_for_ftrace_text)
{
	struct datgen *gen = plain_trace();

	datgen_switch(gen, 100, 0, 5, 1, 6);
	datgen_save(gen, TRACE);
	assert_contains(run("tracemark export " TRACE " | tracemark report -").err,
			"it is a Chrome JSON trace");
}
