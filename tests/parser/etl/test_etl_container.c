/* Buffers, headers, clocks, losses and damage. */
#include "parser/etl/xpress.h"
#include "tests/parser/etl/etl.h"

#define BUFFER_SIZE 4096

static void write_numbered(struct etlgen *gen, int count, uint32_t cpus)
{
	uint64_t seed = 1;

	for (int i = 1; i <= count; i++) {
		etlgen_at(gen, (uint64_t)i, (uint32_t)random_below(&seed, cpus), 100, 101);
		etlgen_marker(gen, format("%d %0*d", i, (int)random_below(&seed, 400), 0));
	}
}

static const struct etlgen_shape shapes[] = {
	{ .cpus = 5, .buffer_size = BUFFER_SIZE },
	{ .cpus = 5, .buffer_size = BUFFER_SIZE, .pointer_size = 4, .build = 7601 },
	{ .cpus = 5, .algorithm = 3 },
	{ .cpus = 300, .buffer_size = BUFFER_SIZE, .algorithm = 3 },
	{ .cpus = 2, .buffer_size = 1024 * 1024 },
	{ .cpus = 2, .buffer_size = 1024 * 1024, .algorithm = 3 },
};

TEST_LOOP(every_shape_of_file_gives_its_records_in_order, ARRAY_SIZE(shapes))
{
	struct etlgen *gen = etlgen_create("no-ending", shapes[_i]);
	struct table table;

	write_numbered(gen, 8000, shapes[_i].cpus);
	etlgen_finish(gen);
	table = export_table("- <no-ending", "messages");
	ck_assert_uint_eq(table.rows, 8000);
	for (size_t i = 0; i < table.rows; i++)
		if (number(table, i, "ts_ns") != (int64_t)i + 1 ||
		    strtoul(cell(table, i, "text"), NULL, 10) != i + 1)
			ck_abort_msg("row %zu is out of place", i);
	ck_assert_str_eq(json_string_at(info_of("no-ending"), "format"), "etl");
	ck_assert_int_eq(json_int_at(info_of("no-ending"), "cpus"), shapes[_i].cpus);
	ck_assert_str_eq(run("tracemark info no-ending").err, "");
}

/* Every CPU has a large buffer open at once, then a second. Records outgrow the windows. */
TEST_LOOP(many_cpus_with_large_buffers_stay_in_order_and_in_little_memory, 2)
{
	const uint32_t cpus = 160, rounds = _i ? 20 : 3;
	struct etlgen *gen = create_etl(.cpus = cpus, .buffer_size = _i ? 1024 * 1024 : 131072,
					.algorithm = _i ? 3 : 0);
	static const uint8_t padding[60001];
	struct table table;

	for (uint32_t i = 0; i < cpus * rounds; i++) {
		etlgen_at(gen, i + 1, i % cpus, 100, 101);
		etlgen_write(gen,
			     (struct etlgen_record){ .header = HEADER_EVENT,
						     .guid = SOME_GUID,
						     .payload = { padding, sizeof(padding) } });
		etlgen_marker(gen, format("%u", i));
	}
	etlgen_finish(gen);
	ck_assert_int_lt(peak_mib("tracemark export a.etl --table messages -o m.csv"), 128);
	table = parse_csv(read_file("m.csv", NULL));
	ck_assert_uint_eq(table.rows, (size_t)cpus * rounds);
	for (size_t i = 0; i < table.rows; i++)
		if (number(table, i, "text") != (int64_t)i)
			ck_abort_msg("row %zu is out of place", i);
}

TEST(a_small_compressed_buffer_may_begin_with_a_long_record)
{
	struct etlgen *gen = create_etl(.algorithm = 3);

	etlgen_at(gen, 10, 1, 100, 101);
	etlgen_marker(gen, format("%02000d", 0));
	etlgen_finish(gen);
	assert_rows("messages", "ts_ns", "10\n");
	assert_rows("gaps", "reason", "");
}

