#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(struct error *error, const char *detail)
{
	const size_t used = strlen(error->message);

	snprintf(error->message + used, sizeof(error->message) - used, ": %.*s",
		 (int)(sizeof(error->message) - used), detail);
}

bool error_set(struct error *error, const char *format, ...)
{
	va_list args;

	if (error->failed)
		return false;
	error->failed = true;
	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
	return false;
}

bool error_set_errno(struct error *error, const char *format, ...)
{
	va_list args;

	if (error->failed)
		return false;
	error->failed = true;
	error->errnum = errno;
	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
	append(error, strerror(error->errnum));
	return false;
}

bool error_no_memory(struct error *error)
{
	if (!error->failed)
		error->errnum = ENOMEM;
	return error_set(error, "out of memory");
}

void error_pass_on(const struct error *from, struct error *to)
{
	if (from->failed && !to->failed)
		*to = *from;
}

void error_prefix(struct error *error, const char *context)
{
	const struct error cause = *error;

	snprintf(error->message, sizeof(error->message) / 2, "%s", context);
	append(error, cause.message);
}
