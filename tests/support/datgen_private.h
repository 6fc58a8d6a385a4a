/* Shared by the generator's two halves: datgen.c fills pages, and datgen_file.c wraps them. */
#pragma once

#include "tests/support/datgen.h"

#define DATGEN_MAX_EVENTS 64
#define DATGEN_MAX_FIELDS 16
#define DATGEN_MAX_BUFFERS 1025

struct bytes {
	uint8_t *data;
	size_t size, capacity;
	bool big_endian;
};

struct datgen_field {
	char type[8], name[32];
	uint32_t offset, size;
};

struct datgen_type {
	char system[32], name[64];
	struct datgen_field fields[DATGEN_MAX_FIELDS];
	size_t field_count;
	uint32_t size;
};

struct datgen_cpu {
	struct bytes pages;
	size_t page_start;
	bool page_open, loss_pending, page_follows_loss;
	uint64_t time, lost;
};

struct datgen {
	struct datgen_shape shape;
	struct datgen_type types[DATGEN_MAX_EVENTS];
	size_t type_count;
	struct {
		const char *name;
		struct datgen_cpu *cpus;
	} buffers[DATGEN_MAX_BUFFERS];
	size_t buffer_count, buffer;
	struct bytes cmdlines, symbols, tgids, options, record;
	uint64_t time;
	uint32_t cpu;
	int tid;
	uint8_t flags;
};

/* NULL data writes zeroes. */
void bytes_put(struct bytes *bytes, const void *data, size_t size);
void bytes_uint(struct bytes *bytes, uint64_t value, size_t size);
void bytes_patch(struct bytes *bytes, size_t offset, uint64_t value, size_t size);
void bytes_printf(struct bytes *bytes, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

void datgen_close_page(const struct datgen *gen, struct datgen_cpu *cpu);

/* Event ids are the types' places plus this. */
#define DATGEN_FIRST_ID 5
