/* How library code reports failure. Only the command prints. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/*
 * Starts zeroed. The first failure stays, because later ones are its consequences; so code on
 * a hot path may record a failure, carry on harmlessly and leave the check to its loop.
 */
struct error {
	bool failed;
	int errnum; /* the errno behind it, or 0 */
	char message[1024];
};

/* These return false, for `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* Appends ": " and the description of the current errno. */
bool error_set_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);
bool error_no_memory(struct error *error);

/* Copies a failure, if there is one, from another thread's error. */
void error_pass_on(const struct error *from, struct error *to);
/* Puts "CONTEXT: " before the message of a failed error. */
void error_prefix(struct error *error, const char *context);
