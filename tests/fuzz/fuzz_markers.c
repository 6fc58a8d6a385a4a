/* Marker text in every dialect: a marker for each line, whose first byte picks the thread. */
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct text rest = { (const char *)data, size };
	struct error error = { 0 };
	struct buffer out;
	int time = 0;

	buffer_init_fd(&out, fuzz_new_file(), "the file", &error);
	for (struct text line; text_take_line(&rest, &line);) {
		const int first = line.length ? line.data[0] : 0;

		time += first & 4 ? 0 : 1000;
		buffer_printf(&out, "t-%d (%d) [0] %d: 0: ", 1 + (first & 3), 1 + (first & 2),
			      time);
		buffer_put(&out, text_skip(line, line.length > 0));
		buffer_put_char(&out, '\n');
	}
	buffer_flush(&out);
	buffer_finish(&out);
	fuzz_read(size);
	return 0;
}
