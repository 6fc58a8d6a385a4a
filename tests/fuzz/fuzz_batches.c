/* The pages of batched markers, in a recording that has their sites. */
#include "common/file.h"
#include "format/batch.h"
#include "tests/fuzz/harness.h"

static const struct dat_extent *batches;

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's prototype */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const struct dat_file *file = &fuzz_recording()->file;

	(void)argc, (void)argv;
	for (size_t i = 0; i < file->extents.count; i++)
		if (!strcmp(file->buffers.items[file->extents.items[i].buffer]->data,
			    BATCH_INSTANCE))
			batches = &file->extents.items[i];
	if (!batches)
		abort();
	fuzz_seed(file->bytes.at + batches->offset, batches->size);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct cursor whole = fuzz_recording()->file.bytes;
	const int fd = fuzz_new_file();

	if (!write_all(fd, whole.at, whole.left) ||
	    !write_at(fd, data, MIN(size, batches->size), batches->offset))
		abort();
	fuzz_read(size + (size ? data[size - 1] : 0));
	return 0;
}
