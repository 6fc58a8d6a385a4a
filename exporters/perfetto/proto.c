#include "exporters/perfetto/proto.h"

/* One byte was set aside for the size, so the contents move up. */
void proto_close_long(struct buffer *out, size_t start)
{
	const size_t size = buffer_text(out).length - start;
	char digits[LONGEST_VARINT];
	const size_t count = (size_t)(print_varint(digits, size) - digits);

	buffer_put_bytes(out, digits, count - 1);
	if (out->error->failed)
		return;
	memmove(out->start + start + count - 1, out->start + start, size);
	memcpy(out->start + start - 1, digits, count);
}
