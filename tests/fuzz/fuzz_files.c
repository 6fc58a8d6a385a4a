/* Whole files. Its seeds make it the target for .dat, ETL, text or packed files. */
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_file(TEXT(""), data, size);
	return 0;
}
