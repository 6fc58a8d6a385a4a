/*
 * libtracemark.so: the macros of tracemark.h as functions, for other languages' foreign function
 * interfaces. See docs/languages.md. Text is UTF-8, and need last only for the call.
 * SPDX-License-Identifier: MIT
 */
#include "tracemark.h"

#define EXPORT __attribute__((visibility("default")))
#define FILE_BUCKETS 1024

struct known_file {
	struct known_file *next;
	char name[];
};

static struct known_file *known_files[FILE_BUCKETS];

/*
 * A batch knows a zone's file by its address, and an interpreter puts other text at the same one.
 * So each name is copied once, for good. Two threads may both add it, which does no harm.
 */
static const char *lasting_copy(const char *name)
{
	struct known_file **bucket, *file;
	uint32_t hash = 0;
	size_t length = 0;

	if (!name)
		return "";
	for (; name[length]; length++)
		hash = 31 * hash + (unsigned char)name[length];
	bucket = &known_files[hash % FILE_BUCKETS];
	for (file = TRACEMARK_LOAD(*bucket); file; file = file->next)
		if (strcmp(file->name, name) == 0)
			return file->name;

	file = malloc(sizeof(*file) + length + 1);
	if (!file)
		return "";
	memcpy(file->name, name, length + 1);
	do
		file->next = TRACEMARK_LOAD(*bucket);
	while (!TRACEMARK_SWAP_IF(*bucket, file->next, file));
	return file->name;
}

/* The line 0 says that a zone has no place. */
static int line_in(const char *file, int line)
{
	return file && line > 0 ? line : 0;
}

EXPORT int tracemark_is_active(void)
{
	return tracemark_active();
}

EXPORT void tracemark_zone_begin(const char *name, const char *file, int line)
{
	TRACEMARK_DO(tracemark_begin(TRACEMARK_UNSCOPED, lasting_copy(file), line_in(file, line),
				     name, 0));
}

EXPORT void tracemark_zone_end(void)
{
	TRACEMARK_END();
}

EXPORT void tracemark_zone_text(const char *text)
{
	TRACEMARK_NOTE(TRACEMARK_TAG_ZONE_TEXT, text);
}

EXPORT void tracemark_zone_value(int64_t value)
{
	TRACEMARK_ZONE_VALUE(value);
}

EXPORT void tracemark_zone_color(uint32_t rgb)
{
	TRACEMARK_ZONE_COLOR(rgb);
}

EXPORT void tracemark_ctx_begin(uint64_t id, const char *name, const char *file, int line)
{
	TRACEMARK_DO(tracemark_keyedf(TRACEMARK_TAG_CTX_ZONE, id, lasting_copy(file),
				      line_in(file, line), "%s", TRACEMARK_OR_NULL(name)));
}

EXPORT void tracemark_ctx_end(uint64_t id)
{
	TRACEMARK_END_CTX(id);
}

EXPORT void tracemark_fiber_enter(const char *name)
{
	TRACEMARK_FIBER_ENTER(name);
}

EXPORT void tracemark_fiber_leave(void)
{
	TRACEMARK_FIBER_LEAVE();
}

EXPORT void tracemark_frame(void)
{
	TRACEMARK_FRAME();
}

EXPORT void tracemark_frame_named(const char *set)
{
	TRACEMARK_FRAME_NAMED(set);
}

EXPORT void tracemark_frame_begin(const char *set)
{
	TRACEMARK_FRAME_BEGIN(set);
}

EXPORT void tracemark_frame_end(const char *set)
{
	TRACEMARK_FRAME_END(set);
}

EXPORT void tracemark_message(const char *text)
{
	TRACEMARK_NOTE(TRACEMARK_TAG_MESSAGE, text);
}

EXPORT void tracemark_counter(const char *name, double value)
{
	TRACEMARK_DO(tracemark_real(name, value, ""));
}

EXPORT void tracemark_snapshot(const char *reason)
{
	TRACEMARK_NOTE(TRACEMARK_TAG_SNAPSHOT, reason);
}

EXPORT void tracemark_thread_name(const char *name)
{
	TRACEMARK_THREAD_NAME("%s", TRACEMARK_OR_NULL(name));
}

EXPORT void tracemark_info(const char *key, const char *text)
{
	TRACEMARK_INFO(key, "%s", TRACEMARK_OR_NULL(text));
}
