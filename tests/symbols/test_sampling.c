/* Samples from the real kernel, of programs whose profiles are known. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/symbols/sampled.h"

static json_t *report(const char *options)
{
	return parse_json(output_of("tracemark report trace.dat --json %s", options));
}

TEST_IF(a_deleted_program_without_frame_pointers_is_measured, needs_sampling)
{
	build_workload("");
	output_of(RECORD_DWARF " -- sh -c './workload split 800; rm workload'");
	ck_assert_double_eq_tol(share_matching(";heavy"), 0.75, 0.03);
	ck_assert_double_eq_tol(share_matching(";light"), 0.25, 0.03);
	ck_assert_double_ge(share_matching(";main;split;(heavy|light);churn"), 0.97);
}

TEST_IF(frame_pointers_are_followed, needs_sampling)
{
	build_workload("-O0 -fno-omit-frame-pointer");
	output_of(RECORD " --sample -- ./workload split 48");
	assert_share(";main;split;(heavy|light);churn", 0.9);
}

TEST_IF(the_rate_is_kept_and_the_event_is_named, needs_sampling)
{
	struct result result;
	struct table samples;

	build_workload("");
	result = run(RECORD " --sample=500 -- ./workload split 200");
	samples = export_table("trace.dat", "samples");
	assert_contains(result.err, format("%zu samples; CPU time is %s at 500 Hz", samples.rows,
					   cell(samples, 0, "event")));
	assert_contains(result.err, "try --call-graph dwarf");
	ck_assert_double_eq_tol((double)samples.rows, 100, 25);
	ck_assert_uint_eq(count_of(output_of("trace-cmd report trace.dat"), " sample: "),
			  samples.rows);
	ck_assert_int_eq(
		json_int_at(report(""), "events"),
		strtol(strstr(result.err, "trace.dat: ") + strlen("trace.dat: "), NULL, 10));
}

/* `wrapper` is a command that runs the recorder. */
static void check_samples_against_zones(const char *wrapper)
{
	struct table zones, samples;
	int64_t inside = 0;
	json_t *physics;

	build_workload("");
	output_of("%s " RECORD_DWARF " -- ./workload zones 40", wrapper);
	zones = rows_where(export_table("trace.dat", "zones"), "name", "physics");
	samples = export_table("trace.dat", "samples");
	for (size_t i = 0; i < samples.rows; i++) {
		const int64_t time = number(samples, i, "ts_ns");
		const char *stack = cell(samples, i, "stack");
		bool is_inside = false;

		for (size_t j = 0; j < zones.rows; j++)
			is_inside |=
				time >= number(zones, j, "start_ns") &&
				time <= number(zones, j, "start_ns") + number(zones, j, "dur_ns");
		ck_assert(is_inside ? !strstr(stack, ";light") : !strstr(stack, ";heavy"));
		ck_assert_int_eq(number(samples, i, "tid"), number(zones, 0, "tid"));
		inside += is_inside;
	}
	ck_assert_int_gt(inside, 8);
	physics = json_at(report("--zone physics"), "profiles/0");
	ck_assert_int_eq(json_int_at(physics, "samples"), inside);
	ck_assert_str_eq(json_string_at(physics, "functions/0/name"), "churn");
}

TEST_IF(samples_fall_inside_their_zones, needs_sampling)
{
	check_samples_against_zones("");
}

/* There perf and the trace number the threads differently. */
TEST_IF(a_recorder_in_a_container_gives_the_traces_ids, needs_namespaces)
{
	struct table worker;

	check_samples_against_zones("unshare -pf --mount-proc");
	output_of("unshare -pf --mount-proc " RECORD_DWARF
		  " --wait-stacks -- sh -c './workload waits 20; ./workload family 100'");
	assert_contains(
		output_of("tracemark export trace.dat --format folded --event wait --zone loading"),
		";nap;");
	worker = rows_where(export_table("trace.dat", "samples"), "thread", "worker");
	ck_assert_str_eq(cell(worker, 0, "process"), "workload");
}

TEST_IF(threads_and_children_are_followed, needs_sampling)
{
	struct table samples, worker;

	build_workload("");
	output_of(RECORD_DWARF " --no-default-events -- ./workload family 500");
	assert_share("^worker;.*;worker;heavy;churn", 0.4);
	assert_share("^workload;.*;main;family;light;churn", 0.4);
	samples = export_table("trace.dat", "samples");
	worker = rows_where(samples, "thread", "worker");
	ck_assert_int_ne(number(worker, 0, "pid"), number(worker, 0, "tid"));
	ck_assert_str_eq(cell(worker, 0, "process"), "workload");
}

