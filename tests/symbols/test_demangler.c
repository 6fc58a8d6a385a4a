/* --demangler, with sed and the like as demanglers. */
#include "symbols/demangler.h"
#include "tests/symbols/sampled.h"

/* Returns the names afterwards, or the failure. The last function is the kernel's. */
static const char *demangled(const char *command)
{
	static const char *const names[] = { "_D4game", "two\nlines", "$HOME; x", "_Dkernel" };
	const struct demangler demangler = { command, NULL, strstr(command, "sleep") ? 100 : 0 };
	struct error error = { 0 }, why = { 0 };
	struct stack_tables tables;
	const char *result = "";

	unsetenv("SUDO_UID");
	stack_tables_init(&tables, &error);
	for (uint32_t i = 0; i < ARRAY_SIZE(names); i++) {
		ck_assert(array_extend(&tables.frames, &error) &&
			  array_extend(&tables.locations, &error));
		tables.frames.items[i].function = stack_tables_string(&tables, text_of(names[i]));
		tables.locations.items[i] = (struct stack_location){
			stack_tables_add_module(&tables, i == 3 ? MODULE_KERNEL : MODULE_ELF,
						TEXT(""), TEXT("")),
			.first_frame = i, .frame_count = 1
		};
	}
	demangler_apply(&demangler, &tables, &why);
	for (uint32_t i = 0; i < ARRAY_SIZE(names); i++)
		result = format("%s%s|", result,
				stack_tables_text(&tables, tables.frames.items[i].function).data);
	stack_tables_finish(&tables);
	if (why.failed)
		ck_assert_str_eq(result, "_D4game|two\nlines|$HOME; x|_Dkernel|");
	return why.failed ? format("%s", why.message) : result;
}

TEST(words_reach_it_as_they_are_written)
{
	ck_assert_str_eq(demangled(" sed  -e 's/_D./$PWD; `x` /' -e \"s/game/it's\"/ "),
			 "$PWD; `x` it's|two\nlines|$HOME; x|_Dkernel|");
	ck_assert_str_eq(demangled("sed s/.*//"), "_D4game|two\nlines|$HOME; x|_Dkernel|");
}
END_TEST

TEST(one_that_fails_changes_nothing)
{
	assert_contains(demangled("./missing"), "the demangler './missing': it cannot be run");
	assert_contains(demangled(""), "names no program");
	assert_contains(demangled("sed 'p"), "a quote is not closed");
	assert_contains(demangled("sed p"), "gave 4 for 2");
	assert_contains(demangled("sed -e s/_/x/ -e '$q5'"), "exited with status 5");
	assert_contains(demangled("yes"), "prints without end");
	assert_contains(demangled("sleep 100"), "does not answer");
}
END_TEST

TEST_IF(record_tries_it_before_recording, needs_recording)
{
	const struct result result = run(RECORD " --demangler ./missing -- touch ran");

	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, "cannot be run");
	output_of("test ! -e ran -a ! -e trace.dat");
}
END_TEST

TEST_IF(it_runs_as_the_caller_and_again_in_symbolize, needs_sampling)
{
	static const char script[] =
		"#!/bin/sh\nexec sed \"s/^main$/main as $(id -u):$(id -G)/\"\n";

	build_workload(ONLY_SPLIT);
	write_file("filter", script, strlen(script));
	output_of(
		"chmod 777 . filter workload && SUDO_UID=65534 SUDO_GID=65534 tracemark record "
		"--no-top-markers --call-graph dwarf --demangler ./filter -- ./workload split 48");
	assert_contains(output_of("tracemark export trace.dat --format folded"),
			";main as 65534:65534;");
	output_of("env -u SUDO_UID tracemark symbolize trace.dat --demangler 'sed s/main/entry/'");
	assert_contains(output_of("tracemark export trace.dat --format folded"),
			";entry as 65534:");
}
END_TEST
