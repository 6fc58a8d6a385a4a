/* "None lost" is true: what a recording lacks is said by its closing line, and by its file. */
#include <string.h>

#include "common/memory.h"
#include "tests/recorder/live.h"
#include "tests/support/table.h"

#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups"

static const char *last_line(const char *text)
{
	const char *start = memrchr(text, '\n', strlen(text) - 1);

	return start ? start + 1 : text;
}

static void check_said(struct result result, const char *why, const char *advice)
{
	const char *const places[] = { last_line(result.err), run("tracemark info trace.dat").err };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		assert_contains(places[i], why);
		assert_contains(places[i], advice);
		assert_lacks(places[i], "none lost");
	}
}

static const char *needs_capabilities(void)
{
	if (IS_SANITIZED)
		return "a sanitizer cannot run with file capabilities";
	return have_program("setcap") ? needs_recording() : "setcap is not installed";
}

static void make_capable_program(void)
{
	output_of("chmod 777 . && cp " GAME " " BUILD_DIR
		  "/tracemark . && setcap cap_sys_nice=ep game");
}

TEST_IF(root_records_a_program_with_file_capabilities, needs_capabilities)
{
	make_capable_program();
	assert_contains(run(RECORD_SMALL " -- " AS_NOBODY " env ./game").err, "none lost");
	ck_assert_uint_eq(export_table("trace.dat", "zones").rows, 8 * 60 + 1);
}

TEST_IF(its_own_user_is_told_to_use_sudo, needs_capabilities)
{
	make_capable_program();
	check_said(run(AS_NOBODY " ./tracemark record --markers batch -- ./game"),
		   "(game) are left out: it has file capabilities", "sudo");
	ck_assert_uint_eq(export_table("trace.dat", "zones").rows, 0);
}

TEST_IF(the_loss_of_its_samples_is_said, needs_capabilities)
{
	make_capable_program();
	check_said(run(RECORD_SMALL " --sample -- " AS_NOBODY " env ./game"),
		   "the samples of process", "--sample -p PID");
}

TEST(a_thread_without_a_ring_is_counted_and_explained)
{
	check_said(run(RECORD_SMALL " --markers batch -- " HOSTS " lack_descriptors"),
		   "could not make its ring", "ulimit -n");
	ck_assert_str_eq(columns_of(export_table("trace.dat", "gaps"), "lost reason"),
			 "10|markers-dropped\n");
}

TEST_IF(so_is_a_sandbox_without_shared_memory, needs_plain_programs)
{
	check_said(
		run(RECORD_SMALL
		    " -- unshare --mount sh -c 'mount -t tmpfs -o ro none /dev/shm && exec " CONFINE
		    " harsh " BATCHED " flood 5 1'"),
		"(batched) are left out", "/dev/shm");
}

TEST(a_program_with_another_protocol_is_told_to_rebuild)
{
	output_of(
		"sed 's/^#define TRACEMARK_PROTOCOL .*/#define TRACEMARK_PROTOCOL 2u/' " SOURCE_DIR
		"/libmarker/tracemark.h >tracemark.h && cc -pthread -I. " SOURCE_DIR
		"/libmarker/examples/game.c");
	check_said(run(RECORD_SMALL " --markers batch -- ./a.out"),
		   "another version of tracemark.h", "rebuild");
}

static const char *const launchers[] = {
	"sh -c '(sleep 0.3; " BATCHED " flood 10 1) & exit 3'",
	"sh -c 'setsid " HOSTS " leave_child; exit 3'",
};

TEST_LOOP_IF(a_marked_child_that_outlives_its_launcher_is_recorded, 2 * ARRAY_SIZE(launchers),
	     needs_recording)
{
	const struct result result =
		run(RECORD_SMALL " %s -- %s", MARKER_MODE(_i), launchers[_i / 2]);

	ck_assert_int_eq(result.status, 3);
	assert_contains(result.err, "none lost");
	ck_assert_str_eq(zone_counts(), _i / 2 ? "10 orphan 1\n" : "10 worker 1\n");
}

TEST(a_shared_file_keeps_a_launched_program_whose_fork_it_lacks)
{
	output_of(RECORD_SMALL " --markers batch -o launched.dat -- sh -c '" BATCHED
			       " flood 10 1; true'");
	output_of(
		"tracemark share launched.dat -o once.dat && tracemark share once.dat -o trace.dat");
	ck_assert_str_eq(zone_counts(), "10 worker 1\n");
}

#define UNTIL_RELEASED "(" AWAIT("release") ") >/dev/null 2>&1"

TEST(a_daemon_without_markers_is_not_waited_for)
{
	const struct result result = run(RECORD_SMALL " --markers batch -- sh -c \"" UNTIL_RELEASED
						      " &\"; touch release");

	assert_contains(result.err, "the command left process");
}

TEST(what_a_crash_leaves_running_is_said)
{
	check_said(run("mkfifo in out; exec 3<>in 4<>out; " RECORD_SMALL
		       " --markers batch -- sh -c '" HOSTS
		       " obey <in >out 2>&- 3>&- & echo >&3; read -r line <&4; kill -KILL $$'"),
		   "it outlived the command", "-p");
}

TEST_IF(costly_text_markers_are_said_with_their_remedy, needs_recording)
{
	assert_contains(last_line(run(RECORD " -- " BATCHED " flood 50000 1").err),
			"(worker); --markers batch");
	assert_contains(output_of("tracemark report trace.dat"), "(worker); --markers batch");
	output_of("tracemark report --strict trace.dat");
	assert_lacks(run(RECORD " --markers batch -- " BATCHED " flood 50000 1").err,
		     "text markers");
	assert_lacks(run(RECORD " -- " HOSTS " mark_coarsely").err, "text markers");
	assert_lacks(output_of("tracemark report trace.dat"), "text markers");
}

TEST_LOOP_IF(a_flight_recorder_says_that_it_saw_no_present, 2, needs_recording)
{
	output_of(
		"echo '#include <tracemark.h>\nint main(void) { TRACEMARK_TAG(\"swap\", \"P\"); }' | cc -xc -I" SOURCE_DIR
		"/libmarker -");
	assert_contains(run(RECORD_SMALL " %s --ring --presents -- true", MARKER_MODE(_i)).err,
			"no present was seen");
	assert_lacks(run(RECORD_SMALL " %s --ring --presents -- ./a.out", MARKER_MODE(_i)).err,
		     "no present was seen");
}
