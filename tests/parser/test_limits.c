/* Past each limit the answer is a quick refusal, in little memory. */
#include "format/limits.h"
#include "tests/support/scene.h"

static void assert_refused(const char *reason)
{
	/* Sanitizers and emulators reserve more address space than the cap allows. */
	const char *caps = IS_SANITIZED || getenv("EMULATOR") ? "ulimit -t 100"
							      : "ulimit -t 20; ulimit -v 700000";
	const struct result result = run("%s; tracemark export " TRACE " -o /dev/null", caps);

	assert_contains(result.err, reason);
	ck_assert_int_eq(result.status, 1);
}

static void write_lines(int count, const char *line)
{
	output_of("awk 'BEGIN { for (i = 1; i <= %d; i++) printf \"%s\\n\", i }' >" TRACE, count,
		  line);
}

TEST(cpus)
{
	datgen_save(datgen_create((struct datgen_shape){ .cpus = MAX_CPUS }), TRACE);
	output_of("tracemark info " TRACE);
	datgen_save(datgen_create((struct datgen_shape){ .cpus = MAX_CPUS + 1 }), TRACE);
	assert_refused("more than 8192 CPUs");
	write_lines(MAX_CPUS, "a-1 [%d] 1.0: print: x");
	assert_refused("the limit is 8192 CPUs");
}

TEST_LOOP(buffer_instances, 2)
{
	for (int count = 1024; count <= 1025; count++) {
		struct datgen *gen =
			datgen_create((struct datgen_shape){ .version = 6 + _i, .cpus = 1 });

		for (int i = 1; i < count; i++) {
			datgen_buffer(gen, format("b%d", i));
			datgen_marker(gen, (uint64_t)i, 1, "hello");
		}
		datgen_save(gen, TRACE);
		if (count == 1024)
			ck_assert_str_eq(
				output_of("tracemark export " TRACE " --table messages | wc -l"),
				"1024\n");
	}
	assert_refused("more than 1024 buffer instances");
}

TEST(unpacked_headers)
{
	size_t size;
	char *bytes, *frame;

	datgen_save(datgen_create((struct datgen_shape){ .version = 7, .compression = "zstd" }),
		    TRACE);
	bytes = read_file(TRACE, &size);
	frame = memmem(bytes, size, "\x28\xb5\x2f\xfd", 4);
	ck_assert_ptr_nonnull(frame);
	frame[-1] = 0x10; /* the top byte of the section's unpacked size */
	write_file(TRACE, bytes, size);
	assert_refused("its headers unpack to more than 256 MiB");
}

TEST(threads)
{
	write_lines(MAX_THREADS + 1, "a-%d [0] 1.0: e:");
	assert_refused("more than 2000000 threads");
}

/* With this many threads the reader looks ahead, which must change no row. */
TEST(a_crowd_of_threads_keeps_its_zones_and_switches)
{
	const int cpus = 100, threads = 6000, first = 1000;
	struct datgen *gen = datgen_create((struct datgen_shape){ .cpus = cpus });
	struct table zones;

	for (int i = 0; i < threads; i++)
		datgen_thread(gen, first + i, first, "worker");
	for (int step = 0; step < 2 * threads; step++) {
		const int i = step % threads;
		const uint64_t time = 1000000 + 1000 * (uint64_t)step;

		datgen_at(gen, time, i % cpus, first + i);
		if (step < threads)
			datgen_event(gen, "print", "job %d\t(begin_ctx=4000000001) [tm z]", i);
		else
			datgen_event(gen, "print", "(end_ctx=4000000001)");
		datgen_switch(gen, time + 1, i % cpus, first + i, 1, first + (i + cpus) % threads);
	}
	datgen_save(gen, TRACE);

	zones = export_table(TRACE, "zones");
	ck_assert_int_eq(column_sum(zones, "complete"), threads);
	ck_assert_int_eq(column_sum(zones, "dur_ns"), INT64_C(1000) * threads * threads);
	ck_assert_uint_eq(count_of(output_of("tracemark export " TRACE), "\"Running\""),
			  2 * threads + cpus);
	ck_assert_uint_eq(count_of(output_of("tracemark report " TRACE), "6.00 ms  job "), threads);
	ck_assert_str_eq(json_string_at(parse_json(output_of("tracemark report --json " TRACE)),
					"zones/5999/name"),
			 "job 999");
}

TEST(open_zones)
{
	write_lines(MAX_OPEN_ZONES + 1, "a-1 [0] %d: 0: B|1|z");
	assert_refused("more than 1000000 zones are open at once");
}

TEST(deep_zones_within_the_limit_keep_their_depth)
{
	write_lines(50000, "a-1 [0] %d: 0: B|1|z");
	ck_assert_str_eq(
		output_of("tracemark export " TRACE " --table zones | sed -n 2p | cut -d, -f8"),
		"49999\n");
}

TEST_LOOP(long_markers, 3)
{
	static const int lengths[] = { MAX_MARKER_BYTES, MAX_MARKER_BYTES + 1,
				       20 * MAX_MARKER_BYTES };
	const char *line = format("a-1 [0] 1.0: 0: B|1|%0*d\n", lengths[_i] - 4, 0);

	write_file(TRACE, line, strlen(line));
	if (_i)
		assert_refused("a marker is longer than 65536 bytes");
	else
		ck_assert_uint_eq(strlen(cell(export_table(TRACE, "zones"), 0, "name")),
				  MAX_MARKER_BYTES - 4);
}

TEST(unpacked_size)
{
	write_markers("1 1 hello\n");
	output_of("zstd -q <" TRACE " >packed && head -c 64M /dev/zero | zstd -q >zeros && "
		  "for i in $(seq 1000); do echo zeros; done | xargs cat packed >" TRACE ".zst");
	output_of("head -c 200000 " TRACE ".zst >" TRACE);
	assert_refused("it unpacks to more than");
	output_of("mv zeros " TRACE);
	assert_refused("not a trace");
}

TEST(wrappings)
{
	write_markers("1 1 hello\n");
	for (int i = 0; i <= MAX_WRAPPINGS; i++) {
		output_of("tracemark info " TRACE);
		output_of("gzip <" TRACE " >packed && mv packed " TRACE);
	}
	assert_refused("packed more than 6 times");
}
