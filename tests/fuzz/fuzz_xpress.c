/* The Xpress decoder: on any bytes, and on what the tests' own encoder makes of them. */
#include "parser/etl/xpress.h"
#include "tests/fuzz/harness.h"
#include "tests/parser/etl/etlgen.h"

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's prototype */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static uint8_t plain[70000], packed[80000];

	(void)argc, (void)argv;
	for (size_t period = 1; period < 300; period *= 4) {
		for (size_t i = 0; i < sizeof(plain); i++)
			plain[i] = (uint8_t)(i % period);
		fuzz_seed(packed, etlgen_compress(plain, sizeof(plain) / period, packed));
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const size_t room = size % 2 ? 3 * size + 1 : 70000;
	uint8_t *expanded = malloc(room), *packed = malloc(size + size / 8 + 8),
		*back = malloc(size + 1);
	const size_t packed_size = etlgen_compress(data, size, packed);

	if (xpress_expand(cursor_over(data, size, false), expanded, room) > room ||
	    xpress_expand(cursor_over(packed, packed_size, false), back, size) != size ||
	    memcmp(back, data, size) != 0)
		abort();
	free(back);
	free(packed);
	free(expanded);
	return 0;
}
