/* Unwinding and naming Windows code. It runs here without Wine. */
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "tests/symbols/pe_builds.h"
#include "tests/symbols/sampled.h"

#define BUSY "./pe_host game.dll 6000000"
#define TO_LEAF \
	";main;play;game::World<300>::step;(game::)?inlined;(game::)?has_frame_register;(game::)?saves_registers;(game::)?leaf$"
#define WITHOUT_BPF "setpriv --bounding-set -bpf,-sys_admin "

static const char *needs_pe_sampling(void)
{
	return needs_x86_sampling() ? needs_x86_sampling() : needs_pe_tools();
}

static void record(const char *prefix, const char *arguments)
{
	output_of("cc -O2 -g '" PE_PROGRAMS "pe_host.c' -o pe_host -ldl");
	output_of("%s" RECORD_DWARF " %s", prefix, arguments);
}

static char *folded(const char *options)
{
	return output_of("tracemark export trace.dat --format folded %s", options);
}

/* A single wrong rule would show, since every instruction of the loop is sampled. */
static void assert_every_stack_is_whole(void)
{
	const struct table samples = export_table("trace.dat", "samples");
	size_t count = 0;

	for (size_t i = 0; i < samples.rows; i++) {
		if (!strstr(cell(samples, i, "module"), "game.dll"))
			continue;
		assert_contains(cell(samples, i, "stack"), ";main;play");
		ck_assert_int_eq(number(samples, i, "truncated"), 0);
		count++;
	}
	ck_assert_uint_ge(count, 50);
}

TEST_LOOP_IF(stacks_pass_through_pe_code_and_have_names_and_lines, 2, needs_pe_sampling)
{
	if (_i)
		build_dll_with_dwarf();
	else
		build_dll_with_pdb("");
	record("", "--sample=4999 -- " BUSY);
	assert_every_stack_is_whole();
	ck_assert(share_matching(TO_LEAF) > 0);
	ck_assert(share_matching(";main;play;has_two_parts$") > 0);
	assert_contains(output_of("tracemark export trace.dat --table samples"), INLINED_LINE);
}

TEST_IF(only_the_matching_pdb_is_used_and_a_store_gives_it_later, needs_pe_sampling)
{
	build_dll_with_pdb("");
	output_of("mkdir -p store/ga/game.pdb/%1$s flat && mv game.pdb store/ga/game.pdb/%1$s && "
		  "mv game.dll kept.dll",
		  pdb_key());
	build_dll_with_pdb("-O1");
	output_of("mv kept.dll game.dll && cp game.pdb flat");
	record("", "--sample=4999 -- " BUSY);
	assert_every_stack_is_whole();
	assert_contains(folded(""), ";main;play;game.dll+0x");
	assert_lacks(folded(""), "step");

	output_of("rm game.dll && tracemark symbolize trace.dat -d flat");
	assert_lacks(folded(""), "step");
	assert_contains(folded("--symbols store"), ";play;game::World<300>::step;");
	output_of("tracemark symbolize trace.dat -d store");
	ck_assert(share_matching(TO_LEAF) > 0);
}

TEST_IF(without_llvm_frames_are_offsets_until_it_is_installed, needs_pe_sampling)
{
	const char *const bare = "PATH=$PWD/bin ";

	build_dll_with_dwarf();
	output_of("mkdir bin && ln -s $(command -v tracemark) $(command -v env) bin");
	record(bare, "--sample=4999 -- " BUSY);
	assert_every_stack_is_whole();
	assert_contains(folded(""), ";main;play;game.dll+0x");
	assert_contains(output_of("%s tracemark doctor", bare), "install llvm");
	assert_contains(run("%s tracemark symbolize trace.dat", bare).err, "package llvm");
	output_of("tracemark symbolize trace.dat");
	ck_assert(share_matching(TO_LEAF) > 0);
}

static const char *needs_bpf(void)
{
	if (needs_pe_sampling())
		return needs_pe_sampling();
	return access("/sys/kernel/btf/vmlinux", R_OK) == 0 ? NULL : "the kernel has no BTF";
}

static const struct {
	const char *prefix, *flags, *between;
} wines[] = {
	{ "", "-DTEB_SLOT=0x328 -DCFA_SLOT=0x88 -DDEPTH=8", "dispatch" },
	{ "", "-DTEB_SLOT=0x378 -DCFA_SLOT=0xa8 -DDEPTH=30000", "[unknown]+0x0" },
	{ WITHOUT_BPF, "-DTEB_SLOT=0x378 -DCFA_SLOT=0xa8 -DDEPTH=8", "dispatch" },
};

TEST_LOOP_IF(a_wait_on_wines_unix_stack_reaches_the_windows_caller, ARRAY_SIZE(wines), needs_bpf)
{
	struct table waits;
	size_t sleeps = 0, whole = 0;

	build_dll_with_pdb("");
	output_of("cc -O2 -g -shared -fPIC %s '" PE_PROGRAMS "two_stacks.c' -o ntdll.so",
		  wines[_i].flags);
	record(wines[_i].prefix, "--wait-stacks -- ./pe_host game.dll 10 ./ntdll.so");
	waits = rows_where(export_table("trace.dat", "samples"), "event", "wait");
	for (size_t i = 0; i < waits.rows; i++) {
		const char *stack = cell(waits, i, "stack");

		if (!strstr(stack, "unix_wait;usleep"))
			continue;
		sleeps++;
		if (!number(waits, i, "truncated")) {
			assert_contains(stack,
					format(";main;play;%s;unix_wait;", wines[_i].between));
			whole++;
		}
	}
	ck_assert_uint_ge(sleeps, 10);
	/* Without BPF, a wait has to last until the recorder gets to it. */
	ck_assert_uint_ge(whole, *wines[_i].prefix ? 1 : sleeps);
}
