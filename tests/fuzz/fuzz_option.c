/* The parts of our private option, in a recording whose samples and batches refer to them. */
#include "tests/fuzz/harness.h"

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's prototype */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const struct cursor parts = fuzz_recording()->catalog.private_parts;

	(void)argc, (void)argv;
	fuzz_seed(parts.at, parts.left);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!dat_rewrite_save(fuzz_recording(), (struct text){ (const char *)data, size },
			      fuzz_new_file(), "the file"))
		abort();
	fuzz_read(size + (size > 20 ? data[20] : 0));
	return 0;
}
