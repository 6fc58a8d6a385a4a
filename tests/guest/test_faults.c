/* What tests/guest/record-faults did to the machine, and how the recorder bore it. */
#include <string.h>

#include "tests/guest/results.h"

static const char *output_kept(const char *name)
{
	const struct result result = guest_command(name);

	ck_assert_msg(result.status == 0, "%s: %.1500s", name, result.err);
	return result.out;
}

TEST(top_level_markers_are_captured_and_still_reach_the_top)
{
	ck_assert_str_eq(columns_of(guest_table("top", "messages"), "thread text"),
			 "bash|short\nhitches|public\nhitches|own\n");
	ck_assert_str_eq(columns_of(guest_table("top", "zones"), "name complete"),
			 "a longer one first|1\n");
	assert_contains(output_kept("top-theirs"), "tracing_mark_write: short");
	assert_lacks(output_kept("top-theirs"), "own");
}

TEST(the_probe_keeps_nothing_from_past_a_write)
{
	ck_assert_int_eq(run("grep -qa public %s", guest_file("top.dat")).status, 0);
	ck_assert_int_eq(run("grep -qa secret %s", guest_file("top.dat")).status, 1);
}

TEST(no_kernel_address_of_a_driver_or_the_probe_is_stored)
{
	ck_assert_str_eq(output_kept("addresses"), "0\n");
	ck_assert_str_eq(output_kept("top-addresses"), "0\n");
}

TEST(after_every_fault_and_one_more_record_tracefs_is_as_it_was)
{
	static const char *const signals[] = { "INT", "TERM", "HUP" };

	for (size_t i = 0; i < sizeof(signals) / sizeof(*signals); i++)
		ck_assert_str_eq(columns_of(guest_table(signals[i], "messages"), "text"),
				 format("%s\n", signals[i]));
	ck_assert_int_eq(guest_command("ring-kill").status, 137);
	ck_assert_uint_gt(guest_table("killed-ring", "sched").rows, 0);
	assert_contains(guest_command("full").err, "No space left on device");
	assert_contains(guest_command("overrun").err, "lost (try -b ");
	ck_assert_int_eq(guest_command("absent").status, 127);
	output_kept("outlived");
	output_kept("after-faults");
	ck_assert_str_eq(output_kept("faults-after"), output_kept("top-before"));
}

TEST(the_record_after_a_kill_says_so_and_leaves_tracefs_as_it_was)
{
	ck_assert_int_eq(guest_command("killed").status, 137);
	assert_contains(guest_command("after-kill").err, "1 killed recorder left behind");
	assert_contains(output_kept("top-before"), "theirs:probe");
	ck_assert_str_eq(output_kept("top-after"), output_kept("top-before"));
}

TEST(recording_goes_on_as_a_cpu_comes_and_goes)
{
	ck_assert_str_eq(columns_of(guest_table("hotplug", "messages"), "text"),
			 "without\nonline\noffline\nback\n");
	ck_assert_uint_gt(rows_where(guest_table("hotplug", "sched"), "cpu", "1").rows, 0);
	assert_contains(guest_command("hotplug").err, "none lost");
}

TEST(a_ring_has_every_zone_up_to_a_hang)
{
	const struct table zones = guest_table("ring-001", "zones");

	ck_assert_int_eq(column_sum(rows_where(zones, "name", "update"), "complete"), 300);
	ck_assert_str_eq(columns_of(rows_where(zones, "name", "stuck"), "complete"), "0\n");
}

TEST(the_doctor_points_to_the_script)
{
	assert_contains(guest_command("doctor-refused").out, "tracing-group enable $USER");
}

TEST(a_member_records_a_program_in_a_container)
{
	const struct table messages = guest_table("member", "messages");

	ck_assert_str_eq(columns_of(messages, "process text"), "hitches|boxed\n");
	/* Inside, it is among the first few processes. */
	ck_assert_int_gt(number(messages, 0, "pid"), 10);
	assert_contains(output_kept("unrecorded"), "SteamAppId=4 2\n");
	ck_assert_str_eq(output_of("grep -v ^TRACEMARK_RECORDER= %s", guest_file("member.out")),
			 output_kept("unrecorded"));
}

TEST(the_group_gets_what_the_script_says_and_no_more)
{
	assert_contains(output_kept("group-enable"), "They can see:");
	ck_assert_str_eq(output_kept("member-limits"), "");
	assert_contains(guest_command("member-limits").err,
			"instances of the tracing group are in use");
	ck_assert_int_eq(guest_command("outsider").status, 1);
	ck_assert_str_eq(output_kept("pool-idle"), "0\n");
}

TEST(the_doctor_says_whether_a_compositor_can_write_markers)
{
	const char *before = guest_command("desktop-before").out;
	const char *after = guest_command("desktop-after").out;

	assert_contains(before, "no  desktop markers");
	assert_contains(before, "no    gamescope");
	assert_contains(after, "yes desktop markers");
	assert_contains(after, "yes   gamescope");
	assert_contains(after, "yes   at boot");
	assert_contains(output_kept("desktop-late"), "no    at boot");
	assert_contains(output_kept("group-units"), "Before=display-manager.service");
}

TEST(the_group_is_undone)
{
	ck_assert_str_eq(output_kept("group-units-after"), "");
	output_kept("group-disable");
	ck_assert_str_eq(output_kept("group-after"), output_kept("group-before"));
}
