/* Payloads as text, for the events table and for messages. */
#pragma once

#include "common/utf16.h"
#include "parser/etl/decoder.h"

#define ETL_GUID_TEXT_SIZE 37

void etl_format_guid(char text[ETL_GUID_TEXT_SIZE], struct cursor guid);
/* Consumes 8-bit text up to a NUL or the end. */
struct text etl_take_text(struct cursor *text);
/* Skips the user's identity in a Process event. */
void etl_skip_user(struct cursor *payload, const struct etl_record *record);
void etl_put_hex(struct buffer *out, struct cursor bytes);

/*
 * Appends "name=value name=value". A decoder's layout is a list of "NAME:TYPE", where the type is
 * 1, 2, 4 or 8 for a number of so many bytes, x for 8 in hex, p for a pointer, P for all the
 * pointers that follow, s or w for 8-bit or UTF-16 text, and U for a user. A field without a name
 * is skipped, and "@N" after a type is the first version that has it.
 */
void etl_describe(const struct etl_record *record, struct buffer *out);

/* In tracelogging.c. The provider's name, or nothing. */
struct text etl_traits_name(struct text traits);
/* Returns the event's name, and gives the descriptions of its fields. */
struct text etl_split_schema(struct text schema, struct text *fields);
void etl_describe_tracelogging(const struct etl_record *record, struct buffer *out);
