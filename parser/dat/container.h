/* The headers of a trace-cmd .dat file, version 6 or 7: everything but the events. */
#pragma once

#include "format/event_formats.h"
#include "parser/dat/clock.h"
#include "parser/dat/compression.h"
#include "parser/input.h"

/* Where one CPU's pages of one buffer instance lie. */
struct dat_extent {
	uint64_t offset, size;
	uint32_t cpu, buffer;
	uint32_t page_size;
	bool compressed;
};

/* What the kernel counted as lost on one CPU of one instance. */
struct dat_loss {
	const struct name *buffer;
	uint32_t cpu;
	uint64_t overrun, dropped;
	uint64_t read; /* the events that readers took */
	bool has_events;
};

struct dat_file {
	const struct input *input;
	struct catalog *catalog;
	struct error *error;

	struct cursor bytes; /* the whole file, in its byte order */
	uint32_t page_size;
	size_t long_size; /* the kernel's */
	enum compression compression;
	struct dat_clock clock;

	bool has_lost_index;

	ARRAY(const struct name *) buffers; /* the top one's name is empty */
	ARRAY(struct dat_extent) extents;
	ARRAY(struct dat_loss) losses;
	ARRAY(uint64_t) offset_fields;	 /* where version 6 holds offsets in the file */
	const struct name *stats_buffer; /* that the statistics being read are about */

	ARRAY(bool) plain_sites; /* of batches: whether the survey need only count their zones */

	struct formats formats;
	struct cursor printk_formats;
	struct text kallsyms;
	uint64_t kallsyms_section; /* where version 7 has them, until they are wanted; else 0 */
	ARRAY(void *) unpacked;	   /* sections that the above point into */
};

/* `file` starts zeroed but for its first three members. */
bool dat_file_load(struct dat_file *file);
void dat_file_finish(struct dat_file *file);

/* The text of /proc/kallsyms, unpacked at the first call. Empty if it is missing or damaged. */
struct text dat_kallsyms(struct dat_file *file);

/* For the two versions' own files. */

bool dat_load_version_6(struct dat_file *file, struct cursor at);
bool dat_load_version_7(struct dat_file *file, struct cursor at);

/* Reads the part that an option of that id points to in version 7. */
bool dat_read_part(struct dat_file *file, uint16_t id, struct cursor *at);
/* Reads an option that means the same in both versions, and skips any other. */
void dat_read_option(struct dat_file *file, uint16_t id, struct cursor option);
void dat_set_clock(struct dat_file *file, struct text clock);
bool dat_add_buffer(struct dat_file *file, struct text name);
bool dat_check_page_size(struct dat_file *file, uint32_t size);
/* Adds to the latest buffer. */
bool dat_add_extent(struct dat_file *file, struct dat_extent extent);
/* Always false. */
bool dat_cut_short(struct dat_file *file, const char *where);
