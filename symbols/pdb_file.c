/* The layouts are those of LLVM's "The PDB File Format": numbered streams, kept in blocks. */
#include "symbols/pdb_file.h"

#include "common/file.h"

#define MAGIC "Microsoft C/C++ MSF 7.00\r\n\032DS\0\0\0"
#define SMALLEST_BLOCK 512
#define NO_STREAM UINT32_MAX

enum stream {
	STREAM_INFO = 1,
	STREAM_DBI = 3,
};

struct container {
	int fd;
	uint64_t block_size;
	uint64_t block_map; /* where the numbers of the directory's blocks are */
};

static struct cursor read_bytes(int fd, uint64_t offset, void *storage, size_t size)
{
	return cursor_over(storage, read_at(fd, storage, size, offset) == (ssize_t)size ? size : 0,
			   false);
}

static uint64_t read_word(int fd, uint64_t offset)
{
	uint8_t storage[4];
	struct cursor word = read_bytes(fd, offset, storage, sizeof(storage));

	return cursor_u32(&word);
}

/* The directory holds the number of streams, each one's size, and then each one's blocks. */
static uint64_t directory_word(const struct container *pdb, uint64_t index)
{
	const uint64_t offset = 4 * index;
	const uint64_t block = read_word(pdb->fd, pdb->block_map + 4 * (offset / pdb->block_size));

	return read_word(pdb->fd, block * pdb->block_size + offset % pdb->block_size);
}

static uint64_t stream_size(const struct container *pdb, uint64_t stream)
{
	const uint64_t size = directory_word(pdb, 1 + stream);

	return size == NO_STREAM ? 0 : size;
}

/* Empty if the stream is shorter than `size`, which must fit any block. */
static struct cursor read_stream(const struct container *pdb, enum stream stream, void *storage,
				 size_t size)
{
	const uint64_t count = directory_word(pdb, 0);
	uint64_t index = 1 + count;

	if (stream >= count || stream_size(pdb, stream) < size)
		return cursor_over(storage, 0, false);
	for (uint64_t i = 0; i < stream; i++)
		index += (stream_size(pdb, i) + pdb->block_size - 1) / pdb->block_size;
	return read_bytes(pdb->fd, directory_word(pdb, index) * pdb->block_size, storage, size);
}

struct pe_identity pdb_identity(int fd)
{
	uint8_t head_storage[56], info_storage[28], dbi_storage[12];
	struct cursor head = read_bytes(fd, 0, head_storage, sizeof(head_storage)), info, dbi;
	struct container pdb = { fd, cursor_peek(&head, 32, 4), 0 };

	pdb.block_map = cursor_peek(&head, 52, 4) * pdb.block_size;
	if (!text_equals(cursor_text(&head, sizeof(MAGIC) - 1), TEXT(MAGIC)) ||
	    pdb.block_size < SMALLEST_BLOCK)
		return (struct pe_identity){ "" };
	info = read_stream(&pdb, STREAM_INFO, info_storage, sizeof(info_storage));
	dbi = read_stream(&pdb, STREAM_DBI, dbi_storage, sizeof(dbi_storage));
	/* Tools that add source links raise the first stream's age. The DBI's stays the linker's.
	 */
	return pe_identity_of_pdb(cursor_at(info, 12),
				  (uint32_t)cursor_peek(dbi.left ? &dbi : &info, 8, 4));
}
