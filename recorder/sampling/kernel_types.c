#include "recorder/sampling/kernel_types.h"

#include <fcntl.h>
#include <linux/btf.h>

#include "common/cursor.h"
#include "common/memory.h"
#include "symbols/files.h"

struct btf {
	struct cursor types, strings;
};

struct type {
	uint32_t id, name, kind;
	struct cursor members;
};

/* What follows a type's head, by kind: once, and for each of its members. */
static const uint8_t tail_sizes[][2] = {
	[BTF_KIND_INT] = { 4, 0 },	[BTF_KIND_ARRAY] = { 12, 0 },
	[BTF_KIND_STRUCT] = { 0, 12 },	[BTF_KIND_UNION] = { 0, 12 },
	[BTF_KIND_ENUM] = { 0, 8 },	[BTF_KIND_FUNC_PROTO] = { 0, 8 },
	[BTF_KIND_VAR] = { 4, 0 },	[BTF_KIND_DATASEC] = { 0, 12 },
	[17 /* DECL_TAG */] = { 4, 0 }, [19 /* ENUM64 */] = { 0, 12 },
};

static bool take_type(struct cursor *types, struct type *type)
{
	uint32_t info;

	type->id++;
	type->name = cursor_u32(types);
	info = cursor_u32(types);
	type->kind = BTF_INFO_KIND(info);
	if (type->kind >= ARRAY_SIZE(tail_sizes))
		return false;
	cursor_skip(types, sizeof(uint32_t) + tail_sizes[type->kind][0]);
	type->members =
		cursor_slice(types, (uint64_t)BTF_INFO_VLEN(info) * tail_sizes[type->kind][1]);
	return !types->overrun;
}

static bool is_named(const struct btf *btf, uint32_t string, const char *name)
{
	struct cursor at = cursor_at(btf->strings, string);

	return text_equals(cursor_string(&at), text_of(name));
}

/* By its name, or if that is NULL by its id. Empty if there is none. */
static struct cursor struct_members(const struct btf *btf, const char *name, uint64_t id)
{
	struct cursor types = btf->types;

	for (struct type type = { 0 }; take_type(&types, &type);)
		if (type.kind == BTF_KIND_STRUCT &&
		    (name ? is_named(btf, type.name, name) : type.id == id))
			return type.members;
	return cursor_over(NULL, 0, false);
}

static int64_t find_offset(const struct btf *btf, struct cursor members, const char *const *path)
{
	uint64_t bits = 0;

	while (*path && members.left) {
		const struct cursor member = cursor_slice(&members, sizeof(struct btf_member));

		if (!is_named(btf, (uint32_t)cursor_peek(&member, 0, 4), *path))
			continue;
		bits += BTF_MEMBER_BIT_OFFSET(cursor_peek(&member, 8, 4));
		if (*++path)
			members = struct_members(btf, NULL, cursor_peek(&member, 4, 4));
	}
	return *path ? -1 : (int64_t)(bits / 8);
}

/* The header gives each section's offset from its own end, and then its size. */
static struct cursor section_of(struct cursor file, uint32_t field)
{
	struct cursor rest =
		cursor_at(file, cursor_peek(&file, offsetof(struct btf_header, hdr_len), 4) +
					cursor_peek(&file, field, 4));

	return cursor_slice(&rest, cursor_peek(&file, field + 4, 4));
}

int64_t kernel_member_offset(const char *type, const char *const *path, struct error *error)
{
	struct buffer storage;
	struct cursor file;
	struct btf btf;
	int64_t offset;

	buffer_init(&storage, error);
	read_and_close(open_regular(AT_FDCWD, 0, "/sys/kernel/btf/vmlinux"), &storage);
	file = cursor_over(storage.start, buffer_text(&storage).length, HOST_IS_BIG_ENDIAN);
	btf.types = section_of(file, offsetof(struct btf_header, type_off));
	btf.strings = section_of(file, offsetof(struct btf_header, str_off));
	offset = find_offset(&btf, struct_members(&btf, type, 0), path);
	buffer_finish(&storage);
	return offset;
}
