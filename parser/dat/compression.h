/* The compressors that version 7 can name. */
#pragma once

#include "common/text.h"

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZSTD,
	COMPRESSION_ZLIB,
};

bool compression_named(struct text name, enum compression *compression);
/* Succeeds only if the input unpacks to exactly `size` bytes. */
bool decompress(enum compression compression, struct text packed, void *out, size_t size);