TEST_LOOP(every_header_is_read_at_both_pointer_sizes, 2)
{
	static const enum etlgen_header headers[] = { HEADER_SYSTEM,   HEADER_COMPACT,
						      HEADER_PERFINFO, HEADER_CLASSIC,
						      HEADER_INSTANCE, HEADER_EVENT };
	struct etlgen *gen = create_etl(.pointer_size = _i ? 4 : 8);

	etlgen_pointer_size(gen, _i ? 8 : 4);
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++) {
		etlgen_at(gen, 10 + i, 1, 100, 101);
		etlgen_write(gen,
			     (struct etlgen_record){ .header = headers[i],
						     .guid = SOME_GUID,
						     .id = 0x77,
						     .opcode = 9,
						     .counters = (uint8_t)(i % 3),
						     .payload = etlgen_pack(gen, "p=%zu", i) });
	}
	/* WPP: message 7 with a sequence number, a GUID, a time and a thread. */
	etlgen_raw(
		gen,
		etlgen_pack(
			gen,
			"2=45|2=0x9000|2=7|2=0x2b|4=1|x=67452301ab89efcd0123456789abcdef|8=%" PRIu64
			"|4=102|4=100|1=255",
			ETLGEN_ORIGIN + 20));
	etlgen_finish(gen);

	const char *const pad = _i ? "00000000" : "";

	assert_rows("events", "ts_ns cpu pid tid event fields",
		    format("0|0|0|0|EventTrace:Header|buffer_size=65536 build=19041 cpus=2\n"
			   "10|1|100|101|kernel_77:9|bytes=00000000%1$s\n"
			   "11|1|100|101|kernel_77:9|bytes=01000000%1$s\n"
			   "12|1|||kernel_77:9|bytes=02000000%1$s\n"
			   "13|1|100|101|%2$s:9|bytes=03000000%1$s\n"
			   "14|1|100|101|%2$s:9|bytes=04000000%1$s\n"
			   "15|1|100|101|%2$s:119|bytes=05000000%1$s\n"
			   "20|1|100|102|%2$s:7|bytes=ff\n",
			   pad, SOME_GUID));
	ck_assert_int_eq(json_int_at(info_of("a.etl"), "events"), 8);
}

static const struct {
	uint32_t clock;
	uint64_t rate, ticks;
	const char *ns;
} clocks[] = {
	{ 1, 3119142, UINT64_C(3119142) * 86400 + 1, "86400000000320\n" },
	{ 2, 0, 123456789012, "12345678901200\n" },
	{ 3, 2900000000, UINT64_C(2900000000) * 3600 + 2899999999, "3600999999999\n" },
	{ 1, 3, (uint64_t)-1, "-333333334\n" },
};

TEST_LOOP(each_clock_is_converted_exactly_and_rounded_down, ARRAY_SIZE(clocks))
{
	struct etlgen *gen = create_etl(.clock = clocks[_i].clock, .rate = clocks[_i].rate);

	etlgen_at(gen, clocks[_i].ticks, 0, 100, 101);
	etlgen_marker(gen, "now");
	etlgen_finish(gen);
	assert_rows("messages", "ts_ns", clocks[_i].ns);
}

TEST(equal_times_keep_the_order_of_the_file)
{
	struct etlgen *gen = create_etl(.cpus = 3);

	for (uint32_t i = 0; i < 3; i++) {
		etlgen_at(gen, 5, (i + 1) % 3, 100, 101);
		etlgen_marker(gen, format("%u", i));
		etlgen_flush(gen, (i + 1) % 3, 0);
	}
	etlgen_finish(gen);
	assert_rows("messages", "text", "0\n1\n2\n");
}

TEST(a_circular_file_is_unwound_and_its_beginning_is_a_gap)
{
	struct etlgen *gen = create_etl(.buffer_size = BUFFER_SIZE, .ring = 7);
	struct table table;

	write_numbered(gen, 1000, 1);
	etlgen_finish(gen);
	table = export_table("a.etl", "messages");
	ck_assert(table.rows > 50 && table.rows < 200);
	for (size_t i = 0; i < table.rows; i++)
		ck_assert_int_eq(number(table, i, "ts_ns"), 1001 - table.rows + i);
	assert_rows("gaps", "start_ns dur_ns cpu reason",
		    format("0|%zu|0|overrun\n", 1001 - table.rows));
}

