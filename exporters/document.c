#include "exporters/document.h"

#include <float.h>

#include "common/escape.h"

struct document document_create(struct error *error)
{
	const struct document document = { .root = json_object(), .error = error };

	if (!document.root)
		error_no_memory(error);
	return document;
}

void document_finish(struct document *document)
{
	json_decref(document->root);
	document->root = NULL;
}

json_t *document_set(struct document *document, json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value) == 0)
		return value;
	error_no_memory(document->error);
	return NULL;
}

json_t *document_append(struct document *document, json_t *array, json_t *value)
{
	if (json_array_append_new(array, value) == 0)
		return value;
	error_no_memory(document->error);
	return NULL;
}

json_t *document_text(struct text text)
{
	struct error error = { 0 };
	struct buffer valid;
	json_t *string;

	buffer_init(&valid, &error);
	escape_utf8(&valid, text);
	string = error.failed ? NULL : json_stringn(valid.start, buffer_text(&valid).length);
	buffer_finish(&valid);
	return string;
}

json_t *document_name(const struct name *name)
{
	return name ? document_text(name_text(name)) : json_null();
}

json_t *document_time(int64_t ns)
{
	return ns == NO_TIME ? json_null() : json_integer(ns);
}

void document_set_thread(struct document *document, json_t *object, const struct thread *thread)
{
	document_set(document, object, "pid",
		     thread && thread->pid != NO_ID ? json_integer(thread->pid) : json_null());
	document_set(document, object, "tid", thread ? json_integer(thread->tid) : json_null());
	document_set(document, object, "thread", document_name(thread ? thread->name : NULL));
	document_set(document, object, "process",
		     document_name(thread ? process_name(thread) : NULL));
}

static int put_part(const char *part, size_t size, void *out)
{
	buffer_put_bytes(out, part, size);
	return 0;
}

void document_put_json(const struct document *document, struct buffer *out, size_t flags)
{
	const size_t digits = document->keeps_digits ? DBL_DIG : 6;

	/* As ASCII, so that no control code in a name can reach a terminal. */
	if (json_dump_callback(document->root, put_part, out,
			       flags | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(digits)) != 0)
		error_no_memory(document->error);
}

void document_put_members(const struct document *document, struct buffer *out)
{
	struct buffer members;

	buffer_init(&members, out->error);
	document_put_json(document, &members, JSON_INDENT(2) | JSON_EMBED);
	if (!out->error->failed && members.at > members.start)
		buffer_put(out, text_between(members.start, members.at - strlen("\n")));
	buffer_finish(&members);
}
