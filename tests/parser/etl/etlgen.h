/*
 * Writes ETL files of any shape, for tests and benchmarks. It shares no code with the parser, and
 * aborts on misuse.
 *
 * A payload is written as "TYPE=VALUE|TYPE=VALUE". The types are 1, 2, 4 and 8 for a number of so
 * many bytes, p for a pointer, s and w for 8-bit and UTF-16 text with a NUL, x for bytes in hex,
 * and z for a count of zeroes.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ETLGEN_ORIGIN UINT64_C(132000000000000000)
#define ETLGEN_DXGKRNL "802ec45a-1e99-4b83-9920-87c98277ba9d"
#define ETLGEN_TRACEMARK "4e2151d7-7387-5fb6-c405-e0af6e2f540c"
#define ETLGEN_FORMAT(index) __attribute__((format(printf, index, (index) + 1)))

/* A zero takes the default: 64 bits, 2 CPUs, 64 kB buffers, a counter at 1 GHz, build 19041. */
struct etlgen_shape {
	uint32_t pointer_size, cpus, buffer_size, build;
	uint32_t clock;
	uint32_t algorithm; /* 3 compresses with Xpress; others only claim to */
	uint64_t rate;
	uint32_t ring; /* a circular file keeps this many buffers besides the first */
	uint32_t mode; /* further bits of the log file mode */
	uint32_t events_lost, buffers_lost;
};

/* The values are the lengths. */
enum etlgen_header {
	HEADER_PERFINFO = 16,
	HEADER_COMPACT = 24,
	HEADER_SYSTEM = 32,
	HEADER_CLASSIC = 48,
	HEADER_INSTANCE = 72,
	HEADER_EVENT = 80,
};

struct etlgen_bytes {
	const void *data;
	size_t size;
};

struct etlgen_record {
	enum etlgen_header header;
	const char *guid;
	uint16_t id; /* the group, for the kernel */
	uint8_t opcode, version;
	uint8_t counters; /* between a kernel header and its payload */
	bool is_string;
	uint64_t activity;
	struct etlgen_bytes traits, schema, payload;
};

struct etlgen;

struct etlgen *etlgen_create(const char *path, struct etlgen_shape shape);
/* Writes what is left and frees the generator. */
void etlgen_finish(struct etlgen *gen);

/* Where and when, in ticks from the first record, the next records are logged. */
void etlgen_at(struct etlgen *gen, uint64_t ticks, uint32_t cpu, int pid, int tid);
void etlgen_pointer_size(struct etlgen *gen, uint32_t size);
/* Ends the CPU's buffer, and gives its next one these flags. Returns the file offset, if any. */
long etlgen_flush(struct etlgen *gen, uint32_t cpu, uint16_t next_flags);

/* The bytes last until the next call. */
struct etlgen_bytes etlgen_pack(struct etlgen *gen, const char *payload, ...) ETLGEN_FORMAT(2);
void etlgen_write(struct etlgen *gen, struct etlgen_record record);
/* A whole record, header included. */
void etlgen_raw(struct etlgen *gen, struct etlgen_bytes bytes);

#define etlgen_kernel(gen, kind, group, code, since, ...)             \
	etlgen_write(gen, (struct etlgen_record){ .header = (kind),   \
						  .id = (group),      \
						  .opcode = (code),   \
						  .version = (since), \
						  .payload = etlgen_pack(gen, __VA_ARGS__) })
#define etlgen_event(gen, provider, number, ...)                          \
	etlgen_write(gen, (struct etlgen_record){ .header = HEADER_EVENT, \
						  .guid = (provider),     \
						  .id = (number),         \
						  .payload = etlgen_pack(gen, __VA_ARGS__) })

/* Common events, in etlgen_events.c. Opcode 1 is a start, and 3 and 4 are rundowns. */
void etlgen_process(struct etlgen *gen, uint8_t opcode, int pid, const char *image);
void etlgen_thread(struct etlgen *gen, uint8_t opcode, int pid, int tid, const char *name);
void etlgen_switch(struct etlgen *gen, int previous, int state, int reason, int next);
void etlgen_ready(struct etlgen *gen, int tid, bool from_dpc);
/* As tracemark.h writes it. */
void etlgen_marker(struct etlgen *gen, const char *text);

/* In etlgen_xpress.c. `out` needs room for an eighth more than `size`, and 8 bytes. */
size_t etlgen_compress(const uint8_t *in, size_t size, uint8_t *out);
