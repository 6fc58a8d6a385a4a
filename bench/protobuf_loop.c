/*
 * Visits every field of a file's bundles and does nothing else, with nanopb's streaming decoder or
 * with ours. bench/perfetto builds it where nanopb is installed. Usage: protobuf_loop nanopb|own
 * FILE
 */
#include <fcntl.h>
#include <pb_decode.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "parser/perfetto/wire.h"

enum level {
	IN_FILE,
	IN_PACKET,
	IN_BUNDLE,
	IN_EVENT,
	IN_PAYLOAD,
	IN_COMPACT,
	IN_LIST,
	IN_BYTES,
};

/* What a sized field holds. */
static enum level level_within(enum level level, uint32_t number)
{
	if (level == IN_BUNDLE)
		return number == BUNDLE_EVENT ? IN_EVENT : IN_COMPACT;
	if (level == IN_COMPACT)
		return number == COMPACT_INTERN_TABLE ? IN_BYTES : IN_LIST;
	if (level == IN_PAYLOAD || (level == IN_PACKET && number != PACKET_FTRACE_EVENTS))
		return IN_BYTES;
	return level + 1;
}

/* NOLINTBEGIN(misc-no-recursion): the levels bound it */
static uint64_t sum_by_nanopb(pb_istream_t *stream, enum level level)
{
	uint64_t sum = 0, value;
	pb_wire_type_t type;
	pb_istream_t inner;
	uint32_t number;
	bool has_ended;

	while (level == IN_LIST && stream->bytes_left && pb_decode_varint(stream, &value))
		sum += value;
	while (level < IN_LIST && pb_decode_tag(stream, &type, &number, &has_ended)) {
		if (type == PB_WT_VARINT && pb_decode_varint(stream, &value)) {
			sum += value;
		} else if (pb_make_string_substream(stream, &inner)) {
			sum += sum_by_nanopb(&inner, level_within(level, number));
			pb_close_string_substream(stream, &inner);
		}
	}
	return sum;
}

static uint64_t sum_by_own(struct cursor bytes, enum level level)
{
	uint64_t sum = 0;

	while (level == IN_LIST && bytes.left)
		sum += wire_varint(&bytes);
	for (struct wire_field field; level < IN_LIST && wire_next(&bytes, &field);)
		sum += field.type == WIRE_VARINT
			       ? field.value
			       : sum_by_own(field.bytes, level_within(level, field.number));
	return sum;
}
/* NOLINTEND(misc-no-recursion) */

int main(int argc, char **argv)
{
	const int fd = argc == 3 ? open(argv[2], O_RDONLY | O_CLOEXEC) : -1;
	const size_t size = fd >= 0 ? (size_t)lseek(fd, 0, SEEK_END) : 0;
	const uint8_t *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
	pb_istream_t stream = pb_istream_from_buffer(bytes, size);

	if (argc != 3 || bytes == MAP_FAILED) {
		fputs("usage: protobuf_loop nanopb|own FILE\n", stderr);
		return 2;
	}
	printf("%llu\n",
	       (unsigned long long)(strcmp(argv[1], "own") == 0
					    ? sum_by_own(cursor_over(bytes, size, false), IN_FILE)
					    : sum_by_nanopb(&stream, IN_FILE)));
	return 0;
}
