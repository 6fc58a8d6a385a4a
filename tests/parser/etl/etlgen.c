#include "tests/parser/etl/etlgen.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUFFER_HEADER 72
#define MAX_RECORD 65535
#define FLAG_WIDE_CPU 0x20
#define FLAG_COMPRESSED 0x40
#define MODE_CIRCULAR_IN_KIB 0x2002u

struct cpu_buffer {
	uint8_t *bytes;
	size_t used;
	uint16_t flags;
};

struct etlgen {
	struct etlgen_shape shape;
	FILE *file;
	struct cpu_buffer *cpus;
	uint8_t *compressed;
	uint64_t written;
	uint64_t ticks;
	uint32_t cpu, pointer_size;
	int pid, tid;
	uint8_t payload[2 * MAX_RECORD], record[3 * MAX_RECORD];
};

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void *zeroes(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	require(memory);
	return memory;
}

static uint8_t *put(uint8_t *at, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		*at++ = (uint8_t)(value >> 8 * i);
	return at;
}

static uint8_t *put_hex(uint8_t *at, const char *digits)
{
	for (; digits[0]; digits += digits[0] == '-' ? 1 : 2)
		if (digits[0] != '-')
			*at++ = (uint8_t)strtoul((char[]){ digits[0], digits[1], 0 }, NULL, 16);
	return at;
}

static void put_guid(uint8_t *at, const char *text)
{
	at = put(at, strtoul(text, NULL, 16), 4);
	at = put(at, strtoul(text + 9, NULL, 16), 2);
	put_hex(put(at, strtoul(text + 14, NULL, 16), 2), text + 19);
}

static uint8_t *put_utf16(uint8_t *at, const char *text)
{
	while (*text) {
		uint32_t code = (uint8_t)*text++;
		const int tails = code >= 0xf0 ? 3 : code >= 0xe0 ? 2 : code >= 0xc0;

		code &= tails ? 0x3fu >> tails : 0x7f;
		for (int i = 0; i < tails; i++)
			code = code << 6 | (*text++ & 0x3f);
		if (code >= 0x10000) {
			at = put(at, 0xd800 + ((code - 0x10000) >> 10), 2);
			code = 0xdc00 + (code & 0x3ff);
		}
		at = put(at, code, 2);
	}
	return put(at, 0, 2);
}

struct etlgen_bytes etlgen_pack(struct etlgen *gen, const char *payload, ...)
{
	static char text[MAX_RECORD];
	uint8_t *at = gen->payload;
	va_list args;

	va_start(args, payload);
	require(vsnprintf(text, sizeof(text), payload, args) < (int)sizeof(text));
	va_end(args);
	for (char *rest = text, *field; (field = strsep(&rest, "|"));) {
		const char *value = field + 2;

		require(field[0] && field[1] == '=');
		if (field[0] == 's')
			at = (uint8_t *)stpcpy((char *)at, value) + 1;
		else if (field[0] == 'w')
			at = put_utf16(at, value);
		else if (field[0] == 'x')
			at = put_hex(at, value);
		else if (field[0] == 'z')
			for (unsigned long left = strtoul(value, NULL, 0); left; left--)
				*at++ = 0;
		else
			at = put(at, strtoull(value, NULL, 0),
				 field[0] == 'p' ? gen->pointer_size : (size_t)(field[0] - '0'));
	}
	return (struct etlgen_bytes){ gen->payload, (size_t)(at - gen->payload) };
}

