#include "parser/dat/compression.h"

#include <zlib.h>
#include <zstd.h>

bool compression_named(struct text name, enum compression *compression)
{
	if (text_equals(name, TEXT("zstd")))
		*compression = COMPRESSION_ZSTD;
	else if (text_equals(name, TEXT("zlib")))
		*compression = COMPRESSION_ZLIB;
	else
		*compression = COMPRESSION_NONE;
	return *compression != COMPRESSION_NONE || text_equals(name, TEXT("none"));
}

bool decompress(enum compression compression, struct text packed, void *out, size_t size)
{
	uLongf unpacked = size;

	if (compression == COMPRESSION_ZSTD)
		return ZSTD_decompress(out, size, packed.data, packed.length) == size;
	return compression == COMPRESSION_ZLIB &&
	       uncompress(out, &unpacked, (const Bytef *)packed.data, packed.length) == Z_OK &&
	       unpacked == size;
}
