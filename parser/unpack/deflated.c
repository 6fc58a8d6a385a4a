/* Streams of gzip, and of zlib as `atrace -z` writes them after its heading. */
#include <zlib.h>

#include "parser/unpack/wrapper.h"

#define EITHER_HEADER (MAX_WBITS + 32)
#define LONGEST_HEADING 256

struct inflater {
	z_stream stream;
	const struct input *input;
	uint64_t offset;
	struct unwrapped result;
	bool has_ended;
	uint8_t packed[64 * 1024], data[HEAD_SIZE];
};

static void refill(struct inflater *inflater, struct search *search)
{
	const ssize_t size = input_read(inflater->input, inflater->packed, sizeof(inflater->packed),
					inflater->offset);

	if (size < 0)
		error_set_errno(search_error(search), "cannot read it");
	inflater->stream.next_in = inflater->packed;
	inflater->stream.avail_in = (uInt)MAX(size, 0);
	inflater->offset += inflater->stream.avail_in;
}

/* Fills `data` as far as the stream goes. gzip's streams may follow one another. */
static size_t read_data(struct inflater *inflater, struct search *search)
{
	z_stream *stream = &inflater->stream;

	stream->next_out = inflater->data;
	stream->avail_out = sizeof(inflater->data);
	while (stream->avail_out && !inflater->has_ended) {
		int status;

		if (!stream->avail_in)
			refill(inflater, search);
		status = inflate(stream, Z_NO_FLUSH);
		if (status == Z_STREAM_END) {
			const struct cursor next = cursor_at(inflater->input->bytes,
							     inflater->offset - stream->avail_in);

			inflater->has_ended = cursor_peek(&next, 0, 2) != 0x8b1f;
			inflateReset(stream);
		} else if (status != Z_OK) {
			if (status == Z_MEM_ERROR)
				error_no_memory(search_error(search));
			search_note_damage(search, stream->msg ? stream->msg : "it ends too soon");
			inflater->has_ended = inflater->result.is_damaged = true;
		}
	}
	return sizeof(inflater->data) - stream->avail_out;
}

static void inflate_all(struct inflater *inflater, struct search *search)
{
	size_t size;
	bool is_wanted;

	if (!unwrapped_begin(&inflater->result, search, TEXT("")))
		return;
	size = read_data(inflater, search);
	is_wanted = search_wants(search, TEXT(""), cursor_over(inflater->data, size, false));
	for (; is_wanted && size && search_spend(search, size); size = read_data(inflater, search))
		buffer_put_bytes(&inflater->result.out, inflater->data, size);
	unwrapped_end(&inflater->result, is_wanted);
}

void unwrap_deflated(struct search *search, const struct input *input, uint64_t offset)
{
	struct inflater *inflater = allocate(1, sizeof(*inflater), search_error(search));

	if (inflater && inflateInit2(&inflater->stream, EITHER_HEADER) == Z_OK) {
		inflater->input = input;
		inflater->offset = offset;
		inflate_all(inflater, search);
		inflateEnd(&inflater->stream);
	} else {
		error_no_memory(search_error(search));
	}
	free(inflater);
}

/* The line ending between atrace's heading and its stream; empty if this is no such file. */
static struct text atrace_ending(struct cursor bytes)
{
	const struct text head = cursor_text(&bytes, MIN(bytes.left, LONGEST_HEADING));
	const char *heading = text_find(head, TEXT("TRACE:"));
	const struct text ending =
		heading ? text_between(heading + strlen("TRACE:"), text_end(head)) : TEXT("");
	struct text rest = ending;

	while (text_take(&rest, TEXT("\r")))
		continue;
	return text_starts_with(rest, TEXT("\n\x78\x9c")) ? text_between(ending.data, rest.data + 1)
							  : TEXT("");
}

static bool recognise(struct cursor head)
{
	return atrace_ending(head).length;
}

static void unwrap(struct search *search, const struct input *input)
{
	const struct text ending = atrace_ending(input->bytes);

	if (ending.length > 1)
		search_note_damage(
			search, "a terminal turned each LF in atrace's compressed data into CRLF; "
				"capture it with 'adb exec-out', or without -z");
	else
		unwrap_deflated(search, input,
				(uint64_t)(text_end(ending) - (const char *)input->bytes.at));
}

const struct wrapper atrace_wrapper = { recognise, unwrap };