long etlgen_flush(struct etlgen *gen, uint32_t cpu, uint16_t next_flags)
{
	const struct etlgen_shape *shape = &gen->shape;
	struct cpu_buffer *buffer = &gen->cpus[cpu];
	const bool compresses = shape->algorithm && gen->written;
	uint8_t *bytes = compresses ? gen->compressed : buffer->bytes;
	size_t size = shape->buffer_size;
	const uint16_t flags = buffer->flags;
	long offset;

	buffer->flags = next_flags;
	if (buffer->used == BUFFER_HEADER)
		return -1;
	memset(buffer->bytes + buffer->used, 0xff, size - buffer->used);
	if (compresses)
		size = BUFFER_HEADER + etlgen_compress(buffer->bytes + BUFFER_HEADER,
						       buffer->used - BUFFER_HEADER,
						       bytes + BUFFER_HEADER);
	memset(bytes, 0, BUFFER_HEADER);
	put(bytes, size, 4);
	/* Before Windows 8, the CPU's second byte meant something else. */
	put(bytes + 40, shape->build >= 9200 ? cpu : cpu | 0x800, 2);
	put(bytes + 44, gen->written ? 0 : shape->algorithm, 4);
	put(bytes + 48, buffer->used, 4);
	put(bytes + 52,
	    flags | (shape->build >= 9200 ? FLAG_WIDE_CPU : 0u) |
		    (compresses ? FLAG_COMPRESSED : 0u),
	    2);
	put(bytes + 54, gen->written ? 0 : 4, 2);
	if (shape->ring && gen->written % shape->ring == 1)
		require(fseek(gen->file, shape->buffer_size, SEEK_SET) == 0);
	offset = ftell(gen->file);
	require(fwrite(bytes, 1, size, gen->file) == size);
	gen->written++;
	buffer->used = BUFFER_HEADER;
	return offset;
}

void etlgen_raw(struct etlgen *gen, struct etlgen_bytes bytes)
{
	struct cpu_buffer *buffer = &gen->cpus[gen->cpu];
	const size_t padded = (bytes.size + 7) / 8 * 8;

	require(bytes.size <= MAX_RECORD && BUFFER_HEADER + padded <= gen->shape.buffer_size);
	if (buffer->used + padded > gen->shape.buffer_size)
		etlgen_flush(gen, gen->cpu, 0);
	memset(mempcpy(buffer->bytes + buffer->used, bytes.data, bytes.size), 0,
	       padded - bytes.size);
	buffer->used += padded;
}

static uint8_t *put_item(uint8_t *at, uint16_t type, struct etlgen_bytes bytes, bool is_last)
{
	const size_t size = 8 + (bytes.size + 7) / 8 * 8;

	memset(at, 0, size);
	memcpy(put(put(put(put(at, size, 2), type, 2), !is_last, 2), bytes.size, 2), bytes.data,
	       bytes.size);
	return at + size;
}

static uint8_t header_type(enum etlgen_header header, bool is_wide)
{
	switch (header) {
	case HEADER_SYSTEM:
		return is_wide ? 0x02 : 0x01;
	case HEADER_COMPACT:
		return is_wide ? 0x04 : 0x03;
	case HEADER_PERFINFO:
		return is_wide ? 0x11 : 0x10;
	case HEADER_CLASSIC:
		return is_wide ? 0x14 : 0x0a;
	case HEADER_INSTANCE:
		return is_wide ? 0x15 : 0x0b;
	default:
		return is_wide ? 0x13 : 0x12;
	}
}

