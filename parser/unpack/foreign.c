#include "parser/unpack/foreign.h"

#include "common/memory.h"

#define PERFETTO_PACKET_TAG 0x0a /* field 1, with a length */
#define PACKETS_TO_CHECK 8

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_64_BITS = 1,
	WIRE_SIZED = 2,
	WIRE_32_BITS = 5,
};

static uint64_t take_varint(struct cursor *bytes)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 70; shift += 7) {
		const uint8_t byte = cursor_u8(bytes);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return value;
}

static bool is_protobuf(struct cursor message)
{
	while (message.left) {
		const uint64_t tag = take_varint(&message);

		if (tag < 8)
			return false;
		switch (tag & 7) {
		case WIRE_VARINT:
			take_varint(&message);
			break;
		case WIRE_SIZED:
			cursor_skip(&message, take_varint(&message));
			break;
		case WIRE_64_BITS:
		case WIRE_32_BITS:
			cursor_skip(&message, (tag & 7) == WIRE_64_BITS ? 8 : 4);
			break;
		default:
			return false;
		}
	}
	return !message.overrun;
}

/* It has no magic number, and its tag is a newline, so text must not pass for it. */
static bool is_perfetto(struct cursor head)
{
	bool is_binary = false;

	for (size_t i = 0; i < PACKETS_TO_CHECK && head.left; i++) {
		struct cursor packet;

		if (cursor_u8(&head) != PERFETTO_PACKET_TAG)
			return false;
		packet = cursor_slice(&head, take_varint(&head));
		if (!packet.overrun && !is_protobuf(packet))
			return false;
		for (size_t at = 0; at < packet.left; at++)
			is_binary |= packet.at[at] < '\t' || packet.at[at] > '~';
	}
	return is_binary;
}

/* An object or an array of objects. "[" alone also opens lines of the kernel's log. */
static bool is_json(struct text text)
{
	text = text_trim(text);
	if (text_take(&text, TEXT("[")))
		text = text_trim(text);
	return text_take(&text, TEXT("{")) && text_starts_with(text_trim(text), TEXT("\""));
}

const char *describe_foreign(struct cursor head)
{
	static const char perf[] =
		"a perf.data file, which 'perf report' reads; 'tracemark record --sample' takes samples too";
	static const char tracy[] = "a Tracy capture, which only Tracy reads";
	static const char packed[] = "a 7-Zip or RAR archive, which has to be unpacked first";
	static const struct {
		const char *magic, *description;
	} magics[] = {
		{ "PERFILE2", perf },
		{ "2ELIFREP", perf },
		{ "PERFFILE", perf },
		{ "tr\xfdP", tracy },
		{ "tlZ\4", tracy },
		{ "tZst", tracy },
		{ "7z\xbc\xaf\x27\x1c", packed },
		{ "Rar!\x1a\x07", packed },
	};
	const struct text text = { (const char *)head.at, head.left };

	for (size_t i = 0; i < ARRAY_SIZE(magics); i++)
		if (text_starts_with(text, text_of(magics[i].magic)))
			return magics[i].description;
	if (is_json(text))
		return text_find(text, TEXT("\"traceEvents\"")) || text_find(text, TEXT("\"ph\""))
			       ? "a Chrome JSON trace, which ui.perfetto.dev opens; tracemark writes those but does not read them"
			       : "JSON, and not a trace that tracemark reads";
	if (is_perfetto(head))
		return "a Perfetto trace, which ui.perfetto.dev opens; 'traceconv systrace' makes text of it that tracemark reads";
	return NULL;
}
