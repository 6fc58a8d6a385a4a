#include "parser/perfetto/packets.h"

#include <zlib.h>
#include <zstd.h>

#include "format/perfetto_extensions.h"
#include "parser/perfetto/wire.h"

#define PACKET_TAG (TRACE_PACKET << 3 | WIRE_SIZED)
#define LONGEST_HEADER (1 + LONGEST_VARINT)
#define PACKETS_TO_RECOGNISE 8
#define READ_SIZE (256 * 1024)
/* Writers keep their packets under this size, and the search for one after damage relies on it. */
#define USUAL_PACKET_SIZE (512 * 1024)
#define USUAL_FIELD_COUNT 16
#define ZSTD_WINDOW_LOG 24

struct walk {
	const struct input *input;
	struct packet_visitor *visitor;
	struct error *error;
	ARRAY(uint8_t) window, unpacked;
	uint64_t window_offset;
	uint64_t unpacked_in_all, rejected_in_all;
	z_stream inflater;
	ZSTD_DCtx *zstd;
};

static bool is_protobuf(struct cursor message)
{
	for (struct wire_field field; wire_next(&message, &field);)
		continue;
	return !message.overrun;
}

/* It has no magic number, and its tag is a newline, so text must not pass for it. */
bool packets_recognise(struct cursor head)
{
	bool is_binary = false;

	for (size_t i = 0; i < PACKETS_TO_RECOGNISE && head.left; i++) {
		struct cursor packet;

		if (cursor_u8(&head) != PACKET_TAG)
			return false;
		packet = cursor_slice(&head, wire_varint(&head));
		if (!packet.overrun && !is_protobuf(packet))
			return false;
		if (wire_find(packet, OWN_FIELD).number)
			return true;
		/* What a tracing service wrote needs no second look, so damage may follow it. */
		if (wire_find(packet, PACKET_CLOCK_SNAPSHOT).bytes.left &&
		    wire_find(packet, PACKET_SEQUENCE_ID).value == 1)
			return true;
		for (size_t at = 0; at < packet.left; at++)
			is_binary |= packet.at[at] < '\t' || packet.at[at] > '~';
	}
	return is_binary;
}

/* At least `size` bytes from that offset, unless the file ends first. Offsets never go back. */
static struct cursor bytes_at(struct walk *walk, uint64_t offset, size_t size)
{
	const uint64_t end = walk->window_offset + walk->window.count;
	const size_t kept = offset < end ? (size_t)(end - offset) : 0;
	ssize_t added;

	if (kept >= size || (kept && end == walk->input->size))
		return cursor_over(walk->window.items + (offset - walk->window_offset), kept,
				   false);
	if (!array_reserve(&walk->window, size + READ_SIZE, walk->error))
		return (struct cursor){ 0 };
	memmove(walk->window.items, walk->window.items + walk->window.count - kept, kept);
	added = input_read(walk->input, walk->window.items + kept, size + READ_SIZE - kept,
			   offset + kept);
	if (added < 0)
		error_set_errno(walk->error, "cannot read it");
	walk->window_offset = offset;
	walk->window.count = kept + (size_t)MAX(added, 0);
	return cursor_over(walk->window.items, walk->window.count, false);
}

static bool make_room_to_unpack(struct walk *walk)
{
	return walk->unpacked.count < MAX_PERFETTO_PACKET &&
	       array_reserve(&walk->unpacked, walk->unpacked.count + READ_SIZE, walk->error);
}

/* These two keep what they could unpack, and return whether that is all. */

static bool inflate_packets(struct walk *walk, struct cursor packed)
{
	z_stream *stream = &walk->inflater;
	int status = stream->state ? inflateReset(stream) : inflateInit2(stream, MAX_WBITS + 32);

	stream->next_in = (Bytef *)(uintptr_t)packed.at; /* NOLINT(performance-no-int-to-ptr) */
	stream->avail_in = (uInt)packed.left;
	while (status == Z_OK && make_room_to_unpack(walk)) {
		stream->next_out = walk->unpacked.items + walk->unpacked.count;
		stream->avail_out = READ_SIZE;
		status = inflate(stream, Z_NO_FLUSH);
		walk->unpacked.count += READ_SIZE - stream->avail_out;
	}
	if (status == Z_MEM_ERROR)
		error_no_memory(walk->error);
	/* Where the stream is damaged and not merely cut, what came out of it is garbled. */
	if (status == Z_DATA_ERROR)
		walk->unpacked.count = 0;
	return status == Z_STREAM_END;
}

static bool unzstd_packets(struct walk *walk, struct cursor packed)
{
	ZSTD_inBuffer in = { packed.at, packed.left, 0 };

	if (!walk->zstd && !(walk->zstd = ZSTD_createDCtx()))
		return error_no_memory(walk->error);
	ZSTD_DCtx_reset(walk->zstd, ZSTD_reset_session_only);
	ZSTD_DCtx_setParameter(walk->zstd, ZSTD_d_windowLogMax, ZSTD_WINDOW_LOG);
	while (make_room_to_unpack(walk)) {
		ZSTD_outBuffer out = { walk->unpacked.items + walk->unpacked.count, READ_SIZE, 0 };
		const size_t wanted = ZSTD_decompressStream(walk->zstd, &out, &in);

		if (ZSTD_isError(wanted))
			return false;
		walk->unpacked.count += out.pos;
		if (in.pos == in.size && (!wanted || out.pos < out.size))
			return !wanted;
	}
	return false;
}