void etlgen_write(struct etlgen *gen, struct etlgen_record record)
{
	uint8_t *const start = gen->record, *end = start + record.header;
	const bool is_kernel = record.header <= HEADER_SYSTEM;

	memset(start, 0, HEADER_EVENT);
	start[2] = header_type(record.header, gen->pointer_size == 8);
	start[3] = 0xc0;
	if (record.header == HEADER_PERFINFO)
		put(start + 8, ETLGEN_ORIGIN + gen->ticks, 8);
	else
		put(put(put(start + 8, (uint32_t)gen->tid, 4), (uint32_t)gen->pid, 4),
		    ETLGEN_ORIGIN + gen->ticks, 8);
	if (is_kernel) {
		put(put(start, record.version, 1), record.counters, 1);
		put(put(start + 6, record.opcode, 1), record.id, 1);
		for (uint8_t i = 0; i < record.counters; i++)
			end = put(end, UINT64_MAX, 8);
	} else if (record.header == HEADER_EVENT) {
		put(start + 4, (record.schema.size ? 0x01u : 0) | (record.is_string ? 0x04u : 0),
		    2);
		put(put(start + 40, record.id, 2), record.version, 1);
		put(start + 45, record.opcode, 1);
		put(start + 72, record.activity, 8);
		if (record.schema.size)
			end = put_item(put_item(end, 12, record.traits, false), 11, record.schema,
				       true);
	} else {
		put(put(start + 4, record.opcode, 2), record.version, 2);
	}
	if (!is_kernel)
		put_guid(start + 24, record.guid);
	if (record.payload.size)
		end = mempcpy(end, record.payload.data, record.payload.size);
	put(start + (is_kernel ? 4 : 0), (uint64_t)(end - start), 2);
	etlgen_raw(gen, (struct etlgen_bytes){ start, (size_t)(end - start) });
}

void etlgen_at(struct etlgen *gen, uint64_t ticks, uint32_t cpu, int pid, int tid)
{
	require(cpu < gen->shape.cpus);
	gen->ticks = ticks;
	gen->cpu = cpu;
	gen->pid = pid;
	gen->tid = tid;
}

void etlgen_pointer_size(struct etlgen *gen, uint32_t size)
{
	gen->pointer_size = size;
}

static void write_logfile_header(struct etlgen *gen)
{
	const struct etlgen_shape *shape = &gen->shape;
	const unsigned long long frequency = shape->clock == 1 ? shape->rate : 1234567,
				 megahertz = shape->clock == 3 ? shape->rate / 1000000 : 2345;

	etlgen_kernel(
		gen, HEADER_SYSTEM, 0, 0, 2,
		"4=%u|4=10|4=%u|4=%u|z=12|4=%u|4=%u|z=8|4=%u|4=%u|4=%llu|p=0|p=0|z=176|8=0|8=%llu|8=0|"
		"4=%u|4=%u|w=generated|w=a.etl",
		shape->buffer_size, shape->build, shape->cpus,
		shape->ring ? (shape->ring + 1) * shape->buffer_size / 1024 : 0,
		(shape->ring ? MODE_CIRCULAR_IN_KIB : 1u) | shape->mode, shape->pointer_size,
		shape->events_lost, megahertz, frequency, shape->clock, shape->buffers_lost);
	etlgen_flush(gen, 0, 0);
}

struct etlgen *etlgen_create(const char *path, struct etlgen_shape shape)
{
	struct etlgen *gen = zeroes(1, sizeof(*gen));

	shape.pointer_size = shape.pointer_size ? shape.pointer_size : 8;
	shape.cpus = shape.cpus ? shape.cpus : 2;
	shape.buffer_size = shape.buffer_size ? shape.buffer_size : 65536;
	shape.build = shape.build ? shape.build : 19041;
	shape.clock = shape.clock ? shape.clock : 1;
	shape.rate = shape.rate ? shape.rate : 1000000000;
	gen->shape = shape;
	gen->pointer_size = shape.pointer_size;
	gen->file = fopen(path, "we");
	require(gen->file);
	gen->compressed = zeroes(2, shape.buffer_size);
	gen->cpus = zeroes(shape.cpus, sizeof(*gen->cpus));
	for (uint32_t i = 0; i < shape.cpus; i++)
		gen->cpus[i] =
			(struct cpu_buffer){ zeroes(1, shape.buffer_size), BUFFER_HEADER, 0 };
	write_logfile_header(gen);
	return gen;
}

void etlgen_finish(struct etlgen *gen)
{
	for (uint32_t i = gen->shape.cpus; i-- > 0;) {
		etlgen_flush(gen, i, 0);
		free(gen->cpus[i].bytes);
	}
	require(fclose(gen->file) == 0);
	free(gen->cpus);
	free(gen->compressed);
	free(gen);
}
