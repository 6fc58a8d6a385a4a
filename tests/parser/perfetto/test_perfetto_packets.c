/* The file around the events: compression, damage, limits and sheer length. */
#include <stdlib.h>

#include "tests/parser/perfetto/perfetto.h"
#include "tests/parser/perfetto/protogen.h"

#define HEAD "1{10:1 6{1{1:6 2:1}}} 1{10:1 60{1:2 4{1:5 2:6}}}"
#define INSTANT(time, name) "1{10:1 8:" #time " 11{9:3 11:2 23:'" name "'}}"

TEST(compressed_packets_are_read_and_unknown_ones_counted)
{
	json_t *info;

	write_pftrace(HEAD "1{50z{" INSTANT(
		300,
		"deflated") "1{10:1 39{1:1}}}}"
			    "1{133s{" INSTANT(100, "zstd") "}}" INSTANT(
				    200,
				    "plain") "1{10:1 39{1:1}} 1{10:1 98:7 8:5 11{9:3 23:'of another machine'}}");
	assert_pftrace("messages", "text", "zstd\nplain\ndeflated\n");
	info = parse_json(output_of("tracemark info --strict --json " PFTRACE));
	ck_assert_int_eq(json_int_at(info, "events_by_name/skipped:packet_39"), 2);
	ck_assert_int_eq(json_int_at(info, "events"), 3);
}

#define MESSAGES 400

static char *write_messages(bool compresses, size_t *size)
{
	const char *packets = "";

	for (int i = 0; i < MESSAGES; i++)
		packets = format("%s 1{10:1 8:%d 11{9:3 11:2 23:'message %u'}}", packets, 100 + i,
				 (unsigned int)i * 2654435761u);
	write_pftrace(format(compresses ? HEAD "1{50z{%s}}" : HEAD "%s", packets));
	return read_file(PFTRACE, size);
}

TEST_LOOP(a_cut_file_gives_what_comes_before_the_cut, 2)
{
	size_t size, fewer = MESSAGES;
	const char *whole = write_messages(_i, &size), *all = rows_of(PFTRACE, "messages", "text");

	for (size_t kept = size - 29; kept > size / 3; kept -= size / 7) {
		struct result result;
		struct table table;

		write_file("cut", whole, kept);
		result = run("tracemark export cut --table messages");
		table = parse_csv(result.out);
		ck_assert_int_eq(result.status, 0);
		assert_contains(result.err, "cut short");
		ck_assert(table.rows > 0 && table.rows < fewer);
		ck_assert(strstr(all, columns_of(table, "text")) == all);
		fewer = table.rows;
	}
}

TEST_LOOP(damage_costs_only_the_packets_that_it_touches, 3)
{
	static const int fillers[] = { 0, 0xff, 0x0a };
	size_t size;
	char *bytes = write_messages(false, &size);
	struct result result;

	memset(bytes + size / 2, fillers[_i], 100);
	write_file(PFTRACE, bytes, size);
	result = run("tracemark export " PFTRACE " --table messages");
	ck_assert_int_eq(result.status, 0);
	assert_contains(result.err, "damaged");
	ck_assert_uint_ge(parse_csv(result.out).rows, MESSAGES - 5);
	assert_pftrace("gaps", "reason", "damaged\n");
	ck_assert_int_eq(run("tracemark info --strict " PFTRACE).status, 3);
}

TEST(a_packet_past_the_limit_is_skipped)
{
	const size_t size = 33 << 20;
	char *text = keep(calloc(size + 1, 1));

	write_pftrace(format(HEAD INSTANT(100, "a") "1{10:1 39{1:'%s'}}" INSTANT(200, "b"),
			     (char *)memset(text, 'x', size)));
	assert_pftrace("messages", "text", "a\nb\n");
	assert_contains(run("tracemark info " PFTRACE).err, "the limit");
}

TEST_LOOP(too_many_cpus_or_kinds_of_event_are_refused, 2)
{
	FILE *file = fopen(PFTRACE, "we");
	struct result result;

	protogen_write(file, _i ? HEAD : HEAD "1{10:1 1{1:8192}}");
	for (int id = 1000; _i && id < 10000; id++)
		protogen_write(file, format("1{10:1 1{2{1:1 %d{}}}}", id));
	fclose(file);
	result = run("tracemark info " PFTRACE);
	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, "limit");
}

/* More than is sorted in memory at once, in an order that makes every run overlap the others. */
TEST(a_long_file_comes_out_in_time_order)
{
	const int count = 150000;
	FILE *file = fopen(PFTRACE, "we");
	char packet[80];

	protogen_write(file, HEAD);
	for (int i = 0; i < count; i++) {
		const int time = i % 50 * (count / 50) + i / 50;

		snprintf(packet, sizeof(packet), "1{10:1 8:%d 11{9:3 11:2 23:'%d'}}", time / 2,
			 time);
		protogen_write(file, packet);
	}
	fclose(file);
	ck_assert_str_eq(output_of("tracemark export " PFTRACE " --table messages | "
				   "awk -F, 'NR > 1 && $5 == NR - 2 { n++ } END { print n }'"),
			 format("%d\n", count));
}
