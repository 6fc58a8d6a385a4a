/* Names for JIT code that moves or is replaced. */
#include <inttypes.h>
#include <unistd.h>

#include "symbols/jit_dump.h"
#include "tests/symbols/jit_writer.h"
#include "tests/symbols/sampled.h"

#define BUILD_JIT \
	"cc -O1 -pthread -I'" SOURCE_DIR "' -o jit '" SOURCE_DIR "/tests/symbols/programs/jit.c'"

static void note_code(void *context, const struct jit_code *code)
{
	const char **list = context;

	*list = format("%s%" PRId64 " %" PRIx64 " %" PRIu64 " %.*s\n", *list, code->time,
		       code->address, code->size, TEXT_ARGS(code->name));
}

static const char *codes_in(FILE *dump)
{
	struct error error = { 0 };
	const char *list = "";

	ck_assert(fflush(dump) == 0);
	jit_dump_read(fileno(dump), note_code, &list, &error);
	ck_assert(!error.failed);
	return list;
}

TEST_LOOP(loads_and_moves_are_read_and_the_rest_is_skipped, 2)
{
	FILE *dump = fopen("dump", "w+");

	jit_write_header(dump, (uint64_t)_i);
	jit_write_load(dump, 10, 7, 0x1000, 9000, "large");
	jit_write_record(dump, 2, 15, (uint64_t[]){ 0x1000, 0 }, 2, 0);
	jit_write_move(dump, 20, 7, 0x1000, 0x8000, 9000);
	jit_write_move(dump, 30, 99, 0x1000, 0x9000, 16);
	jit_write_load(dump, 40, 8, 0x1000, 0, "empty");
	ck_assert_str_eq(codes_in(dump), _i ? "0 1000 9000 large\n0 8000 9000 large\n"
					    : "10 1000 9000 large\n20 8000 9000 large\n");
	fclose(dump);
}
END_TEST

TEST(a_dump_that_is_cut_gives_the_names_that_are_whole)
{
	const off_t first_name_end = 40 + 56 + 4, second_name_end = first_name_end + 8 + 56 + 4;
	FILE *dump = fopen("dump", "w+");

	jit_write_header(dump, 0);
	jit_write_load(dump, 1, 1, 0x10, 8, "one");
	jit_write_load(dump, 2, 2, 0x20, 8, "two");
	fflush(dump);
	for (off_t size = ftello(dump); size >= 0; size--) {
		ck_assert(ftruncate(fileno(dump), size) == 0);
		ck_assert_str_eq(codes_in(dump), size >= second_name_end
							 ? "1 10 8 one\n2 20 8 two\n"
						 : size >= first_name_end ? "1 10 8 one\n"
									  : "");
	}
	fclose(dump);
}
END_TEST

static void assert_phase(const char *file, const char *zone, const char *right, const char *wrong)
{
	const char *stacks = output_of("tracemark export %s --format folded --zone %s", file, zone);

	assert_contains(stacks, right);
	assert_lacks(stacks, wrong);
	assert_lacks(stacks, "[jit]");
}

TEST_LOOP_IF(each_sample_has_the_name_of_its_own_time, 2, needs_x86_sampling)
{
	const char *file = _i ? "trace-001.dat" : "trace.dat";

	output_of(BUILD_JIT);
	/* The shell's death saves a snapshot, after the dump is complete. */
	ck_assert_int_eq(
		run(RECORD_DWARF " %s -- sh -c './jit && exit 139'", _i ? "--ring" : "").status,
		139);
	assert_phase(file, "loaded", ";run;first ", "second");
	assert_phase(file, "moved", ";run;first ", "second");
	assert_phase(file, "reused", ";run;second ", "first");
}
END_TEST

TEST_IF(a_dump_of_another_user_is_not_believed, needs_x86_sampling)
{
	FILE *dump = fopen("jit-1.dump", "w");
	struct mapped_file file = { .pid = (uint32_t)getpid(),
				    .path = keep(realpath("jit-1.dump", NULL)) };
	struct binary jit;

	fclose(dump);
	unsetenv("SUDO_UID");
	binary_init(&jit, MODULE_JIT, "perf-1.map");
	jit.jit_owner = getuid() + 1;
	jit_dump_open(&jit, &file);
	ck_assert_int_lt(jit.debug_fd, 0);
	jit.jit_owner = getuid();
	jit_dump_open(&jit, &file);
	ck_assert_int_ge(jit.debug_fd, 0);
	binary_finish(&jit);
}
END_TEST
