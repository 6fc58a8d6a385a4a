#include "symbols/kernel.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include "common/file.h"
#include "symbols/files.h"

static struct text take_padded(struct cursor *notes, uint64_t size)
{
	const struct text text = cursor_text(notes, size);

	cursor_skip(notes, -size & 3);
	return text;
}

static struct build_id build_id_in_notes(struct text bytes)
{
	struct cursor notes = cursor_over(bytes.data, bytes.length, HOST_IS_BIG_ENDIAN);

	while (notes.left && !notes.overrun) {
		const uint32_t name_size = cursor_u32(&notes), size = cursor_u32(&notes);
		const uint32_t type = cursor_u32(&notes);
		const struct text name = take_padded(&notes, name_size);
		const struct text id = take_padded(&notes, size);

		if (type == NT_GNU_BUILD_ID && text_starts_with(name, TEXT("GNU")))
			return build_id_of_bytes(id.data, id.length);
	}
	return (struct build_id){ "" };
}

static struct text read_anew(int fd, struct buffer *storage)
{
	buffer_clear(storage);
	read_and_close(fd, storage);
	return buffer_text(storage);
}

static struct kernel_image image_of_kernel(const struct symbol_table *kallsyms,
					   struct buffer *storage)
{
	struct kernel_image image = {
		.build_id = build_id_in_notes(
			read_anew(open_regular(AT_FDCWD, 0, "/sys/kernel/notes"), storage))
	};

	for (size_t i = 0; i < kallsyms->symbols.count && !image.text; i++)
		if (text_equals(kallsyms->symbols.items[i].name, TEXT("_stext")))
			image.text = kallsyms->symbols.items[i].address;
	return image;
}

static struct text read_module_file(struct text name, const char *file, struct buffer *storage)
{
	return read_anew(open_regular(AT_FDCWD, 0, "/sys/module/%.*s/%s", TEXT_ARGS(name), file),
			 storage);
}

static struct kernel_image image_of_module(struct text name, struct buffer *storage)
{
	struct kernel_image image = { .build_id = build_id_in_notes(read_module_file(
					      name, "notes/.note.gnu.build-id", storage)) };
	struct text address = read_module_file(name, "sections/.text", storage);

	if (text_take(&address, TEXT("0x")))
		text_take_hex(&address, &image.text);
	return image;
}

struct kernel_image kernel_image_named(struct text name, const struct symbol_table *kallsyms,
				       struct error *error)
{
	struct kernel_image image = { .text = 0 };
	struct buffer storage;
	struct text bare;

	buffer_init(&storage, error);
	if (text_equals(name, TEXT(KERNEL_NAME)))
		image = image_of_kernel(kallsyms, &storage);
	else if (text_take(&name, TEXT("[")) && text_take_until(&name, ']', &bare))
		image = image_of_module(bare, &storage);
	buffer_finish(&storage);
	return image.text && image.build_id.text[0] ? image : (struct kernel_image){ .text = 0 };
}

int open_vmlinux(const char *build_id)
{
	static const char *const places[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};
	struct utsname host;

	for (size_t i = 0; i < ARRAY_SIZE(places) && uname(&host) == 0; i++) {
		const int fd = open_as_caller("%s%s%s", places[i][0], host.release, places[i][1]);

		if (fd >= 0 && strcmp(build_id_of_file(fd).text, build_id) == 0 &&
		    file_has_section(fd, ".debug_info"))
			return fd;
		close_if_open(fd);
	}
	return -1;
}
