/* The export, read back by ourselves, and by Perfetto's trace processor where there is one. */
#include <stdlib.h>

#include "tests/parser/perfetto/perfetto.h"

#define RECORDING SOURCE_DIR "/tests/interface/recording.dat"
#define SEEDS 6

static void assert_same_lines(const char *what)
{
	const struct result result =
		run("sort -o expected expected; sort got | diff expected - | head -20");

	ck_assert_msg(!*result.out, "%s differ:\n%.2000s", what, result.out);
}

static void assert_reads_back(const char *trace)
{
	static const char *const tables[] = { "zones",	 "messages", "counters",    "sched",
					      "states",	 "gpu",	     "vblanks",	    "flips",
					      "samples", "locks",    "allocations", "gpu_zones",
					      "crashes", "gaps",     "frames" };

	output_of("tracemark export %s -o first/ && tracemark export %s -o out.pftrace && "
		  "tracemark export out.pftrace -o second/",
		  trace, trace);
	for (size_t i = 0; i < sizeof(tables) / sizeof(*tables); i++) {
		output_of("cp first/%s.csv expected && cp second/%s.csv got", tables[i], tables[i]);
		assert_same_lines(tables[i]);
	}
}

TEST_LOOP(a_random_trace_reads_back_to_the_same_tables, SEEDS)
{
	write_random_trace((uint64_t)_i + 1);
	assert_reads_back(TRACE);
	ck_assert_uint_gt(parse_csv(read_file("second/zones.csv", NULL)).rows, 300);
	ck_assert_uint_gt(parse_csv(read_file("second/gpu.csv", NULL)).rows, 20);
	ck_assert_uint_gt(
		rows_where(parse_csv(read_file("second/frames.csv", NULL)), "late", "1").rows, 0);
}

TEST(a_recording_with_every_macro_reads_back_to_the_same_tables)
{
	assert_reads_back(RECORDING);
	output_of("mv out.pftrace again.pftrace");
	assert_reads_back("again.pftrace");
}

TEST_LOOP_IF(real_traces_read_back_from_a_quarter_of_the_json, REAL_TRACE_COUNT,
	     needs_real_pftraces)
{
	const char *trace = unpack_real_trace((size_t)_i);

	assert_reads_back(trace);
	/* The JSON has no stacks. */
	if (!parse_csv(read_file("first/samples.csv", NULL)).rows)
		ck_assert_int_le(4 * strtol(output_of("wc -c <out.pftrace"), NULL, 10),
				 strtol(output_of("tracemark export %s | wc -c", trace), NULL, 10));
}

TEST_LOOP(a_filtered_export_has_the_rows_that_the_filter_keeps, 2)
{
	const char *filter = _i ? "--pid 10" : "--from 20ms --to 50ms";
	static const char *const columns[][2] = { { "zones", "start_ns dur_ns tid name" },
						  { "sched", "start_ns dur_ns cpu tid" },
						  { "gpu", "start_ns dur_ns tid" } };

	write_random_trace(2);
	output_of("tracemark export " TRACE " %s -o out.pftrace", filter);
	for (size_t i = 0; i < 3; i++) {
		const char *expected = rows_of(format(TRACE " %s", filter), columns[i][0],
					       columns[i][1]),
			   *got = rows_of("out.pftrace", columns[i][0], columns[i][1]);

		write_file("expected", expected, strlen(expected));
		write_file("got", got, strlen(got));
		assert_same_lines(columns[i][0]);
	}
}

TEST(the_format_follows_the_files_name)
{
	write_markers("100 1 hello\n");
	output_of("tracemark export " TRACE " -o a.pftrace && tracemark export " TRACE
		  " -o b.perfetto-trace && tracemark export " TRACE " --format perfetto >c && "
		  "cmp a.pftrace b.perfetto-trace && cmp a.pftrace c");
	ck_assert_str_eq(rows_of("c", "messages", "ts_ns thread text"), "100|game|hello\n");
}

static const char *needs_trace_processor(void)
{
	return have_program("trace_processor_shell") ? NULL
						     : "trace_processor_shell is not on the PATH";
}

/* Each is one column of text, so that how the shell quotes its cells does not matter. */
static const struct {
	const char *table, *columns, *query;
} comparisons[] = {
	{ "zones", "start_ns dur_ns tid name",
	  "select ts||'|'||dur||'|'||tid||'|'||s.name from slice s join thread_track t on track_id=t.id "
	  "join thread using(utid) where coalesce(category,'zone')='zone' and dur>0" },
	{ "sched", "start_ns dur_ns cpu tid prio",
	  "select ts||'|'||iif(dur<0,'',dur)||'|'||cpu||'|'||tid||'|'||priority from sched "
	  "join thread using(utid) where tid!=0" },
	{ "counters", "ts_ns name",
	  "select ts||'|'||name from counter join counter_track t on track_id=t.id "
	  "where t.id not in (select id from perf_counter_track)" },
	{ "samples", "ts_ns cpu tid",
	  "select ts||'|'||cpu||'|'||tid from perf_sample join thread using(utid)" },
	{ "frames", "start_ns dur_ns cause",
	  "select ts||'|'||dur||'|'||substr(name,7) from slice where category='frame'" },
};

/* Leaves the answer's rows in the file "got". */
static void ask_trace_processor(const char *query)
{
	write_file("query.sql", query, strlen(query));
	output_of("trace_processor_shell -q query.sql out.pftrace >answer && "
		  "sed '/^$/d' answer | sed '1d; s/^\"//; s/\"$//' >got");
}

TEST_LOOP_IF(perfetto_loads_the_export_and_finds_our_rows, 3, needs_trace_processor)
{
	const char *trace = _i ? TRACE : RECORDING;

	write_random_trace((uint64_t)_i);
	output_of("tracemark export %s -o out.pftrace", trace);
	/* The recording itself lacks some switches. */
	ask_trace_processor("select name from stats where value>0 and severity!='info' and "
			    "name!='mismatched_sched_switch_tids'");
	ck_assert_str_eq(read_file("got", NULL), "");
	for (size_t i = 0; i < sizeof(comparisons) / sizeof(*comparisons); i++) {
		const char *expected = rows_of(trace, comparisons[i].table, comparisons[i].columns);

		write_file("expected", expected, strlen(expected));
		/* Perfetto makes no difference between a message and a zone of no length. */
		if (strcmp(comparisons[i].table, "zones") == 0)
			output_of("sed -i '/^[0-9]*|0|/d' expected");
		ask_trace_processor(comparisons[i].query);
		assert_same_lines(comparisons[i].table);
	}
}
