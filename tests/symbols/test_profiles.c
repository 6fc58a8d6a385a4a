/* The recorder's writer against the reader, with made-up samples, so that sums are exact. */
#include <fcntl.h>
#include <unistd.h>

#include "format/dat_writer.h"
#include "recorder/sampling/sample_log.h"
#include "tests/install/speedscope.h"
#include "tests/support/table.h"

#define PAGE 4096
#define MARKER_FORMAT "name: print\nID: 5\nformat:\n\nprint fmt: \"\"\n"

enum {
	MAIN = 1,
	MAIN_WALK,
	MAIN_WALK_WALK,
	MAIN_UNNAMED
};

static struct page_stream streams[STREAMS_PER_CPU];

static bool take_page(struct page_sink *sink, uint32_t stream, int pipe, size_t size,
		      struct error *error)
{
	(void)sink;
	(void)error;
	ck_assert_int_eq(splice(pipe, NULL, streams[stream].fd, NULL, size, 0), (ssize_t)size);
	streams[stream].size += size;
	return true;
}

static void fill_tables(struct stack_tables *tables)
{
	const uint32_t file = stack_tables_string(tables, TEXT("a.c"));
	const struct stack_event events[] = {
		{ stack_tables_string(tables, TEXT("cpu-clock")), UNIT_NS },
		{ stack_tables_string(tables, TEXT("wait")), UNIT_WAIT_NS },
	};
	const struct stack_frame frames[] = {
		{ stack_tables_string(tables, TEXT("main")), file, 3 },
		{ stack_tables_string(tables, TEXT("walk;\n\"")), file, 9 },
	};
	const struct stack_location locations[] = { { 0, 16, 0, 0, 1 },
						    { 0, 32, 0, 1, 1 },
						    { 0, 48, 1, 0, 0 } };
	const struct stack_node nodes[] = { { 0, 0 }, { MAIN, 1 }, { MAIN_WALK, 1 }, { MAIN, 2 } };

#define COPY_ROWS(rows)                                                           \
	ck_assert(array_reserve(&tables->rows, ARRAY_SIZE(rows), tables->error)); \
	memcpy(tables->rows.items, rows, sizeof(rows));                           \
	tables->rows.count = ARRAY_SIZE(rows)

	stack_tables_add_module(tables, MODULE_ELF, TEXT("/opt/game"), TEXT("abcdef"));
	COPY_ROWS(events);
	COPY_ROWS(frames);
	COPY_ROWS(locations);
	COPY_ROWS(nodes);
}

static void add_samples(struct sample_log *log)
{
	static const struct stored_sample samples[] = {
		{ 1000, 0, 7, MAIN, 0, false, 10 },
		{ 2000, 0, 7, MAIN_WALK_WALK, 0, false, 60 },
		{ 3000, 0, 8, MAIN_UNNAMED, 0, true, 30 },
		{ 9000000000, 0, 7, MAIN_WALK, 1, false, 500 },
	};
	struct ring_history ring = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
		sample_pages_add(log->pages, &samples[i]);
	sample_log_record(
		log, &ring,
		&(struct perf_record){ .type = PERF_RECORD_THROTTLE, .time = 9000001000 });
	sample_log_record(
		log, &ring,
		&(struct perf_record){ .type = PERF_RECORD_UNTHROTTLE, .time = 9000004000 });
	sample_log_loss(log, &ring, 9000005000, 12);
	sample_pages_flush(log->pages);
}

static void write_trace(void)
{
	struct layout layout = { 1, PAGE, 8, NULL, strdup(""), strdup(""), strdup(MARKER_FORMAT) };
	const int fd = creat("trace.dat", 0600);
	struct page_sink sink = { take_page };
	struct error error = { 0 };
	struct sample_log log;
	struct buffer parts;

	streams[1] = (struct page_stream){ .fd = open("pages", O_RDWR | O_CREAT, 0600) };
	ck_assert(sample_log_init(&log, 0, &error));
	fill_tables(&log.stacks.tables);
	log.pages = sample_pages_create(&layout, &sink, &error);
	sample_pages_describe(&layout, &log.stacks.tables, &error);
	add_samples(&log);
	buffer_init(&parts, &error);
	part_begin(&parts, 1000, strlen("from the future"));
	buffer_put(&parts, TEXT("from the future"));
	stack_tables_put_parts(&log.stacks.tables, &parts);
	ck_assert(dat_write(fd, "trace.dat",
			    &(struct dat_contents){ &layout, TEXT(""), TEXT(""), TEXT("7 a;b\n"),
						    TEXT(""), buffer_text(&parts), streams },
			    &error));
	close(fd);
	buffer_finish(&parts);
	sample_pages_destroy(log.pages);
	sample_log_finish(&log);
	layout_finish(&layout);
}

