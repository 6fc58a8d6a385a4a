/* Files that Windows wrote, where they are at hand; the figures are another reader's. */
#include <unistd.h>

#include "tests/parser/etl/etl.h"

#define TRACES SOURCE_DIR "/../shared/traces/"

static const char *needs_traces(void)
{
	return access(TRACES, R_OK) == 0 ? NULL : "the real traces are not here";
}

static void unpack(const char *name)
{
	output_of("xz -dc " TRACES "%s.etl.xz >a.etl", name);
}

TEST_IF(a_real_gpu_trace_has_its_jobs_displays_and_zones, needs_traces)
{
	struct table jobs;
	const char *report;

	unpack("wintracecmd");
	jobs = rows_where(export_table("a.etl", "gpu"), "queue", "node 0");
	ck_assert_uint_eq(jobs.rows, 2007);
	ck_assert_int_eq(column_sum(jobs, "dur_ns"), 433618619);
	ck_assert_int_eq(column_sum(rows_where(jobs, "pid", "14808"), "dur_ns"), 323594762);
	ck_assert_uint_eq(
		rows_where(export_table("a.etl", "vblanks"), "display", "gpu0 display 0").rows,
		309);
	report = output_of("tracemark report a.etl");
	assert_contains(report, "[Compositor] Before wait query");
	assert_contains(report, "node 9");
	assert_contains(report, "gpu0 display 1");
}

TEST_IF(real_compressed_samples_have_all_their_frames, needs_traces)
{
	struct table samples;
	size_t frames = 0;

	unpack("win8_samples_stacks_compressed_x64app");
	samples = export_table("a.etl", "samples");
	for (size_t i = 0; i < samples.rows; i++)
		for (const char *at = cell(samples, i, "stack"); at; at = strchr(at + 1, ';'))
			frames++;
	ck_assert_uint_eq(samples.rows, 6215);
	ck_assert_uint_eq(frames, 125389 + 1); /* one sample has no stack */
	ck_assert_str_eq(cell(rows_where(samples, "tid", "3680"), 0, "process"), "Test.x64.exe");
}

static const char *const mutated[] = {
	"wintracecmd",
	"win8_samples_stacks_compressed_x64app",
	"win10_kernel_shutdown",
	"tracelogging_primitive_types",
	"tracelogging_single_compressed",
};

TEST_LOOP_IF(random_damage_ends_in_a_result, ARRAY_SIZE(mutated), needs_traces)
{
	uint64_t seed = 1;
	size_t size;
	char *bytes;

	unpack(mutated[_i]);
	bytes = read_file("a.etl", &size);
	size = MIN(size, 400000);
	for (int round = 0; round < 5; round++) {
		for (size_t i = 0; i < 5 + size / 2000; i++)
			bytes[80 + random_below(&seed, size - 80)] = (char)random_below(&seed, 256);
		write_file("a.etl", bytes, size);
		parse_json(output_of("tracemark export a.etl"));
		output_of("mkdir -p tables && tracemark export a.etl --format csv -o tables");
	}
}
