/* Members of an event's "args". */
#pragma once

#include "exporters/chrome/json.h"

/* These continue an object, and write nothing for an unknown name or file. */
void json_put_name(struct json *json, const char *key, const struct name *name);
void json_put_location(struct json *json, const char *file_key, const char *line_key,
		       const struct name *file, uint32_t line);