/* Thread 101 runs on CPU 1 from 20 to 30, which a ring of two buffers forgets. */
TEST_LOOP(states_are_incomplete_until_every_cpu_of_a_wrapped_file_begins, 2)
{
	struct etlgen *gen = create_etl(.buffer_size = BUFFER_SIZE, .ring = _i ? 2 : 4);

	etlgen_at(gen, 10, 0, 0, 0);
	etlgen_switch(gen, 101, 1, 0, 0);
	etlgen_at(gen, 20, 1, 0, 0);
	etlgen_switch(gen, 0, 2, 0, 101);
	etlgen_at(gen, 30, 1, 0, 0);
	etlgen_switch(gen, 101, 1, 0, 0);
	etlgen_flush(gen, 1, 0);
	etlgen_at(gen, 40, 0, 0, 0);
	etlgen_switch(gen, 0, 2, 0, 101);
	etlgen_at(gen, 50, 1, 0, 0);
	etlgen_switch(gen, 0, 2, 0, 102);
	etlgen_finish(gen);
	ck_assert_str_eq(
		columns_of(rows_where(export_table("a.etl --sort", "states"), "state", "runnable"),
			   "start_ns dur_ns complete"),
		_i ? "10|30|0\n" : "10|10|1\n30|10|1\n");
}

TEST(losses_are_counted_and_placed)
{
	struct etlgen *gen = create_etl(.events_lost = 17, .buffers_lost = 2);

	etlgen_at(gen, 10, 1, 100, 101);
	etlgen_marker(gen, "across\t(begin_ctx=4000000001) [tm z]");
	etlgen_flush(gen, 1, 0x02);
	etlgen_at(gen, 50, 1, 100, 101);
	etlgen_marker(gen, "(end_ctx=4000000001)");
	etlgen_marker(gen, "after\t(begin_ctx=4000000001) [tm z]");
	etlgen_marker(gen, "(end_ctx=4000000001)");
	etlgen_finish(gen);
	ck_assert_str_eq(
		columns_of(export_table("a.etl", "gaps"), "start_ns dur_ns cpu lost reason"),
		"10|40|1||overrun\n|||17|overrun\n");
	assert_rows("zones", "name complete", "across|0\nafter|1\n");
	ck_assert_int_eq(json_int_at(info_of("a.etl"), "lost_events"), 17);
	assert_contains(run("tracemark info a.etl").err, "2 whole buffers were lost");
}

/* Three buffers of two markers each. Returns the file, and the middle buffer's offset. */
static uint8_t *three_buffers(uint32_t algorithm, size_t *middle, size_t *size)
{
	struct etlgen *gen = create_etl(.buffer_size = BUFFER_SIZE, .algorithm = algorithm);

	for (uint64_t i = 1; i <= 6; i++) {
		etlgen_at(gen, 10 * i, 1, 100, 101);
		etlgen_marker(gen, format("%" PRIu64, i));
		if (i == 2 || i == 4)
			*middle = (size_t)etlgen_flush(gen, 1, 0);
	}
	etlgen_finish(gen);
	return (uint8_t *)read_file("a.etl", size);
}

static const struct {
	uint32_t algorithm;
	uint32_t offset; /* in the middle buffer */
	uint32_t value;
	const char *left, *gap;
} faults[] = {
	{ 0, 0, 0, "1\n2\n5\n6\n", "||damaged\n" },
	{ 0, 0, 2 * BUFFER_SIZE, "1\n2\n5\n6\n", "||damaged\n" },
	{ 0, 48, UINT32_MAX, "1\n2\n5\n6\n", "||damaged\n" },
	{ 0, 72, 0x12345678, "1\n2\n5\n6\n", "20|30|damaged\n" },
	{ 0, 72 + 20, 0x7fffffff, "1\n2\n5\n6\n", "20|30|damaged\n" },
	{ 0, 72 + 144, 0xc013ffff, "1\n2\n3\n5\n6\n", "30|20|damaged\n" },
	{ 3, 0, 7, "1\n2\n5\n6\n", "||damaged\n" },
	{ 3, 72, UINT32_MAX, "1\n2\n5\n6\n", "20|30|damaged\n" },
	{ 3, 48, 2000, "1\n2\n5\n6\n", "30|20|damaged\n" },
};

