/* The stack and the address of a real crash. */
#include <unistd.h>

#include "recorder/sampling/crash_probe.h"
#include "tests/support/scene.h"
#include "tests/symbols/sampled.h"

#define SOURCE SOURCE_DIR "/tests/recorder/programs/crasher.c"
#define RECORD_CRASH "ulimit -c 0; " RECORD " -b 4096"

static const char *needs_crash_probe(void)
{
	struct crash_probe *probe = crash_probe_create(getpid(), 1, &(struct error){ 0 });

	crash_probe_destroy(probe);
	return probe ? needs_x86_sampling() : "BPF cannot be used here";
}

static void build_crasher(const char *flags)
{
	output_of("cc -O1 -g -fomit-frame-pointer -pthread %s -o crasher '" SOURCE "'", flags);
}

/* Other programs on this machine may crash meanwhile, but they get no stack. */
static json_t *crash_in(const char *file)
{
	json_t *report = parse_json(output_of("tracemark report --json --all %s", file)), *crash;
	json_t *found = NULL;
	size_t i;

	json_array_foreach (json_at(report, "crashes"), i, crash) {
		if (!json_is_null(json_at(crash, "stack"))) {
			ck_assert_ptr_null(found);
			found = crash;
		}
	}
	ck_assert_ptr_nonnull(found);
	return found;
}

static const char *address_of(json_t *crash)
{
	return json_is_null(json_at(crash, "address")) ? "none" : json_string_at(crash, "address");
}

static const struct {
	const char *flags, *command, *functions, *address;
} cases[] = {
	{ "", "./crasher write 0x1234", ";run;fail", "0x1234" },
	{ "", "sh -c 'sh -c \"./crasher write 0; true\"; true'", ";run;fail", "0x0" },
	{ "", "./crasher write -16", ";run;fail", "0xfffffffffffffff0" },
	{ "", "./crasher write 0xffffffff81000000", ";run;fail", "none" },
	{ "", "./crasher write 0x4141414141414141", ";run;fail", "none" },
	{ "", "./crasher call 0x40", ";run;fail", "0x40" },
	{ "", "./crasher handled 0x88", ";run;fail", "0x88" },
	{ "", "./crasher sent 0", ";run;fail;", "none" },
	{ "", "./crasher abort 0", ";run;fail;abort;", "none" },
	{ "-m32", "./crasher write 0x1234", ";run;fail", "0x1234" },
	{ "-m32", "./crasher call 0", ";run;fail", "0x0" },
};

TEST_LOOP_IF(a_crash_has_its_stack_and_address, sizeof(cases) / sizeof(*cases), needs_crash_probe)
{
	json_t *crash;

	build_crasher(cases[_i].flags);
	run(RECORD_CRASH " -- %s", cases[_i].command);
	crash = crash_in(TRACE);
	assert_contains(json_string_at(crash, "stack"), cases[_i].functions);
	ck_assert_str_eq(address_of(crash), cases[_i].address);
}
END_TEST

TEST_IF(an_overflow_shows_what_recursed, needs_crash_probe)
{
	build_crasher("-fno-omit-frame-pointer");
	run(RECORD_CRASH " -- ./crasher recurse 0");
	assert_contains(json_string_at(crash_in(TRACE), "stack"), "recurse;recurse;recurse");
	assert_contains(output_of("tracemark report " TRACE),
			"and more, which the crashes table has");
}
END_TEST

TEST_LOOP_IF(samples_snapshots_and_shared_copies_have_it_too, 3, needs_crash_probe)
{
	const char *file = (const char *[]){ TRACE, "trace-001.dat", "copy.dat" }[_i];
	json_t *crash;

	build_crasher("");
	run(RECORD_CRASH " --sample=5000 %s -- ./crasher write 0x10", _i == 1 ? "--ring" : "");
	if (_i == 2) {
		assert_contains(output_of("tracemark share " TRACE " -o copy.dat 2>&1"),
				"crasher.c");
		output_of("! grep -qF '" SOURCE_DIR "' copy.dat");
	}
	crash = crash_in(file);
	assert_contains(strrchr(json_string_at(crash, "lines"), ';'),
			format("crasher.c:%ld",
			       strtol(output_of("grep -n 'the fault' '" SOURCE "'"), NULL, 10)));
	ck_assert(json_is_false(json_at(crash, "truncated")));
	assert_contains(output_of("tracemark report --all %s", file),
			"died of SIGSEGV at address 0x10 in thread crasher");
}
END_TEST

static const char *needs_probe_and_namespaces(void)
{
	return needs_crash_probe() ? needs_crash_probe() : needs_namespaces();
}

TEST_IF(a_recorder_in_a_pid_namespace_gets_them_too, needs_probe_and_namespaces)
{
	build_crasher("");
	run("ulimit -c 0; unshare --pid --fork --mount-proc " RECORD
	    " -b 4096 -- ./crasher write 0x60");
	assert_contains(json_string_at(crash_in(TRACE), "stack"), ";run;fail");
	ck_assert_str_eq(address_of(crash_in(TRACE)), "0x60");
}
END_TEST

/* The recorder makes its timer once all else is set up. */
#define AWAIT_RECORDER(pid) \
	"timeout 60 sh -c \"until ls -l /proc/" pid "/fd | grep -q timerfd; do sleep 0.01; done\""

TEST_IF(a_running_process_is_watched_and_its_neighbour_is_not, needs_crash_probe)
{
	build_crasher("");
	output_of("cp crasher neighbour; ulimit -c 0; ./crasher later 0x20 & ours=$!; " RECORD
		  " -b 4096 -p $ours & " AWAIT_RECORDER(
			  "$!") "; ./neighbour write 0x30; touch go; wait");
	ck_assert_str_eq(address_of(crash_in(TRACE)), "0x20");
	assert_contains(rows_of(TRACE, "crashes", "signal process"), "SIGSEGV|neighbour\n");
	output_of("! grep -qF /neighbour " TRACE);
}
END_TEST

TEST_IF(the_kernel_keeps_no_address_of_a_stranger, needs_crash_probe)
{
	struct crash_probe *own = crash_probe_create(getpid(), 1, &(struct error){ 0 });
	struct crash_probe *other = crash_probe_create(INT32_MAX, 1, &(struct error){ 0 });
	uint64_t address = 0;
	uint32_t pid;

	output_of("echo 'int main(void) { return *(volatile int *)0x50; }' | cc -xc -o fault -");
	pid = (uint32_t)strtol(output_of("ulimit -c 0; ./fault & echo $!; wait"), NULL, 10);
	ck_assert(!crash_probe_find_address(other, pid, 11, &address));
	ck_assert(crash_probe_find_address(own, pid, 11, &address));
	ck_assert_uint_eq(address, 0x50);
	crash_probe_destroy(own);
	crash_probe_destroy(other);
}
END_TEST
