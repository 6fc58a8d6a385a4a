/* The .dat container: every shape, losses, and damage. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "parser/trace.h"
#include "tests/support/scene.h"

#define RANDOM_EVENTS 3000

static const struct datgen_shape shapes[] = {
	{ .cpus = 3 },
	{ .cpus = 3, .big_endian = true },
	{ .cpus = 3, .long_size = 4 },
	{ .cpus = 3, .long_size = 4, .big_endian = true },
	{ .cpus = 3, .page_size = 65536, .absolute_times = true },
	{ .cpus = 3, .version = 7 },
	{ .cpus = 3, .version = 7, .compression = "zstd", .page_size = 8192 },
	{ .cpus = 3, .version = 7, .compression = "zstd", .big_endian = true },
	{ .cpus = 3, .version = 7, .compression = "zstd", .sizes_hold_count = true },
	{ .cpus = 3, .version = 7, .compression = "zlib", .long_size = 4, .page_size = 512 },
};

/* Returns what the events table must hold, as "ts_ns cpu tid fields". */
static const char *write_random_events(struct datgen_shape shape, uint64_t seed, int count)
{
	struct datgen *gen = datgen_create(shape);
	uint64_t time = 1000000;
	char *expected;
	size_t size;
	FILE *rows = open_memstream(&expected, &size);

	datgen_define(gen, "test", "mixed", "u8 small,s32 negative,u64 big,str text");
	for (int i = 0; i < count; i++) {
		const uint32_t cpu = (uint32_t)random_below(&seed, shape.cpus);
		const int tid = 100 + (int)random_below(&seed, 5),
			  width = (int)random_below(&seed, 300);

		time += 2 + (random_below(&seed, 50) ? random_below(&seed, 9000)
						     : random_below(&seed, 1ull << 36));
		datgen_buffer(gen, random_below(&seed, 4) ? "" : "second");
		datgen_at(gen, time - 1, cpu, tid);
		if (random_below(&seed, 20) == 0)
			datgen_discarded(gen);
		datgen_at(gen, time, cpu, tid);
		datgen_event(gen, "mixed", "%d|%d|%" PRIu64 "|%0*d", i % 256, -i, time << 12, width,
			     i);
		fprintf(rows, "%" PRIu64 "|%u|%d|small=%d negative=%d big=%" PRIu64 " text=%0*d\n",
			time, cpu, tid, i % 256, -i, time << 12, width, i);
	}
	datgen_save(gen, TRACE);
	fclose(rows);
	return keep(expected);
}

TEST_LOOP(every_shape_gives_back_what_was_written, sizeof(shapes) / sizeof(shapes[0]))
{
	const char *expected = write_random_events(shapes[_i], (uint64_t)_i, RANDOM_EVENTS);
	json_t *info = parse_json(output_of("tracemark info " TRACE " --json"));

	ck_assert(strcmp(columns_of(export_table(TRACE, "events"), "ts_ns cpu tid fields"),
			 expected) == 0);
	ck_assert_int_eq(json_int_at(info, "events_by_name/test:mixed"), RANDOM_EVENTS);
	ck_assert_int_eq(json_int_at(info, "events"), RANDOM_EVENTS);
	ck_assert_int_eq(json_int_at(info, "start_ns"), strtoll(expected, NULL, 10));
	ck_assert_int_eq(json_int_at(info, "cpus"), 3);
	ck_assert_str_eq(json_string_at(info, "clock"), "mono");
	ck_assert_int_eq(json_array_size(json_at(info, "warnings")), 0);
}

/* Else the generator and the parser could share a misreading. Debian's trace-cmd lacks zlib. */
TEST_LOOP_IF(trace_cmd_reads_the_generated_shapes_alike, sizeof(shapes) / sizeof(shapes[0]) - 1,
	     needs_trace_cmd)
{
	write_random_events(shapes[_i], (uint64_t)_i, 500);
	output_of("trace-cmd report -t -i " TRACE " >report.txt");
	ck_assert(strcmp(rows_of("report.txt", "events", "ts_ns cpu tid fields"),
			 rows_of(TRACE, "events", "ts_ns cpu tid fields")) == 0);
}

TEST(one_cpu_is_enough_to_read_with)
{
	const char *expected = write_random_events(shapes[0], 7, RANDOM_EVENTS);
	const char *csv = output_of("taskset -c 0 tracemark export " TRACE " --table events");

	ck_assert(strcmp(columns_of(parse_csv(csv), "ts_ns cpu tid fields"), expected) == 0);
}