TEST(the_tables_give_back_what_was_written)
{
	write_trace();
	ck_assert_str_eq(
		columns_of(export_table("trace.dat", "samples"),
			   "ts_ns tid event weight stack lines module truncated"),
		"1000|7|cpu-clock|10|main|a.c:3|/opt/game|0\n"
		"2000|7|cpu-clock|60|main;walk,\n\";walk,\n\"|a.c:3;a.c:9;a.c:9|/opt/game|0\n"
		"3000|8|cpu-clock|30|main;game+0x100000030|a.c:3;|/opt/game|1\n"
		"8999999500|7|wait|500|main;walk,\n\"|a.c:3;a.c:9|/opt/game|0\n");
	ck_assert_str_eq(
		columns_of(export_table("trace.dat", "gaps"), "start_ns dur_ns lost reason"),
		"9000001000|3000||samples-throttled\n9000004000|1000|12|samples-lost\n");
}

TEST(folded_stacks_are_one_line_each)
{
	write_trace();
	ck_assert_str_eq(
		output_of("tracemark export trace.dat -o cpu.folded; cat cpu.folded"),
		"a,b;main 10\na,b;main;walk,\\n\";walk,\\n\" 60\n8;main;game+0x100000030 30\n");
	ck_assert_str_eq(output_of("tracemark export trace.dat --format folded --event wait"),
			 "a,b;main;walk,\\n\" 500\n");
	ck_assert_str_eq(output_of("tracemark export trace.dat --format folded --zone none"), "");
	assert_contains(run("tracemark export trace.dat --format folded --event cycles").err,
			"only of cpu-clock, wait");
	assert_contains(run("tracemark export trace.dat --format folded --event wiat").err,
			"did you mean 'wait'?");
	ck_assert_int_eq(run("tracemark export trace.dat --event wait").status, 2);
}

TEST_IF(speedscope_takes_the_folded_stacks, needs_speedscope)
{
	write_trace();
	output_of("tracemark export trace.dat -o cpu.folded");
	ck_assert_str_eq(speedscope_calls("cpu.folded"),
			 "cpu.folded|8;main;game+0x100000030|30\n"
			 "cpu.folded|8;main|30\n"
			 "cpu.folded|8|30\n"
			 "cpu.folded|a,b;main;walk,\\n\";walk,\\n\"|60\n"
			 "cpu.folded|a,b;main;walk,\\n\"|60\n"
			 "cpu.folded|a,b;main|70\n"
			 "cpu.folded|a,b|70\n");
}

TEST(recursion_counts_once_in_a_total)
{
	json_t *profile;

	write_trace();
	profile = json_at(parse_json(output_of("tracemark report trace.dat --json")), "profiles/0");
	ck_assert_int_eq(json_int_at(profile, "weight"), 100);
	ck_assert_int_eq(json_int_at(profile, "truncated_stacks"), 1);
	ck_assert_int_eq(json_int_at(profile, "functions/0/self"), 60);
	ck_assert_int_eq(json_int_at(profile, "functions/0/total"), 60);
	ck_assert_str_eq(json_string_at(profile, "functions_by_total/0/name"), "main");
	ck_assert_int_eq(json_int_at(profile, "functions_by_total/0/self"), 10);
	ck_assert_int_eq(json_int_at(profile, "functions_by_total/0/total"), 100);
	ck_assert_int_eq(json_int_at(profile, "threads/1/tid"), 8);
	ck_assert_int_eq(json_int_at(profile, "threads/1/functions/0/self"), 30);
	assert_contains(output_of("tracemark report trace.dat"),
			"Functions of thread a;b (7): 70 ns cpu-clock in 2 samples");
}

TEST(symbolize_keeps_parts_that_it_does_not_know)
{
	write_trace();
	output_of("tracemark symbolize trace.dat -o new.dat && grep -q 'from the future' new.dat");
	ck_assert_str_eq(output_of("tracemark export new.dat --table samples"),
			 output_of("tracemark export trace.dat --table samples"));
}

TEST(a_damaged_option_costs_the_stacks_only)
{
	size_t size, start;
	char *bytes;

	write_trace();
	bytes = read_file("trace.dat", &size);
	start = (size_t)((char *)memmem(bytes, size, "tracemark\0\1\0", 12) - bytes);
	/* Three bytes apart, it hits every word, and each place in a word. */
	for (size_t at = start; at < start + 250; at += 3) {
		bytes[at] = (char)~bytes[at];
		write_file("bad.dat", bytes, size);
		bytes[at] = (char)~bytes[at];
		ck_assert_uint_eq(export_table("bad.dat", "samples").rows, 4);
		ck_assert_int_le(run("tracemark symbolize bad.dat -o new.dat").status, 1);
	}
}