TEST_IF(a_running_process_is_sampled_with_its_threads, needs_sampling)
{
	build_workload("");
	output_of(
		"./workload family 60000 & p=$!; "
		"timeout 60 sh -c \"until grep -qs worker /proc/$p/task/*/comm; do sleep 0.01; done\"; "
		"rm workload; " RECORD_DWARF " -p $p -d 300ms; kill $p");
	assert_share("^worker;.*;worker;heavy;churn", 0.9);
}

TEST_IF(kernel_and_user_frames_form_one_stack, needs_sampling)
{
	build_workload("");
	output_of(RECORD_DWARF " -- ./workload kernel 50");
	assert_share(";main;kernel;[_a-z]*read;.*;vfs_read;", 0.8);
}

TEST_IF(signal_handlers_are_unwound, needs_sampling)
{
	build_workload("");
	output_of(RECORD_DWARF " -- ./workload signals 50");
	assert_share(";main;signals;.*;on_signal;light;churn", 0.8);
}

TEST_IF(programs_of_32_bits_are_unwound, needs_x86_sampling)
{
	build_workload("-m32");
	output_of(RECORD_DWARF " -- ./workload split 48");
	assert_share(";main;split;(heavy|light);churn", 0.9);
}

TEST_IF(debug_frame_serves_without_eh_frame, needs_sampling)
{
	build_workload("-fno-asynchronous-unwind-tables -fno-unwind-tables");
	output_of(RECORD_DWARF " -- ./workload split 48");
	assert_share(";main;split;(heavy|light);churn", 0.9);
}

TEST_IF(a_failed_unwind_keeps_its_frames_and_is_counted, needs_sampling)
{
	json_t *profile;

	build_workload("");
	output_of(RECORD_DWARF " -- ./workload deep 50");
	assert_share("^workload(;descend)+;light;churn", 0.9);
	profile = json_at(report(""), "profiles/0");
	ck_assert_int_gt(json_int_at(profile, "truncated_stacks"), 35);
	ck_assert_int_eq(json_int_at(profile, "truncated_stacks"),
			 column_sum(export_table("trace.dat", "samples"), "truncated"));
	assert_contains(output_of("tracemark report trace.dat"), "with truncated stacks");

	output_of(RECORD " --call-graph dwarf,60000 -- ./workload deep 50");
	assert_share(";main;deep(;descend){9};light;churn", 0.9);
}

TEST_IF(stack_memory_stays_out_of_the_file, needs_sampling)
{
	build_workload("");
	output_of("SECRET=on-the-stack-only " RECORD
		  " --call-graph dwarf,60000 -- ./workload split 20");
	ck_assert_int_eq(run("grep -q on-the-stack-only trace.dat").status, 1);
}

TEST_IF(a_wait_weighs_its_time_off_the_cpu, needs_sampling)
{
	struct table waits, zone;
	int64_t napped = 0;

	build_workload("");
	output_of(RECORD_DWARF " --wait-stacks -- ./workload waits 100");
	waits = rows_where(export_table("trace.dat", "samples"), "event", "wait");
	zone = export_table("trace.dat", "zones");
	for (size_t i = 0; i < waits.rows; i++) {
		if (strstr(cell(waits, i, "stack"), ";main;waits;nap;")) {
			ck_assert_int_ge(number(waits, i, "ts_ns"), number(zone, 0, "start_ns"));
			napped += number(waits, i, "weight");
		}
	}
	ck_assert_int_ge(napped, 90000000);
	ck_assert_int_le(napped, number(zone, 0, "dur_ns"));
	assert_contains(
		output_of("tracemark export trace.dat --format folded --event wait --zone loading"),
		";nap;usleep;");
	ck_assert(share_matching(";nap;") < 0.2);
	/* Outside the zone, a busy machine makes it wait longer than it naps. */
	assert_contains(output_of("tracemark report trace.dat --zone loading | "
				  "grep -A 2 '^Functions: .* wait in'"),
			"nanosleep");
}

TEST_IF(a_wait_that_outlasts_the_recording_is_kept, needs_sampling)
{
	build_workload("");
	output_of(RECORD_DWARF " --wait-stacks -d 600ms -- ./workload waits 60000");
	assert_contains(output_of("tracemark export trace.dat --format folded --event wait"),
			";nap;");
}