static bool visit_compressed(struct walk *walk, struct wire_field packed)
{
	const uint64_t most =
		MIN(walk->input->size, MAX_UNPACKED_SIZE) * MAX_UNPACKED_RATIO + UNPACKED_ALLOWANCE;
	struct cursor packets;
	bool is_whole;

	walk->unpacked.count = 0;
	is_whole = packed.number == PACKET_ZSTD_PACKETS ? unzstd_packets(walk, packed.bytes)
							: inflate_packets(walk, packed.bytes);
	walk->unpacked_in_all += walk->unpacked.count;
	if (walk->unpacked_in_all > MIN(most, MAX_UNPACKED_SIZE))
		return error_set(walk->error,
				 "its packets unpack to more than %s, the limit for its size",
				 size_label(MIN(most, MAX_UNPACKED_SIZE)).text);
	packets = cursor_over(walk->unpacked.items, walk->unpacked.count, false);
	for (struct wire_field field;
	     !walk->error->failed && wire_next_of(&packets, TRACE_PACKET, &field);)
		is_whole &= walk->visitor->packet(walk->visitor, field.bytes);
	if (walk->unpacked.count < MAX_PERFETTO_PACKET)
		return is_whole && !packets.overrun;
	walk->visitor->trouble(walk->visitor, PACKET_TOO_LARGE);
	return true;
}

/* Writers put compressed packets in a packet of their own. They may be cut short. */
static bool find_compressed(struct cursor packet, struct wire_field *packed)
{
	const uint64_t tag = wire_varint(&packet);
	uint64_t size;

	if (tag != (PACKET_DEFLATED_PACKETS << 3 | WIRE_SIZED) &&
	    tag != (PACKET_ZSTD_PACKETS << 3 | WIRE_SIZED))
		return false;
	size = wire_varint(&packet);
	*packed = (struct wire_field){ .number = (uint32_t)(tag >> 3),
				       .bytes = cursor_slice(&packet, MIN(size, packet.left)) };
	return true;
}

static bool visit(struct walk *walk, struct cursor packet)
{
	struct wire_field packed;

	return find_compressed(packet, &packed) ? visit_compressed(walk, packed)
						: walk->visitor->packet(walk->visitor, packet);
}

/* The fields within a packet may pass for packets, but they do not name a sequence. */
static bool take_plausible_packet(struct cursor *bytes)
{
	struct cursor packet;
	struct wire_field field;
	bool is_plausible = false;

	if (cursor_u8(bytes) != PACKET_TAG)
		return false;
	packet = cursor_slice(bytes, wire_varint(bytes));
	for (size_t i = 0; i < USUAL_FIELD_COUNT && wire_next(&packet, &field); i++)
		is_plausible |= field.type == WIRE_VARINT
					? field.number == PACKET_SEQUENCE_ID
					: field.number == PACKET_DEFLATED_PACKETS ||
						  field.number == PACKET_ZSTD_PACKETS;
	return is_plausible && !packet.left && !packet.overrun;
}

/* Where two packets in a row begin, or a last one; else the file's end. */
static uint64_t find_packets(struct walk *walk, uint64_t offset)
{
	for (; offset < walk->input->size && !walk->error->failed; offset++) {
		struct cursor bytes =
			bytes_at(walk, offset, 2 * (USUAL_PACKET_SIZE + LONGEST_HEADER));

		if (take_plausible_packet(&bytes) && (!bytes.left || take_plausible_packet(&bytes)))
			return offset;
	}
	return walk->input->size;
}

/* A packet that runs past the file's end was cut, unless others follow its start. */
static uint64_t step_over_end(struct walk *walk, uint64_t offset, size_t header)
{
	const uint64_t next = find_packets(walk, offset + 1);
	struct wire_field packed;

	if (next == walk->input->size && next - offset <= MAX_PERFETTO_PACKET) {
		walk->window.count = 0;
		walk->window_offset = offset;
		if (find_compressed(
			    cursor_at(bytes_at(walk, offset, (size_t)(next - offset)), header),
			    &packed))
			visit_compressed(walk, packed);
	}
	walk->visitor->trouble(walk->visitor,
			       next == walk->input->size ? PACKETS_CUT : PACKETS_DAMAGED);
	return next;
}

/* Returns where the next packet begins. */
static uint64_t take_packet(struct walk *walk, uint64_t offset)
{
	struct cursor bytes = bytes_at(walk, offset, LONGEST_HEADER);
	const size_t available = bytes.left;
	const bool has_tag = cursor_u8(&bytes) == PACKET_TAG;
	const uint64_t size = wire_varint(&bytes);
	const size_t header = available - bytes.left;

	if (has_tag && (bytes.overrun || size > walk->input->size - offset - header))
		return step_over_end(walk, offset, header);
	if (has_tag && size > MAX_PERFETTO_PACKET) {
		walk->visitor->trouble(walk->visitor, PACKET_TOO_LARGE);
		return find_packets(walk, offset + 1);
	}
	if (has_tag) {
		if (size > bytes.left)
			bytes = cursor_at(bytes_at(walk, offset, header + (size_t)size), header);
		if (visit(walk, cursor_slice(&bytes, size)))
			return offset + header + size;
	}
	walk->visitor->trouble(walk->visitor, PACKETS_DAMAGED);
	/* Its size may be what is damaged, but looking inside every one could take quadratic time.
	 */
	walk->rejected_in_all += has_tag ? size : 0;
	return find_packets(walk, has_tag && walk->rejected_in_all / 4 > walk->input->size
					  ? offset + header + size
					  : offset + 1);
}

void packets_walk(const struct input *input, struct packet_visitor *visitor, struct error *error)
{
	struct walk walk = { .input = input, .visitor = visitor, .error = error };

	for (uint64_t offset = 0; offset < input->size && !error->failed;)
		offset = take_packet(&walk, offset);
	inflateEnd(&walk.inflater);
	ZSTD_freeDCtx(walk.zstd);
	free(walk.window.items);
	free(walk.unpacked.items);
}
