/* Files that hold a trace in some other form. Each kind is a file beside this one. */
#pragma once

#include "parser/input.h"

/* How much of a file's beginning decides what it is. */
#define HEAD_SIZE (128 * 1024)

/* One walk through a file and all that it holds. */
struct search;

struct wrapper {
	bool (*recognise)(struct cursor head);
	/* Gives each thing that it holds to the search. */
	void (*unwrap)(struct search *search, const struct input *input);
};

extern const struct wrapper archive_wrapper, atrace_wrapper, encoding_wrapper, systrace_wrapper;

/* A scratch file being filled. Names in archives only ever label these. */
struct unwrapped {
	struct search *search;
	struct buffer out;
	struct text name; /* empty unless it is one of an archive's members */
	bool is_damaged;
};

struct error *search_error(struct search *search);
/* Whether a member that begins like this needs unpacking. If not, the search has noted it. */
bool search_wants(struct search *search, struct text name, struct cursor head);
/* Counts bytes that were unpacked. False, with the error set, past the limit. */
bool search_spend(struct search *search, uint64_t size);
/* Some of a wrapper is unreadable, but perhaps not the trace. */
void search_note_damage(struct search *search, const char *what);

/* Changes whenever the search prefers a new trace. */
size_t search_choice(const struct search *search);
/* Where to put a process dump that belongs to the preferred trace. */
struct buffer *search_process_dump(struct search *search);

/* `unwrapped` must not be moved afterwards. If this fails there is nothing to end. */
bool unwrapped_begin(struct unwrapped *unwrapped, struct search *search, struct text name);
/* Searches what was written, unless `is_wanted` is false. */
void unwrapped_end(struct unwrapped *unwrapped, bool is_wanted);

/* Gives a stream of zlib's or gzip's to the search, as much of it as is readable. */
void unwrap_deflated(struct search *search, const struct input *input, uint64_t offset);
