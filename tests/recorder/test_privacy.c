/* What a recording, and the files made from it, keep from those who get them. */
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/siphash.h"
#include "format/dat_layout.h"
#include "format/ring_page.h"
#include "recorder/saving/lineage.h"
#include "recorder/saving/scrub.h"
#include "tests/recorder/flight.h"

/* Runs tax-return/x outside the command, and own-folder/y inside, while `record` records. */
static void record_beside_a_stranger(const char *record)
{
	output_of("mkdir tax-return own-folder && cp /bin/true tax-return/x && "
		  "cp /bin/true own-folder/y");
	run("(" AWAIT("ready") "; ./tax-return/x; touch done) & %s", record);
}

#define OWN_WORK "./own-folder/y; " HITCHES " touch ready until done say hello"

static bool file_has(const char *path, const char *text)
{
	size_t size;
	const char *bytes = read_file(path, &size);

	return memmem(bytes, size, text, strlen(text));
}

/* Counts the addresses in the kernel's code, in binary and in text. */
static size_t count_kernel_addresses(const char *path)
{
	const uint64_t start = strtoull(output_of("grep -m1 ' _stext$' /proc/kallsyms"), NULL, 16);
	const uint64_t end = strtoull(output_of("grep -m1 ' _etext$' /proc/kallsyms"), NULL, 16);
	size_t size, count = 0;
	const char *bytes = read_file(path, &size);

	ck_assert(start < end);
	for (size_t i = 0; i + sizeof(uint64_t) <= size; i += sizeof(uint32_t)) {
		uint64_t word;

		memcpy(&word, bytes + i, sizeof(word));
		count += word >= start && word < end && (uint32_t)word;
	}
	return count + file_has(path, format("%jx", (uintmax_t)start >> 28));
}

TEST_LOOP_IF(no_path_of_a_stranger_and_no_kernel_address_is_stored, 4, needs_recording)
{
	static const char *const ways[][2] = {
		{ RECORD " -- sh -c '" OWN_WORK "'", "trace.dat" },
		{ RECORD " --wait-stacks -- sh -c '" OWN_WORK "'", "trace.dat" },
		{ RECORD " --before 1h --after 0 -- sh -c '" OWN_WORK " snapshot now'",
		  "trace-001.dat" },
		{ "exec 8<" INSTANCES " && flock -s 8 && " RECORD
		  " --wait-stacks -- sh -c '" OWN_WORK
		  " play 1200; kill -KILL $PPID'; tracemark recover trace.dat",
		  "trace.dat" },
	};
	const char *file = ways[_i][1];

	record_beside_a_stranger(ways[_i][0]);
	ck_assert(file_has(file, "own-folder/y"));
	ck_assert(!file_has(file, "tax-return"));
	ck_assert_uint_eq(count_kernel_addresses(file), 0);
	output_of("trace-cmd report %s | grep -q 'tracing_mark_write: hello'", file);
	output_of("trace-cmd report %s | grep -q ' x-[0-9]* .*sched_process_exec: *filename= pid'",
		  file);
	if (_i % 2)
		assert_contains(output_of("tracemark export %s --format folded --event wait", file),
				";schedule");
}

TEST_LOOP_IF(events_that_the_user_names_stay_whole, 2, needs_recording)
{
	record_beside_a_stranger(
		format("exec 8<" INSTANCES " && flock -s 8 && " RECORD
		       " -e sched_process_exec -e hrtimer_expire_entry -- sh -c '" OWN_WORK "%s",
		       _i ? "; kill -KILL $PPID'; tracemark recover trace.dat" : "'"));
	ck_assert(file_has("trace.dat", "tax-return/x"));
	ck_assert_uint_gt(count_kernel_addresses("trace.dat"), 0);
}

/* The second time, one of the two events is whole and the other is not. */
TEST_LOOP_IF(events_can_still_be_joined_by_address, 2, needs_recording)
{
	output_of(RECORD " %s -- sh -c 'sleep 0.05; sleep 0.05'",
		  _i ? "-e hrtimer_expire_exit" : "");
	output_of("for end in entry exit; do trace-cmd report -R trace.dat | sed -nE "
		  "\"s/.*hrtimer_expire_$end: *hrtimer=([^ ]*).*/\\1/p\" | sort -u >$end; done");
	ck_assert_uint_ge(count_of(output_of("comm -12 entry exit"), "\n"), 2);
	ck_assert_int_eq(file_has("entry", "0xffff"), _i);
}

TEST_IF(only_the_kernels_strings_that_events_point_to_are_stored, needs_recording)
{
	output_of(RECORD " -i -e rcu:rcu_utilization -- sleep 0.02");
	output_of("trace-cmd report trace.dat >text");
	ck_assert_int_eq(file_has("text", "rcu_utilization:"), file_has("text", "context switch"));
	output_of(RECORD " -- sleep 0.02");
	ck_assert(!file_has("trace.dat", "Start context switch"));
}

#define PAGE 128

