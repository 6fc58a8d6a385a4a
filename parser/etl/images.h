/* Which executable or library lay at an address. The survey fills it in. */
#pragma once

#include "parser/etl/decoder.h"

struct image {
	uint64_t base, size;
	int64_t loaded, unloaded;
	int32_t pid;
	const struct name *name, *path;
	const struct name *identity; /* the text of a struct pe_identity; or NULL */
};

/* Starts zeroed. */
struct images {
	ARRAY(struct image *) all;
	struct map latest;    /* by pid and base */
	struct map announced; /* likewise: the identity of the image that comes next */
	struct arena arena;
};

/* Takes any of the four Image events. */
void images_add(struct images *images, struct etl_pass *pass, const struct etl_record *record);
/* These take the events that a merge puts just before each of those. */
void images_announce_module(struct images *images, struct etl_pass *pass,
			    const struct etl_record *record);
void images_announce_pdb(struct images *images, struct etl_pass *pass,
			 const struct etl_record *record);
void images_end_survey(struct images *images);
/* NULL if no image held the address then. */
const struct image *images_find(const struct images *images, int32_t pid, int64_t time,
				uint64_t address);
/*
 * Appends "module+0xoffset", and returns the module's path. If no image held the address then,
 * appends the bare address and returns NULL.
 */
const struct name *images_put_frame(const struct images *images, int32_t pid, int64_t time,
				    uint64_t address, struct buffer *out);
void images_finish(struct images *images);
