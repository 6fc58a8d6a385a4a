/*
 * The stacks that samples refer to, and their symbols, as the recorder builds them and as a
 * file holds them. Every row is made of 32-bit words; text is an index into `strings`.
 */
#pragma once

#include "common/names.h"
#include "format/private_option.h"

#define MAX_STACK_DEPTH 1024
#define MAX_INLINED_FRAMES 64

enum sample_unit {
	UNIT_NS,
	UNIT_COUNT,
	UNIT_WAIT_NS, /* the sample is written when the wait ends */
};

struct stack_event {
	uint32_t name, unit;
};

/* What a location's address means. */
enum module_kind {
	MODULE_UNKNOWN, /* an address in the process */
	MODULE_ELF,	/* an address as the file was linked */
	MODULE_UNREAD,	/* an offset in a file that could not be read */
	MODULE_PE,	/* an offset from the image's base */
	MODULE_KERNEL,	/* an address in the kernel; with a build id, an offset from .text */
	MODULE_JIT,	/* an address in the process */
};

struct stack_module {
	uint32_t kind, path;
	uint32_t build_id; /* in hexadecimal */
};

struct stack_frame {
	uint32_t function, file, line;
};

/* An instruction. Its frames are its function and then those inlined there; none if unnamed. */
struct stack_location {
	uint32_t module;
	uint32_t address_low, address_high;
	uint32_t first_frame, frame_count;
};

/* Stack N is row N - 1, and stack 0 is empty. */
struct stack_node {
	uint32_t caller; /* an earlier stack */
	uint32_t location;
};

struct stack_tables {
	ARRAY(const struct name *) strings; /* the first is empty */
	ARRAY(struct stack_event) events;
	ARRAY(struct stack_module) modules;
	ARRAY(struct stack_frame) frames;
	ARRAY(struct stack_location) locations;
	ARRAY(struct stack_node) nodes;
	/* By location, and perhaps fewer: how far into its function an unnamed one lies; or 0. */
	ARRAY(uint32_t) offsets;
	struct names names;
	struct error *error;
};

/* Adds what it can find to the locations that lack a function or a line. */
struct stack_namer {
	void (*name)(struct stack_namer *namer, struct stack_tables *tables);
};

void stack_tables_init(struct stack_tables *tables, struct error *error);
/* Accepts zeroed tables. */
void stack_tables_finish(struct stack_tables *tables);

/* Finds or adds the text up to any NUL. */
uint32_t stack_tables_string(struct stack_tables *tables, struct text text);
/* Returns the new row's index. */
uint32_t stack_tables_add_module(struct stack_tables *tables, enum module_kind kind,
				 struct text path, struct text build_id);
/* Adds all of `more` but its events. Its stack N becomes N plus the earlier number of stacks. */
void stack_tables_append(struct stack_tables *tables, const struct stack_tables *more);

void stack_tables_put_parts(const struct stack_tables *tables, struct buffer *out);
/* The same, and then those of the `old` parts that are not about stacks, known or not. */
void stack_tables_replace_parts(const struct stack_tables *tables, struct cursor old,
				struct buffer *out);
/* Fills new tables. If it returns true, every index in them is in range; if not, they are empty. */
bool stack_tables_read_parts(struct stack_tables *tables, struct cursor parts);

static inline bool is_stack_part(uint32_t tag)
{
	return tag >= PART_STRINGS && tag <= PART_FUNCTION_OFFSETS;
}

static inline struct text stack_tables_text(const struct stack_tables *tables, uint32_t string)
{
	return name_text(tables->strings.items[string]);
}

static inline uint64_t location_address(const struct stack_location *location)
{
	return (uint64_t)location->address_high << 32 | location->address_low;
}
