/* Perfetto files. They have no magic number, so a first packet makes sure that each is read as one.
 */
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* A clock snapshot, from the tracing service's sequence. */
	fuzz_file(TEXT("\x0a\x0a\x50\x01\x32\x06\x0a\x04\x08\x06\x10\x01"), data, size);
	return 0;
}
