/* What a recording says about its machine, and a program about itself. */
#include <sys/utsname.h>

#include "format/dat_layout.h"
#include "format/private_option.h"
#include "recorder/saving/host_facts.h"
#include "tests/libmarker/annotations/annotated.h"

static void put_file(const char *path, const char *text)
{
	output_of("mkdir -p \"$(dirname %s)\"", path);
	write_file(path, text, strlen(text));
}

TEST(facts_come_from_proc_and_sys)
{
	char *command[] = { "./game", "two words", "it's", "", NULL };
	const struct run_facts run = {
		.command = command, .keeps_arguments = true, .started = 86400, .marker_cost_ns = 650
	};
	struct datgen *gen = plain_trace();
	struct error error = { 0 };
	struct buffer option;
	json_t *facts;

	put_file("proc/cpuinfo", "processor\t: 0\nmodel\t: 144\nmodel name\t: Some APU 0405\n");
	put_file("proc/meminfo", "MemTotal:       15625000 kB\n");
	put_file("etc/os-release", "NAME=Other\nPRETTY_NAME=\"Some \033OS\"\n");
	put_file("sys/class/drm/card0/device/uevent", "DRIVER=amdgpu\nPCI_ID=1002:163F\n");
	put_file("sys/class/drm/card0-eDP-1/device/uevent", "");
	put_file("sys/class/drm/card1/device/uevent", "DRIVER=nvidia\nPCI_ID=10DE:2684\n");
	put_file("sys/class/drm/card1/device/driver/module/version", "550.1\n");
	buffer_init(&option, &error);
	private_option_begin(&option);
	host_facts_put_parts_from(".", &run, &option);
	datgen_option(gen, DAT_OPTION_PRIVATE, option.start, buffer_text(&option).length);
	buffer_finish(&option);
	datgen_save(gen, TRACE);

	facts = json_at(summary_of("info"), "host_facts");
	ck_assert_str_eq(json_string_at(facts, "cpu"), "Some APU 0405");
	ck_assert_str_eq(json_string_at(facts, "memory"), "16.0 GB");
	ck_assert_str_eq(json_string_at(facts, "system"), "Some \033OS");
	ck_assert_str_eq(
		json_string_at(facts, "gpu"),
		"card0: amdgpu, PCI 1002:163F; card1: nvidia, PCI 10DE:2684, version 550.1");
	ck_assert_str_eq(json_string_at(facts, "command"), "./game 'two words' 'it'\\''s' ''");
	ck_assert_str_eq(json_string_at(facts, "time"), "1970-01-02T00:00:00Z");
	ck_assert_str_eq(json_string_at(facts, "marker_cost"), "650 ns");
	assert_contains(output_of("tracemark info " TRACE), "cpu           Some APU 0405\n");
	assert_lacks(output_of("tracemark info " TRACE), "\033");
}

TEST(a_process_has_one_value_for_each_key)
{
	json_t *facts;

	write_markers("1 1 forest\t[tm i level]\n"
		      "2 3 menu\t[tm i level]\n"
		      "3 2 cave, ctx\\=1\t[tm i level]\n"
		      "4 1 (end_ctx=1)\n");
	facts = json_at(summary_of("info"), "program_facts");
	ck_assert_uint_eq(json_array_size(facts), 2);
	ck_assert_str_eq(json_string_at(facts, "0/value"), "cave, ctx=1");
	ck_assert_int_eq(json_int_at(facts, "1/pid"), 3);
	assert_rows("messages", "text", "");
}

TEST_IF(a_recording_holds_its_hosts_facts, needs_recording)
{
	struct utsname host;
	json_t *info;

	uname(&host);
	output_of(RECORD " --no-default-events --keep-arguments -- true 'a b'");
	info = summary_of("info");
	assert_contains(json_string_at(info, "host_facts/kernel"), host.release);
	ck_assert_str_eq(json_string_at(info, "host_facts/command"), "true 'a b'");
	assert_contains(json_string_at(info, "host_facts/memory"), "B");
	assert_contains(json_string_at(info, "host_facts/marker_cost"), "s");
	/* The markers that measured the cost are not in it. */
	assert_lacks(recorded_markers(), "update");
}
