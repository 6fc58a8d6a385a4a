/* Our recorder, trace-cmd's and the doctor, on a distribution's kernel. */
#include <stdlib.h>

#include "tests/guest/results.h"
#include "tests/guest/workload.h"

/* This zone comes from the kernel's events, not from a marker. */
#define FENCE_WAIT "fence wait: drm_sched gfx"

TEST(the_recorder_loses_nothing_and_leaves_nothing)
{
	json_t *info = guest_info("vkms");

	assert_contains(guest_command("vkms").err,
			format(" %lld events", (long long)json_int_at(info, "events")));
	assert_contains(guest_command("vkms").err, "none lost");
	ck_assert_int_eq(guest_command("instances").status, 0);
	ck_assert_str_eq(guest_command("instances").out, "");
}

TEST(the_recorder_says_which_events_never_fired)
{
	assert_contains(guest_command("no-graphics").err,
			"; display and GPU events were enabled and never fired");
	assert_contains(guest_command("no-display").err,
			"; display events were enabled and never fired");
	assert_lacks(guest_command("vkms").err, "never fired");
	assert_lacks(guest_command("virtio").err, "GPU events");
}

TEST(the_top_level_buffer_keeps_its_default_size)
{
	const char *size = guest_command("top-buffer").out;

	/* The kernel rounds 1408 kB up to pages once it has allocated them. */
	ck_assert_msg(strstr(size, "(expanded: 1408)") || strtol(size, NULL, 10) >= 1408,
		      "buffer_size_kb is %s", size);
}

TEST_LOOP(files_are_read_without_complaint, VKMS_RECORDINGS)
{
	static const char *const versions[] = { "version 6", "version 6", "version 7" };
	json_t *info = guest_info(vkms_recordings[_i]);

	assert_contains(json_string_at(info, "format_detail"), versions[_i]);
	ck_assert_str_eq(json_string_at(info, "clock"), "mono");
	ck_assert_int_eq(json_int_at(info, "cpus"), 2);
	ck_assert_int_eq(json_int_at(info, "lost_events"), 0);
	ck_assert_uint_eq(json_array_size(json_at(info, "warnings")), 0);
}

static void assert_next_zone(struct table zones, size_t *row, const char *name, int depth)
{
	ck_assert_str_eq(cell(zones, *row, "name"), name);
	ck_assert_int_eq(number(zones, *row, "depth"), depth);
	ck_assert_int_eq(number(zones, *row, "complete"), 1);
	++*row;
}

TEST_LOOP(every_marker_arrives_in_order, VKMS_RECORDINGS)
{
	const struct table zones = guest_table(vkms_recordings[_i], "zones");
	const struct table game = rows_where(zones, "process", "game");
	const struct table counters = guest_table(vkms_recordings[_i], "counters");
	const struct table enemies = rows_where(counters, "name", "enemies");
	const struct table messages = guest_table(vkms_recordings[_i], "messages");
	size_t row = 0;

	ck_assert_uint_eq(enemies.rows, FRAMES);
	for (int frame = 0; frame < FRAMES; frame++) {
		ck_assert_int_eq(number(enemies, (size_t)frame, "value"), 20 + frame % 16);
		assert_next_zone(game, &row, "update", 0);
		if (frame == LOADING_FRAME)
			assert_next_zone(game, &row, "load level", 1);
		assert_next_zone(game, &row, "render", 0);
		assert_next_zone(game, &row, "wait for GPU", 1);
		assert_next_zone(game, &row, FENCE_WAIT, 2);
		assert_next_zone(game, &row, "present", 0);
	}
	ck_assert_uint_eq(game.rows, row);
	ck_assert_str_eq(columns_of(rows_where(zones, "process", "encoder"), "name depth"),
			 "encode|0\nwait for GPU|1\n" FENCE_WAIT "|2\n");
	ck_assert_str_eq(columns_of(rows_where(messages, "process", "game"), "text"),
			 "display is on\n");
}

TEST_LOOP(a_cpu_runs_one_thread_at_a_time, VKMS_RECORDINGS)
{
	const struct table stays = guest_table(vkms_recordings[_i], "sched");

	ck_assert_uint_ge(rows_where(stays, "thread", "game").rows, FRAMES);
	assert_no_overlap(rows_where(stays, "cpu", "0"));
	assert_no_overlap(rows_where(stays, "cpu", "1"));
}

TEST(the_doctor_names_the_modules_to_load)
{
	const struct result before = guest_command("doctor-bare"), after = guest_command("doctor");

	ck_assert_int_eq(before.status, 0);
	assert_contains(before.out, "yes tracefs");
	assert_contains(before.out, "yes markers");
	assert_contains(before.out, "yes scheduling");
	assert_contains(before.out, "no  vblanks");
	assert_contains(before.out, "fix: sudo modprobe drm");
	assert_contains(before.out, "no  GPU scheduler");
	assert_contains(before.out, "fix: sudo modprobe gpu-sched");

	ck_assert_int_eq(after.status, 0);
	assert_contains(after.out, "yes vblanks");
	assert_contains(after.out, "yes GPU scheduler");
}

TEST_LOOP(an_ordinary_user_is_told_to_use_sudo, 2)
{
	const struct result refused = guest_command(_i ? "refused-mounted" : "refused-unmounted");

	ck_assert_int_eq(refused.status, 1);
	assert_contains(refused.err,
			_i ? "/sys/kernel/tracing: Permission denied" : "tracefs is not mounted");
	assert_contains(refused.err, "run it with sudo");
	ck_assert_str_eq(refused.out, "");
	/* Neither a file nor a spool is left, and the command has not run. */
	assert_lacks(output_of("ls %s", guest_file("")), "nobody");
}

TEST(the_doctor_tells_an_ordinary_user_to_use_sudo)
{
	const struct result doctor = guest_command("doctor-refused");

	ck_assert_int_eq(doctor.status, 1);
	assert_contains(doctor.out, "no  tracefs");
	assert_contains(doctor.out, "fix: sudo tracemark");
}