/* A page of an event, a filtered event and nothing more, in which every other byte is stale. */
TEST(stale_bytes_are_zeroed_and_a_second_scrub_changes_nothing)
{
	static const char fields[] = "\tfield:char comm[12];\toffset:8;\tsize:12;\tsigned:0;\n"
				     "\tfield:void * owner;\toffset:24;\tsize:8;\tsigned:0;\n\n"
				     "print fmt: \"\"\n";
	const uint64_t address = 0xffff888012345678;
	const struct {
		uint32_t header;
		uint16_t id, flags;
		uint32_t tid;
		char comm[12];
	} event = { HOST_IS_BIG_ENDIAN ? 9u << RING_DELTA_BITS : 9, 7, 0, 1, "game\0#######" };
	const uint32_t padding[] = { HOST_IS_BIG_ENDIAN ? 29u << RING_DELTA_BITS | 1 : 29 | 1 << 5,
				     20 };
	struct error error = { 0 };
	struct layout layout = { 0 };
	struct page_stream stream = { scratch_open(&error), PAGE, false };
	char page[PAGE], scrubbed[2][PAGE];
	uint64_t id = 0;

	memset(page, '#', sizeof(page));
	ring_page_put_header(page, 1, 40 + 24, sizeof(uint64_t));
	memcpy(page + 16, &event, sizeof(event));
	memcpy(page + 44, &address, sizeof(address));
	memcpy(page + 56, padding, sizeof(padding));
	ck_assert(write_all(stream.fd, page, sizeof(page)) && layout_invent(&layout, &error));
	layout.cpus = 1;
	layout.page_size = PAGE;
	layout_add_own_format(&layout, strdup(format(EVENT_FORMAT_HEAD "%s", "some", 7, fields)),
			      &error);
	for (size_t i = 0; i < 2; i++) {
		struct scrub *scrub = scrub_create(&layout, &error);

		ck_assert(scrub && scrub_streams(scrub, &stream));
		ck_assert_int_eq(read_at(stream.fd, scrubbed[i], PAGE, 0), PAGE);
		id = scrub_address(scrub, address);
		scrub_destroy(scrub);
	}
	layout_finish(&layout);
	close(stream.fd);
	ck_assert_uint_lt(id, UINT64_C(1) << 48);
	for (size_t i = 0; i < PAGE; i++)
		if (page[i] == '#')
			page[i] = 0;
	memcpy(page + 44, &id, sizeof(id));
	ck_assert_mem_eq(scrubbed[0], page, PAGE);
	ck_assert_mem_eq(scrubbed[1], page, PAGE);
}

TEST(an_id_that_is_used_again_changes_its_descent)
{
	struct lineage lineage = { 0 };
	struct error error = { 0 };

	lineage_note_fork(&lineage, 50, 7, 3, &error);
	lineage_note_fork(&lineage, 20, 2, 3, &error);
	lineage_note_fork(&lineage, 10, 1, 2, &error);
	lineage_note_fork(&lineage, 60, 3, 4, &error);
	lineage_trace(&lineage, 1, &error);
	ck_assert(!lineage_includes(&lineage, 3, 19));
	ck_assert(lineage_includes(&lineage, 3, 49));
	ck_assert(!lineage_includes(&lineage, 3, 50));
	ck_assert(!lineage_includes(&lineage, 4, 70));
	lineage_finish(&lineage);
}

/* The vector for eight bytes, from SipHash's reference implementation. */
TEST(addresses_are_hashed_with_siphash)
{
	const uint64_t key[] = { 0x0706050403020100, 0x0f0e0d0c0b0a0908 };

	ck_assert_uint_eq(siphash_word(key, 0x0706050403020100), 0x93f5f5799a932462);
}

TEST_IF(arguments_are_stored_only_on_request, needs_recording)
{
	output_of(RECORD " -b 64 -- /usr/bin/env TOKEN=hunter2 true");
	ck_assert(!file_has("trace.dat", "hunter2"));
	ck_assert_str_eq(json_string_at(parse_json(output_of("tracemark info --json trace.dat")),
					"host_facts/command"),
			 "env");
	output_of(RECORD " -b 64 --keep-arguments -- /usr/bin/env TOKEN=hunter2 true");
	ck_assert(file_has("trace.dat", "/usr/bin/env TOKEN=hunter2 true"));
}

#define COPY_EXAMPLE "cp " SOURCE_DIR "/libmarker/examples/game.dat trace.dat"

TEST(outputs_are_no_more_readable_than_their_trace)
{
	static const char *const cases[][2] = {
		{ "chmod 600 trace.dat", "600\n" },
		{ "chmod 440 trace.dat", "640\n" },
		{ "chmod 644 trace.dat", "644\n" },
		{ "chmod 644 trace.dat; umask 077", "600\n" },
		{ "chmod 600 trace.dat; touch out.json out.html", "600\n" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		ck_assert_str_eq(output_of("umask 022; rm -rf ./*; " COPY_EXAMPLE "; %s; "
					   "tracemark export trace.dat -o out.json && "
					   "tracemark report - --html out.html <trace.dat && "
					   "tracemark export trace.dat -o tables/ && "
					   "stat -c %%a out.* tables/* | uniq",
					   cases[i][0]),
				 cases[i][1]);
	ck_assert_str_eq(output_of("umask 022; cat trace.dat | tracemark export - -o piped.json; "
				   "stat -c %%a piped.json"),
			 "600\n");
}

TEST_IF(an_output_is_closed_to_another_group_and_belongs_to_sudos_caller, needs_recording)
{
	ck_assert_str_eq(
		output_of("umask 022; " COPY_EXAMPLE "; chown 65534:65534 trace.dat; "
			  "chmod 640 trace.dat; "
			  "env -u SUDO_UID tracemark export trace.dat -o roots.json; "
			  "SUDO_UID=65534 SUDO_GID=65534 tracemark export trace.dat -o own.json; "
			  "stat -c '%%u %%a' roots.json own.json"),
		"0 600\n65534 640\n");
}
