/* Writes the members of a JSON object, such as an item's `more`. Each ends in a comma. */
#pragma once

#include "common/escape.h"
#include "parser/model.h"

static inline void put_quoted(struct buffer *out, struct text text)
{
	buffer_put_char(out, '"');
	escape_json(out, text);
	buffer_put_char(out, '"');
}

static inline void put_key(struct buffer *out, const char *key)
{
	put_quoted(out, text_of(key));
	buffer_put_char(out, ':');
}

/* An element of an array. */
static inline void put_number(struct buffer *out, int64_t number)
{
	buffer_put_i64(out, number);
	buffer_put_char(out, ',');
}

/* Leaves NO_TIME out. */
static inline void put_number_member(struct buffer *out, const char *key, int64_t number)
{
	if (number != NO_TIME) {
		put_key(out, key);
		put_number(out, number);
	}
}

static inline void put_flag_member(struct buffer *out, const char *key, bool flag)
{
	put_key(out, key);
	buffer_put(out, flag ? TEXT("true,") : TEXT("false,"));
}

/* Leaves empty text out. */
static inline void put_text_member(struct buffer *out, const char *key, struct text text)
{
	if (text.length) {
		put_key(out, key);
		put_quoted(out, text);
		buffer_put_char(out, ',');
	}
}

/* `key` is NULL in an array. `bracket` is '[' or '{'. */
static inline void put_open(struct buffer *out, const char *key, char bracket)
{
	if (key)
		put_key(out, key);
	buffer_put_char(out, bracket);
}

/* Takes back the last comma, so the buffer must be one that grows. */
static inline void drop_comma(struct buffer *out)
{
	if (out->at > out->start && out->at[-1] == ',')
		out->at--;
}

static inline void put_close(struct buffer *out, char bracket)
{
	drop_comma(out);
	buffer_put_char(out, bracket);
	buffer_put_char(out, ',');
}