TEST(a_loss_is_a_gap_and_touches_only_what_it_overlaps)
{
	struct datgen *gen = plain_trace();

	datgen_marker(gen, 10, 1, "B|1|before");
	datgen_marker(gen, 20, 1, "E");
	datgen_switch(gen, 25, 1, 0, 0, 7);
	datgen_marker(gen, 30, 1, "B|1|across");
	datgen_lose(gen, 1, 42);
	datgen_switch(gen, 50, 1, 7, 1, 8);
	datgen_marker(gen, 60, 1, "E");
	datgen_marker(gen, 70, 1, "B|1|after");
	datgen_marker(gen, 80, 1, "E");
	datgen_switch(gen, 90, 1, 8, 1, 0);
	datgen_save(gen, TRACE);

	assert_rows("gaps", "start_ns dur_ns cpu lost reason", "25|25|1|42|overrun\n");
	assert_rows("zones", "name complete", "before|1\nacross|0\nafter|1\n");
	assert_rows("sched", "tid start_ns dur_ns complete", "7|25|0|0\n7|50|0|0\n8|50|40|1\n");
	assert_contains(run("tracemark info " TRACE).err, "42 events were lost");
	assert_same_as_text("zones", "name complete");
	assert_same_as_text("gaps", "start_ns dur_ns cpu lost");
}

TEST(the_kernel_s_statistics_count_what_pages_could_not)
{
	const char statistics[] =
		"CPU: 1\nentries: 0\noverrun: 100\ncommit overrun: 0\ndropped events: 5\n";
	struct datgen *gen = plain_trace();

	datgen_option(gen, 2, statistics, sizeof(statistics));
	datgen_switch(gen, 10, 1, 0, 0, 7);
	datgen_lose(gen, 1, 0);
	datgen_switch(gen, 50, 1, 7, 1, 0);
	datgen_save(gen, TRACE);
	assert_rows("gaps", "start_ns lost reason", "|100|overrun\n|5|dropped\n10||overrun\n");
	ck_assert_int_eq(
		json_int_at(parse_json(output_of("tracemark info --json " TRACE)), "lost_events"),
		105);
}

TEST(an_event_in_two_instances_counts_once)
{
	struct datgen *gen = plain_trace();

	for (int copy = 0; copy < 2; copy++) {
		datgen_buffer(gen, copy ? "copy" : "");
		datgen_switch(gen, 10 + copy, 0, 0, 0, 7);
		datgen_marker(gen, 15 + copy, 7, "from buffer %d", copy);
		datgen_switch(gen, 20 + copy, 0, 7, 1, 0);
	}
	datgen_save(gen, TRACE);
	assert_rows("sched", "start_ns dur_ns complete", "10|10|1\n");
	assert_rows("messages", "text", "from buffer 0\nfrom buffer 1\n");
}

TEST(option_8_may_hold_process_ids_and_unknown_options_are_skipped)
{
	struct datgen *gen = plain_trace();

	datgen_option(gen, 0x4abc, "whatever", 8);
	datgen_option(gen, 8, "5 4\n4 4\n", 8);
	datgen_thread(gen, 4, 0, "leader");
	datgen_marker(gen, 10, 5, "hello");
	datgen_save(gen, TRACE);
	assert_rows("messages", "pid tid thread process", "4|5||leader\n");
}

static struct datgen *native_trace(void)
{
	return datgen_create((struct datgen_shape){
		.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, .cpus = 3 });
}

TEST(cycles_become_nanoseconds)
{
	const uint32_t conversion[4] = { 3, 2 };
	struct datgen *gen = native_trace();

	datgen_option(gen, 14, conversion, sizeof(conversion));
	datgen_marker(gen, 400000000000, 5, "hello");
	datgen_save(gen, TRACE);
	assert_rows("messages", "ts_ns", "300000000000\n");
}

