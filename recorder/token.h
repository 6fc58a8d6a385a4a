/* Random hexadecimal words, for names that must not collide and keys that must not be guessed. */
#pragma once

#include <string.h>
#include <sys/random.h>

#include "common/error.h"

#define TOKEN_DIGITS "0123456789abcdef"

/* `token` has room for `length` digits, at most 256, and a NUL. */
static inline bool make_token(char *token, size_t length, struct error *error)
{
	if (getrandom(token, length, 0) != (ssize_t)length)
		return error_set_errno(error, "cannot get random bytes");
	for (size_t i = 0; i < length; i++)
		token[i] = TOKEN_DIGITS[token[i] & 15];
	token[length] = '\0';
	return true;
}

static inline bool is_token(const char *string, size_t length)
{
	return strspn(string, TOKEN_DIGITS) == length && !string[length];
}