TEST_LOOP(a_bad_buffer_costs_that_buffer_alone, ARRAY_SIZE(faults))
{
	size_t middle = 0, size;
	uint8_t *bytes = three_buffers(faults[_i].algorithm, &middle, &size);
	const uint32_t value = htole32(faults[_i].value);

	memcpy(bytes + middle + faults[_i].offset, &value, sizeof(value));
	write_file("a.etl", bytes, size);
	assert_rows("messages", "text", faults[_i].left);
	assert_rows("gaps", "start_ns dur_ns reason", faults[_i].gap);
	assert_contains(run("tracemark info a.etl").err, "damaged");
}

TEST(a_compressed_buffer_with_too_great_a_size_spares_the_next)
{
	size_t middle = 0, size;
	uint8_t *bytes = three_buffers(3, &middle, &size);

	bytes[middle + 1] += 4;
	write_file("a.etl", bytes, size);
	assert_rows("messages", "text", "1\n2\n3\n4\n5\n6\n");
}

TEST_LOOP(a_cut_file_gives_what_is_there, 2)
{
	size_t middle = 0, size;
	const uint8_t *bytes = three_buffers(_i ? 3 : 0, &middle, &size);

	write_file("a.etl", bytes, middle + (_i ? bytes[middle] - 3u : 72 + 150));
	assert_rows("messages", "text", "1\n2\n3\n");
	assert_rows("gaps", "reason", "cut\n");
	assert_contains(run("tracemark info a.etl").err, "cut short");

	write_file("a.etl", bytes, 100);
	ck_assert_int_eq(run("tracemark info a.etl").status, 1);
}

TEST(room_reserved_at_the_end_is_no_damage)
{
	size_t middle, size;

	three_buffers(0, &middle, &size);
	output_of("truncate -s +1M a.etl");
	assert_rows("messages", "text", "1\n2\n3\n4\n5\n6\n");
	assert_rows("gaps", "reason", "");
}

TEST(other_compression_is_refused_by_name)
{
	size_t middle, size;
	struct result result;

	three_buffers(4, &middle, &size);
	result = run("tracemark info a.etl");
	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, "Xpress Huffman");
}

TEST(xpress_reads_every_form_of_length)
{
	static const size_t lengths[] = { 3, 9, 10, 24, 25, 279, 280, 65538, 65539, 100000 };
	static uint8_t plain[1 << 18], packed[1 << 18], back[1 << 18];
	size_t size = 0, packed_size;

	for (size_t i = 0; i < ARRAY_SIZE(lengths); size += lengths[i++] + 1)
		memset(plain + size, 'a' + (int)i, lengths[i] + 1);
	packed_size = etlgen_compress(plain, size, packed);
	ck_assert_uint_lt(packed_size, 100);
	ck_assert_uint_eq(xpress_expand(cursor_over(packed, packed_size, false), back, size), size);
	ck_assert_mem_eq(back, plain, size);
	ck_assert_uint_lt(xpress_expand(cursor_over(packed, packed_size - 1, false), back, size),
			  size);
}

/* CPU 0 begins at 1 s, or at once in a session that has not wrapped; CPU 1 begins at 2 s. */
TEST_LOOP(a_file_from_memory_is_judged_from_when_all_cpus_begin, 4)
{
	static const struct {
		uint32_t mode;
		uint64_t first_ms;
		const char *gaps;
	} cases[] = {
		{ 0x400, 1000, "1000000000|0|late-start\n2000000000|1|late-start\n" },
		{ 0x10000, 1000, "1000000000|0|late-start\n2000000000|1|late-start\n" },
		{ 0x10000, 10, "" },
		{ 0, 1000, "" },
	};
	struct etlgen *gen = create_etl(.cpus = 3, .mode = cases[_i].mode);

	for (uint64_t ms = cases[_i].first_ms; ms < 3000; ms += 10) {
		for (uint32_t cpu = 0; cpu < 3; cpu++) {
			etlgen_at(gen, ms * 1000000, cpu, 100, 101);
			if (cpu == 0 || (cpu == 1 ? ms >= 2000 : ms < 100))
				etlgen_marker(gen, "tick");
		}
	}
	etlgen_finish(gen);
	assert_rows("gaps", "dur_ns cpu reason", cases[_i].gaps);
}