TEST_LOOP(offsets_move_every_time, 4)
{
	static const struct {
		const char *date, *offset;
		int64_t shift;
	} cases[] = {
		{ "0", "7000", 7000 },
		{ "0", "-500000000", -500000000 },
		{ "0x60a24181e4000", "0", INT64_C(1700000000000000000) },
		{ "-0x10", "0x20", -15968 },
	};
	const int64_t shift = cases[_i].shift;
	struct datgen *gen = plain_trace();

	datgen_option(gen, 1, cases[_i].date, strlen(cases[_i].date) + 1);
	datgen_option(gen, 7, cases[_i].offset, strlen(cases[_i].offset) + 1);
	datgen_define(gen, "drm", "drm_vblank_event", "s32 crtc,u32 seq,s64 time,u8 high_prec");
	play(gen, "1000000000 0 5 print B|5|a\n1000000300 0 5 print E\n"
		  "2000000500 1 0 drm_vblank_event 0|1|2000000000|1\n");
	assert_rows("zones", "start_ns dur_ns", format("%" PRId64 "|300\n", 1000000000 + shift));
	assert_rows("vblanks", "ts_ns hardware_time",
		    format("%" PRId64 "|1\n", 2000000000 + shift));
	assert_same_as_text("events", "ts_ns cpu");
}

/* CPU 0 has four corrections, out of order; CPU 1 has one, and CPU 2 none. */
static void add_time_shift(struct datgen *gen, uint32_t flags, size_t bytes_cut)
{
	const struct __attribute__((packed)) {
		uint64_t host_trace;
		uint32_t flags, cpus, first_count;
		int64_t first[3][4];
		uint32_t second_count;
		int64_t second[3], scale_shifts[5];
	} option = {
		1,
		flags,
		2,
		4,
		{ { 3000, 1000, 2000, 4000 }, { 50400, 50000, 50100, 50400 }, { 1, 4, 1, 1 } },
		1,
		{ 1000, 70000, 1 },
		{ 0, 2, 0, 0, 0 },
	};

	datgen_option(gen, 12, &option, sizeof(option) - bytes_cut);
}

#define GUEST_EVENTS                                                                                \
	"100 2 5 print a\n1500 0 5 print b\n2000 0 5 print c\n2500 0 5 print d\n9000 0 5 print e\n" \
	"9000 1 5 print f\n"

TEST_LOOP(a_guest_s_times_become_its_host_s, 2)
{
	struct datgen *gen = native_trace();

	add_time_shift(gen, (uint32_t)_i, 0);
	datgen_option(gen, 7, "1", 2);
	play(gen, GUEST_EVENTS);
	assert_rows("messages", "ts_ns",
		    _i ? "101\n51551\n52101\n52751\n59401\n79001\n"
		       : "101\n51501\n52101\n52601\n59401\n79001\n");
	assert_same_as_text("messages", "ts_ns text");
}

TEST_LOOP(a_damaged_time_option_is_reported_and_not_applied, 3)
{
	struct datgen *gen = native_trace();

	if (_i == 0)
		add_time_shift(gen, 0, 45);
	else
		datgen_option(gen, 1, _i == 1 ? "yesterday, at noon" : "0x7fffffffffffffff", 19);
	play(gen, GUEST_EVENTS);
	assert_rows("messages", "ts_ns", "100\n1500\n2000\n2500\n9000\n9000\n");
	assert_contains(run("tracemark info " TRACE).err, "converts its times is damaged");
}

/* With pages this small, some CPU's data ends right where the next one's begins. */
TEST_LOOP(compressed_data_may_end_anywhere_in_a_page, 2)
{
	for (int events = 1; events < 200; events++) {
		struct error error = { 0 };
		struct datgen *gen = datgen_create((struct datgen_shape){ .version = 7,
									  .compression = "zlib",
									  .page_size = 96,
									  .sizes_hold_count = _i });
		struct trace *trace;

		for (int i = 0; i < events; i++) {
			datgen_at(gen, 100 + (uint64_t)i, (uint32_t)i % 2, 1);
			datgen_event(gen, "print", "%d", i * i * 7919);
		}
		datgen_save(gen, TRACE);
		trace = trace_open(TRACE, (struct trace_options){ 0 }, &error);
		ck_assert_msg(trace, "%s", error.message);
		ck_assert_uint_eq(trace_facts(trace)->events, (uint64_t)events);
		ck_assert_uint_eq(trace_facts(trace)->warnings.count, 0);
		trace_close(trace);
	}
}

