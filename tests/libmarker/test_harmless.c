/* The header does no harm to a program, and the recorder reaches it wherever it can. */
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "tests/recorder/live.h"
#include "tests/support/table.h"

TEST_IF(no_filter_kills_an_idle_program, needs_plain_programs)
{
	output_of(CONFINE " harsh " GAME);
	output_of(HOSTS " sandbox_child && echo | " HOSTS " obey_sandboxed");
	output_of(CONFINE " harsh " HOSTS " reload " PLUGIN);
}

TEST_LOOP_IF(a_confined_command_loses_nothing, 2 * ARRAY_SIZE(confinements), needs_plain_programs)
{
	const struct result result = run(RECORD_SMALL " %s -- %s " BATCHED " end 50000 exit",
					 MARKER_MODE(_i), confinements[_i / 2]);

	ck_assert_int_eq(result.status, 0);
	assert_contains(result.err, "none lost");
	ck_assert_str_eq(
		zone_counts(),
		"50000 after 1\n50000 before 1\n50000 child 1\n50000 ended 1\n1 open 0\n50000 quiet 1\n");
}

TEST_IF(a_container_needs_no_proc, needs_plain_programs)
{
	output_of(RECORD_SMALL
		  " -- unshare --mount --net sh -c 'mount -t tmpfs none /proc && exec " BATCHED
		  " flood 3 1'");
	ck_assert_str_eq(zone_counts(), "3 worker 1\n");
}

TEST_IF(a_script_may_confine_its_program_late, needs_plain_programs)
{
	output_of(RECORD_SMALL " -- sh -c 'sleep 0.6; exec " CONFINE " harsh " BATCHED
			       " flood 3 1'");
	ck_assert_str_eq(zone_counts(), "3 worker 1\n");
}

TEST_LOOP_IF(a_recorded_program_may_sandbox_itself, 2, needs_plain_programs)
{
	output_of(RECORD " --no-default-events %s -- " HOSTS " sandbox_midway", MARKER_MODE(_i));
	ck_assert_str_eq(zone_counts(),
			 "1 across 1\n100000 after 1\n10 before 1\n10 child 1\n10 thread 1\n");
}

TEST_IF(a_recorder_in_a_container_gives_its_command_text, needs_plain_programs)
{
	output_of(CONFINE " mild " RECORD_SMALL " -- " SCENARIO " say hi");
	ck_assert_str_eq(recorded_markers(), "hi\t[tm m]\n");
}

TEST_LOOP_IF(no_marker_lands_in_a_file_that_took_our_number, 2, needs_recording)
{
	if (_i) {
		output_of("ulimit -n 1024; " RECORD_SMALL " -- " HOSTS " take_descriptors");
		ck_assert_str_eq(zone_counts(), "1 after 1\n1 before 1\n");
	} else {
		output_of("ulimit -n 1024; : >out; TRACEMARK_FTRACE=$PWD/out " HOSTS
			  " take_descriptors");
		assert_contains(read_file("out", NULL), "after\t(begin_ctx=");
	}
}

TEST_LOOP_IF(an_unloaded_library_leaves_nothing_mapped, 4, needs_plain_programs)
{
	output_of(RECORD_SMALL " %s -- %s " HOSTS " reload " PLUGIN, MARKER_MODE(_i),
		  _i / 2 ? CONFINE " harsh" : "");
	ck_assert_str_eq(zone_counts(), "10 helper 1\n");
}

TEST(a_thread_may_mark_in_a_library_during_exit)
{
	output_of(RECORD_SMALL " --markers batch -- sh -ec 'for i in $(seq 20); do " HOSTS
			       " exit_while_marking " PLUGIN "; done'");
	ck_assert_int_gt(
		json_int_at(parse_json(output_of("tracemark info --json trace.dat")), "events"),
		20);
}

TEST_LOOP_IF(a_zone_that_ends_on_another_thread_closes_only_itself, 2, needs_plain_programs)
{
	struct table zones;

	output_of(RECORD_SMALL " %s -- " HOSTS " move_fiber", MARKER_MODE(_i));
	zones = export_table("trace.dat --sort", "zones");
	ck_assert_str_eq(columns_of(zones, "name complete"),
			 "job|1\nmeanwhile|1\nworker|1\ninside|1\nlater|1\n");
	ck_assert_str_eq(columns_of(rows_where(zones, "name", "inside"), "depth"), "1\n");
	ck_assert_str_eq(columns_of(rows_where(zones, "name", "later"), "depth"), "0\n");
}

TEST(a_program_that_shrinks_its_page_does_not_kill_the_recorder)
{
	output_of(RECORD_SMALL " --markers batch -- " HOSTS " shrink_page");
	ck_assert_str_eq(zone_counts(), "1 before 1\n");
}

static const char *needs_a_disk_to_freeze(void)
{
	if (!have_program("fsfreeze") || !have_program("mkfs.ext4") ||
	    access("/dev/loop-control", W_OK) != 0)
		return "this needs fsfreeze, mkfs.ext4 and loop devices";
	return needs_recording();
}

/* The command thaws the disk, so it would drop markers if it had to wait for that. */
TEST_IF(a_frozen_disk_costs_no_batched_marker, needs_a_disk_to_freeze)
{
	const char script[] =
		"set -e; truncate -s 128M image; mkfs.ext4 -q image; mkdir disk\n"
		"mount -o loop image disk; mountpoint -q disk\n" RECORD
		" -b 4096 --markers batch --sample -o disk/trace.dat -- sh -c '"
		"fsfreeze -f disk; sleep 1.2; " BATCHED " flood 400000 1; fsfreeze -u disk'\n"
		"cp disk/trace.dat .\n";

	write_file("script", script, strlen(script));
	output_of("unshare --mount sh script");
	ck_assert_str_eq(zone_counts(), "400000 worker 1\n");
}

/* Its sandbox makes the program batch, though the recording is of text markers. */
TEST_IF(nor_does_it_for_a_program_that_batches_unasked, needs_a_disk_to_freeze)
{
	const char command[] =
		"mkfifo in; " CONFINE " mild " BATCHED
		" obey <in >out & exec 3>in; echo first >&3\n" UNTIL(
			"grep -qas first disk/trace.dat.spool-*/batches0") "\n"
									   "fsfreeze -f disk; " CONFINE
									   " mild " BATCHED
									   " flood 400000 1; fsfreeze -u disk\n"
									   "exec 3>&-; wait\n";
	const char script[] = "set -e; truncate -s 128M image; mkfs.ext4 -q image; mkdir disk\n"
			      "mount -o loop image disk; mountpoint -q disk\n" RECORD
			      " -b 4096 -o disk/trace.dat -- sh command; cp disk/trace.dat .\n";

	write_file("command", command, strlen(command));
	write_file("script", script, strlen(script));
	output_of("unshare --mount sh script");
	assert_contains(zone_counts(), "400000 worker 1\n");
}
