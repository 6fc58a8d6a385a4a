/* Copies one of our recordings, with other parts in its private option. */
#pragma once

#include "parser/dat/container.h"

struct dat_rewrite {
	struct input input;
	struct catalog catalog; /* has the option's parts */
	struct dat_file file;
};

/* NULL on failure, and for a file that has no such option. `error` must outlive it. */
struct dat_rewrite *dat_rewrite_open(const char *path, struct error *error);
/* `fd` is an empty file, which `label` names in errors. */
bool dat_rewrite_save(const struct dat_rewrite *rewrite, struct text parts, int fd,
		      const char *label);
void dat_rewrite_close(struct dat_rewrite *rewrite);