TEST(a_cut_file_gives_what_is_left)
{
	const char *expected = write_random_events((struct datgen_shape){ .cpus = 1 }, 1, 400);
	struct result result;
	struct table events;
	size_t size;

	read_file(TRACE, &size);
	ck_assert_int_eq(truncate(TRACE, (off_t)size - 6000), 0);
	result = run("tracemark export " TRACE " --table events");
	events = parse_csv(result.out);
	ck_assert_int_eq(result.status, 0);
	assert_contains(result.err, "cut short");
	ck_assert(events.rows > 360 && events.rows < 400);
	for (size_t i = 0; i < events.rows; i++)
		assert_contains(expected, format("|%s\n", cell(events, i, "fields")));
	assert_rows("gaps", "reason", "cut\n");
}

TEST(a_damaged_page_costs_that_page_alone)
{
	struct datgen *gen = plain_trace();
	size_t size, rows;
	char *bytes;

	for (int i = 0; i < 1000; i++)
		datgen_marker(gen, 100 + (uint64_t)i, 1, "message %03d", i);
	datgen_save(gen, TRACE);
	bytes = read_file(TRACE, &size);
	memset(bytes + size - 3 * 4096 + 8, 0x7f, 4);
	write_file(TRACE, bytes, size);

	rows = export_table(TRACE, "messages").rows;
	ck_assert(rows >= 1000 - 4096 / 36 && rows < 1000);
	assert_rows("gaps", "reason", "damaged\n");
}

TEST(what_is_no_trace_is_refused_by_name)
{
	static const char *const cases[][2] = {
		{ "echo hello >file", "not a trace" },
		{ ": >file", "empty" },
		{ "mkdir file", "folder" },
		{ "true", "No such file" },
		{ "printf '\\027\\010Dtracing9\\0\\0\\010\\0\\020\\0\\0' >file", "version '9'" },
		{ "printf '\\027\\010Dtracing6\\0\\0\\010\\0\\020\\0\\0header_pa' >file",
		  "cut short" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		const struct result result =
			run("rm -rf file; %s; tracemark info file", cases[i][0]);

		ck_assert_int_eq(result.status, 1);
		ck_assert_str_eq(result.out, "");
		assert_contains(result.err, "tracemark: file: ");
		assert_contains(result.err, cases[i][1]);
	}
}

static void check_zone(struct sink *sink, const struct zone *zone)
{
	(void)sink;
	if (zone->end < zone->start || zone->self < 0 || zone->self > zone->end - zone->start)
		ck_abort_msg("a zone has impossible times");
}

static void check_stretch(struct sink *sink, const struct stretch *stretch)
{
	(void)sink;
	if (stretch->end < stretch->start)
		ck_abort_msg("a stretch ends before it begins");
}

static void describe_record(struct sink *sink, const struct record *record)
{
	struct error error = { 0 };
	struct buffer fields;

	(void)sink;
	buffer_init(&fields, &error);
	record->describe(record->source, &fields);
	buffer_finish(&fields);
}

TEST_LOOP(random_damage_gives_rows_or_an_error, sizeof(shapes) / sizeof(shapes[0]))
{
	struct sink sink = { .zone = check_zone,
			     .stretch = check_stretch,
			     .record = describe_record,
			     .needs_nesting = true };
	struct datgen_shape shape = shapes[_i];
	uint64_t seed = (uint64_t)_i;
	struct datgen *gen;
	const char *whole;
	size_t size;

	shape.page_size = 512;
	gen = datgen_create(shape);
	for (int i = 0; i < 60; i++) {
		datgen_marker(gen, 100 * (uint64_t)i, 1,
			      i % 3   ? "E"
			      : i % 2 ? "B|1|zone"
				      : "late (lduration=-150)");
		datgen_switch(gen, 100 * (uint64_t)i + 50, 1, 1 + i % 2, i % 3, 2 - i % 2);
	}
	datgen_save(gen, TRACE);
	whole = read_file(TRACE, &size);

	for (int round = 0; round < 300; round++) {
		char *bytes = memcpy(keep(malloc(size)), whole, size);
		struct error error = { 0 };
		struct trace *trace;

		for (uint64_t n = 1 + random_below(&seed, 12); n; n--)
			bytes[random_below(&seed, size)] = (char)random_below(&seed, 256);
		write_file(TRACE, bytes, round % 5 ? size : random_below(&seed, size));
		trace = trace_open(TRACE, (struct trace_options){ 0 }, &error);
		ck_assert_msg(trace ? trace_read(trace, &sink, &KEEP_EVERYTHING)
				    : strstr(error.message, TRACE ": ") != NULL,
			      "round %d: %s", round, error.message);
		trace_close(trace);
	}
}
