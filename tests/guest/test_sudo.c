/* What an ordinary user got from the real sudo, in tests/guest/record-sudo. */
#include <string.h>

#include "tests/guest/results.h"

static const char *environment_of(const char *name)
{
	return output_of("grep -v '^TRACEMARK_RECORDER=\\|^_=\\|^SHLVL=' %s",
			 guest_file(format("%s.env", name)));
}

TEST_LOOP(the_command_runs_as_it_would_without_the_recorder, 2)
{
	const char *name = _i ? "asked" : "sudo", *screen = guest_command(name).out;

	assert_contains(screen, "password for player");
	assert_contains(screen, "finished 0");
	assert_contains(environment_of("bare"), "XDG_RUNTIME_DIR=/run/user/1000\n");
	ck_assert_str_eq(environment_of(name), environment_of("bare"));
	output_of("cmp %s %s", guest_file("bare.id"), guest_file(format("%s.id", name)));
	ck_assert_str_eq(columns_of(guest_table(name, "messages"), "text"), "played\n");
	ck_assert_uint_gt(guest_table(name, "sched").rows, 0);
	ck_assert_str_eq(guest_command("sudo-owners").out, "player 600\nplayer 600\n");
}

TEST(variables_that_were_set_on_the_way_win)
{
	const char *environment = environment_of("given");

	assert_contains(environment, "HOME=/given\n");
	assert_contains(environment, "WAYLAND_DISPLAY=given\n");
	assert_contains(environment, "\nPATH=/usr/games:");
	assert_contains(environment, "\nUSER=player\n");
	assert_contains(environment, "LATER=1\n");
}

TEST(presents_adds_to_the_callers_variables)
{
	assert_contains(environment_of("presents"), "/lib/tracemark/presents:/own\n");
	assert_contains(environment_of("presents"), "libtracemark-presents.so\n");
}

TEST(batches_ask_for_no_privilege)
{
	assert_lacks(guest_command("batch").out, "password");
	assert_contains(guest_command("batch").out, "finished 0");
	ck_assert_str_eq(columns_of(guest_table("batch", "messages"), "text"), "played\n");
}

TEST(nobody_is_asked_without_a_terminal)
{
	const struct result result = guest_command("unattended");

	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, "run it with sudo");
	assert_lacks(result.err, "sudo runs the recorder");
}
