#include "tests/parser/perfetto/protogen.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#define DEEPEST 16

struct bytes {
	uint8_t *data;
	size_t size, capacity;
};

/* A message or a list that has not been closed. */
struct level {
	struct bytes bytes;
	uint64_t number;
	char opener;
};

static uint8_t *make_room(struct bytes *bytes, size_t size)
{
	if (bytes->size + size >= bytes->capacity) {
		bytes->capacity = 2 * (bytes->size + size) + 64;
		bytes->data = realloc(bytes->data, bytes->capacity);
	}
	if (!bytes->data)
		abort();
	return bytes->data + bytes->size;
}

static void put_varint(struct bytes *bytes, uint64_t value)
{
	do {
		*make_room(bytes, 1) = (uint8_t)(value % 128 + (value >= 128 ? 128 : 0));
		bytes->size++;
	} while (value /= 128);
}

static void put_sized(struct bytes *bytes, uint64_t number, const void *data, size_t size)
{
	put_varint(bytes, number * 8 + 2);
	put_varint(bytes, size);
	if (size)
		memcpy(make_room(bytes, size), data, size);
	bytes->size += size;
}

static void close_level(struct level *level)
{
	const struct bytes *plain = &level->bytes;
	struct bytes packed = { 0 };
	uLongf size = 2 * plain->size + 1024;

	if (level->opener == 'z')
		compress(make_room(&packed, size), &size, plain->data, plain->size);
	else if (level->opener == 's')
		size = ZSTD_compress(make_room(&packed, size), size, plain->data, plain->size, 1);
	put_sized(&level[-1].bytes, level->number, packed.data ? packed.data : plain->data,
		  packed.data ? size : plain->size);
	free(packed.data);
}

/* Returns what follows the value. */
static const char *put_value(struct bytes *bytes, uint64_t number, const char *at)
{
	char *end;
	uint64_t value = strtoull(at, &end, 0);
	double real;

	if (*at == '\'') {
		end = strchr(at + 1, '\'');
		put_sized(bytes, number, at + 1, (size_t)(end - at - 1));
		return end + 1;
	}
	put_varint(bytes, number * 8 + (*end == '.'));
	if (*end != '.') {
		put_varint(bytes, value);
		return end;
	}
	real = strtod(at, &end);
	memcpy(&value, &real, sizeof(value));
	for (int i = 0; i < 8; i++, bytes->size++)
		*make_room(bytes, 1) = (uint8_t)(value >> 8 * i);
	return end;
}

void protogen_write(FILE *file, const char *notation)
{
	static struct level levels[DEEPEST];
	struct level *level = levels;

	level->bytes.size = 0;
	for (const char *at = notation; *(at += strspn(at, " \n"));) {
		char *end;
		const uint64_t number = strtoull(at, &end, 0);

		if ((*at == '}' || *at == ']') && level > levels) {
			close_level(level--);
			at++;
		} else if (end == at || level == levels + DEEPEST - 1) {
			abort();
		} else if (level->opener == '[') {
			put_varint(&level->bytes, number);
			at = end;
		} else if (*end == ':') {
			at = put_value(&level->bytes, number, end + 1);
		} else {
			level++;
			level->bytes.size = 0;
			level->number = number;
			level->opener = *end;
			at = end + (*end == 'z' || *end == 's' ? 2 : 1);
		}
	}
	if (level != levels ||
	    fwrite(level->bytes.data, 1, level->bytes.size, file) != level->bytes.size)
		abort();
}
