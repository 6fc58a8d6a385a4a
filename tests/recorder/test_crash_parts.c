/* Crashes as a file holds them. */
#include "tests/support/scene.h"

struct option {
	uint8_t bytes[1024];
	size_t size;
};

static void add_part(struct option *option, uint32_t tag, const void *bytes, size_t size)
{
	memcpy(option->bytes + option->size, (uint32_t[]){ tag, (uint32_t)size }, 8);
	memcpy(option->bytes + option->size + 8, bytes, size);
	option->size += 8 + size;
}

#define ADD_WORDS(option, tag, ...) \
	add_part(option, tag, (uint32_t[]){ __VA_ARGS__ }, sizeof((uint32_t[]){ __VA_ARGS__ }))

/* The command, process 1, crashes in draw(), and so does process 2 in secret(). 3 has bad parts. */
static void write_crashes(void)
{
	static const char strings[] = "\0game\0main\0draw\0a:b.c\0secret";
	struct option option = { "tracemark\0\1", 12 };
	struct datgen *gen = plain_trace();

	add_part(&option, 1, strings, sizeof(strings));
	ADD_WORDS(&option, 3, 1, 1, 0);
	ADD_WORDS(&option, 4, 2, 0, 0, 3, 4, 12, 5, 0, 0);
	ADD_WORDS(&option, 5, 0, 16, 0, 0, 1, 0, 32, 0, 1, 1, 0, 48, 0, 2, 1);
	ADD_WORDS(&option, 6, 0, 0, 1, 1, 0, 2);
	ADD_WORDS(&option, 18, 90, 0, 1, 1);
	ADD_WORDS(&option, 80, 21, 0, 0xbeef, 1, 1, 11, 2, 1);
	ADD_WORDS(&option, 80, 31, 0, 0x77, 0, 2, 11, 3, 3);
	ADD_WORDS(&option, 80, 41, 0, 0, 0, 3, 11, 99, 0);
	ADD_WORDS(&option, 80, 41, 0, 0, 0, 3, 6, 1, 1);
	ADD_WORDS(&option, 80, 41, 0, 0, 0, 3, 11, 1);
	datgen_option(gen, 0x746d, option.bytes, option.size);
	datgen_define(gen, "signal", "signal_deliver", "s32 sig,long sa_handler");
	for (int tid = 1; tid <= 3; tid++)
		datgen_thread(gen, tid, tid, format("p%d", tid));
	play(gen, "20 0 1 signal_deliver 11|0\n"
		  "30 0 2 signal_deliver 11|0\n"
		  "40 0 3 signal_deliver 11|0\n");
}

TEST(the_report_has_the_address_and_the_frames_innermost_first)
{
	write_crashes();
	assert_rows("crashes", "tid address stack lines truncated",
		    "1|0x10000beef|main;draw|;a:b.c:12|0\n2|0x77|secret||1\n3||||\n");
	assert_contains(output_of("tracemark report " TRACE),
			"died of SIGSEGV at address 0x10000beef in thread p1 (tid 1)\n\n"
			"Its call stack, innermost first\n   0  draw at a:b.c:12\n   1  main\n\n");
	assert_contains(output_of("tracemark report " TRACE),
			"   0  secret\n  its outer frames could not be found\n");
}
END_TEST

TEST(a_shared_copy_has_the_crashes_of_kept_programs_alone)
{
	write_crashes();
	assert_contains(output_of("tracemark share " TRACE " -o copy.dat 2>&1"), "draw");
	assert_contains(output_of("tracemark report copy.dat"), "at address 0x10000beef");
	assert_lacks(output_of("tracemark report copy.dat"), "0x77");
	output_of("! grep -q secret copy.dat");
	output_of("tracemark share " TRACE " --keep p2 -o copy.dat && grep -q secret copy.dat");
	output_of("tracemark share " TRACE " --from 15ns -o copy.dat && ! grep -q draw copy.dat");
}
END_TEST
