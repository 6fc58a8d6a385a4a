/* Which executable or library lay at an address. The survey fills it in. */
#pragma once

#include "parser/etl/decoder.h"

/* Starts zeroed. */
struct images {
	ARRAY(struct image *) all;
	struct map latest; /* by pid and base */
	struct arena arena;
};

/* Takes any of the four Image events. */
void images_add(struct images *images, struct etl_pass *pass, const struct etl_record *record);
void images_end_survey(struct images *images);
/*
 * Appends "module+0xoffset", and returns the module's path. If no image held the address then,
 * appends the bare address and returns NULL.
 */
const struct name *images_put_frame(const struct images *images, int32_t pid, int64_t time,
				    uint64_t address, struct buffer *out);
void images_finish(struct images *images);
