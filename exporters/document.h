/* A jansson document under construction, which notes a failed allocation instead of hiding it. */
#pragma once

#include <jansson.h>

#include "parser/model.h"

struct document {
	json_t *root; /* an object */
	struct error *error;
	bool keeps_digits; /* its reals are a program's own values; shares need only six */
};

struct document document_create(struct error *error);
void document_finish(struct document *document);

/* These take over `value`, which may be NULL from a failed constructor, and return it borrowed. */
json_t *document_set(struct document *document, json_t *object, const char *key, json_t *value);
json_t *document_append(struct document *document, json_t *array, json_t *value);

/* A string, made valid UTF-8; null for an unknown name. */
json_t *document_name(const struct name *name);
json_t *document_text(struct text text);
/* null for NO_TIME. */
json_t *document_time(int64_t ns);
/* Sets pid, tid, thread and process. `thread` may be NULL. */
void document_set_thread(struct document *document, json_t *object, const struct thread *thread);

void document_put_json(const struct document *document, struct buffer *out, size_t flags);
/* Writes the members alone, indented as a top-level object's, with no comma after the last. */
void document_put_members(const struct document *document, struct buffer *out);
