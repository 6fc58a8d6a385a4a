/* Takes the names of hosts, users and folders out of text. docs/privacy.md has the rules. */
#pragma once

#include "common/buffer.h"
#include "common/names.h"

struct private_word {
	const struct name *name;
	const char *stand_in;
};

struct scrubber {
	ARRAY(struct private_word) words; /* the longest first */
	bool begins_word[UINT8_MAX + 1];
	struct names known_words;
	struct buffer without_folders, result;
	struct error *error;
};

/* A scrubber must not be moved after this. */
void scrubber_init(struct scrubber *scrubber, struct error *error);
void scrubber_finish(struct scrubber *scrubber);

void scrubber_add_host(struct scrubber *scrubber, struct text host);
void scrubber_add_user(struct scrubber *scrubber, struct text user);
/* Adds the users whose home folders stand anywhere in these bytes. */
void scrubber_find_users(struct scrubber *scrubber, struct text bytes);

/* What these return lasts until the next call of any of them, and must not be their argument. */

/* For a name that is no path, whatever slashes it has. */
struct text scrub_name(struct scrubber *scrubber, struct text name);
/* For a file's path. Only the file's own name stays. */
struct text scrub_path(struct scrubber *scrubber, struct text path);
/* For text that may hold paths among other words. */
struct text scrub_text(struct scrubber *scrubber, struct text text);
/* For the paths in stacks. A library or a header of the system still looks like one. */
struct text scrub_module(struct scrubber *scrubber, struct text path);
struct text scrub_source(struct scrubber *scrubber, struct text path);