TEST_IF(page_faults_add_up, needs_sampling)
{
	struct table faults;

	build_workload("");
	output_of(RECORD_DWARF " --sample-event faults -- ./workload faults 30000");
	faults = rows_where(export_table("trace.dat", "samples"), "event", "page-faults");
	ck_assert_double_eq_tol((double)column_sum(faults, "weight"), 30000, 1000);
	ck_assert_str_eq(json_string_at(report(""), "profiles/1/functions/0/name"), "faults");
}

/* The kernel tells of a loss before its next sample, so a last one has to be asked for. */
TEST_LOOP_IF(lost_samples_are_gaps_that_spoil_nothing_else, 2, needs_sampling)
{
	struct result result;
	struct table gaps, zones;

	build_workload("");
	result = run(RECORD " --sample=5000 --call-graph dwarf,60000 -- ./workload stall %d",
		     _i * 100);
	ck_assert_int_eq(result.status, 0);
	gaps = rows_where(export_table("trace.dat", "gaps"), "reason", "samples-lost");
	ck_assert_int_gt(column_sum(gaps, "lost"), 100);
	assert_contains(result.err,
			format(" %lld samples were lost", (long long)column_sum(gaps, "lost")));
	zones = export_table("trace.dat", "zones");
	ck_assert_int_eq(column_sum(zones, "complete"), 2 * strtol(result.out, NULL, 10));
}

TEST_IF(the_command_keeps_its_limit_on_files, needs_sampling)
{
	ck_assert_str_eq(output_of("ulimit -Sn 300; " RECORD " --sample -- sh -c 'ulimit -Sn'"),
			 "300\n");
}

TEST_IF(an_impossible_rate_names_the_setting, needs_sampling)
{
	const struct result result = run(RECORD " --sample=2000000000 -- true");

	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, "kernel.perf_event_max_sample_rate is ");
	ck_assert_str_eq(output_of("ls | grep -c trace.dat || true"), "0\n");
}

TEST_IF(a_hardware_event_is_sampled_or_explained, needs_sampling)
{
	const struct result result = run(RECORD " --sample-event branch-misses -- true");

	assert_contains(result.err,
			result.status ? "cannot sample branch-misses: this machine has no such"
				      : "CPU time is cycles");
}

TEST(wrong_options_are_usage_errors)
{
	static const char *const options[] = {
		"--sample=0",
		"--sample=fast",
		"--call-graph lbr",
		"--call-graph dwarf,0",
		"--call-graph dwarf,70000",
		"--sample-event cycles,nonsense",
		"--sample-event ,",
	};

	for (size_t i = 0; i < sizeof(options) / sizeof(options[0]); i++)
		ck_assert_int_eq(run("tracemark record %s -- true", options[i]).status, 2);
}

static const char *needs_perf(void)
{
	return have_program("perf") ? needs_sampling() : "it needs perf";
}

/* Both watch the same run. Functions inlined in one of perf's follow it in our stacks. */
TEST_ALONE_IF(the_top_functions_agree_with_perf, 2, needs_perf)
{
	static const char *const programs[][2] = {
		{ "sort", "--parallel=1 -g numbers -o sorted" },
		{ "dd", "if=/dev/urandom of=/dev/null bs=1M count=200" },
	};
	const char *program = programs[_i][0];
	int compared = 0;
	char *top;

	output_of("seq 100000 | shuf >numbers");
	output_of(RECORD " --sample=4000 -- perf record -q -N -F 3989 -o perf.data -- %s %s",
		  program, programs[_i][1]);
	top = output_of(
		"perf report -i perf.data --stdio -q --comm %s --percentage relative "
		"--sort symbol | awk '$3 ~ /^[a-z_][a-z0-9_]*$/ { print $1, $3 }' | head -n 3",
		program);
	for (char *line, *name; (line = strsep(&top, "\n")) && *line; compared++) {
		const double theirs = strtod(line, &name) / 100;
		const char *pattern = format(_i ? "^%s;.*;_*%s$" : "^%s;_*%s(;|$)", program,
					     name + 2 + strspn(name + 2, "_"));

		ck_assert_msg(
			fabs(share_matching(pattern) / share_matching(format("^%s", program)) -
			     theirs) < 0.05,
			"perf has %s", line);
	}
	ck_assert_int_eq(compared, 3);
}
