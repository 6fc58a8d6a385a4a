/* gzip, bzip2, xz, zstd, zip and tar, through libarchive. */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>

#include "parser/unpack/wrapper.h"

#define BLOCK_SIZE (64 * 1024)
#define TAR_MAGIC_OFFSET 257
#define TAR_HEADER_SIZE 512

struct unpacker {
	struct search *search;
	const struct input *input;
	struct archive *archive;
	uint64_t offset;
	char block[BLOCK_SIZE];
	char data[HEAD_SIZE];
};

static bool starts_with(struct cursor bytes, struct text magic)
{
	return text_equals(cursor_text(&bytes, magic.length), magic);
}

static bool is_gzip(struct cursor head)
{
	return starts_with(head, TEXT("\x1f\x8b"));
}

static bool recognise(struct cursor head)
{
	/* pzstd opens with one of zstd's skippable frames. */
	return is_gzip(head) || starts_with(head, TEXT("\3757zXZ\0")) ||
	       starts_with(head, TEXT("\x28\xb5\x2f\xfd")) || starts_with(head, TEXT("P*M\x18")) ||
	       (starts_with(head, TEXT("BZh")) &&
		starts_with(cursor_at(head, 4), TEXT("1AY&SY"))) ||
	       starts_with(head, TEXT("PK\3\4")) ||
	       starts_with(cursor_at(head, TAR_MAGIC_OFFSET), TEXT("ustar\0")) ||
	       starts_with(cursor_at(head, TAR_MAGIC_OFFSET), TEXT("ustar  \0"));
}

static la_ssize_t read_block(struct archive *archive, void *context, const void **block)
{
	struct unpacker *unpacker = context;
	const ssize_t size =
		input_read(unpacker->input, unpacker->block, BLOCK_SIZE, unpacker->offset);

	(void)archive;
	if (size < 0)
		error_set_errno(search_error(unpacker->search), "cannot read it");
	unpacker->offset += (uint64_t)MAX(size, 0);
	*block = unpacker->block;
	return size;
}

static la_int64_t seek(struct archive *archive, void *context, la_int64_t offset, int whence)
{
	struct unpacker *unpacker = context;
	const uint64_t base = whence == SEEK_SET   ? 0
			      : whence == SEEK_CUR ? unpacker->offset
						   : unpacker->input->size;

	(void)archive;
	if (base + (uint64_t)offset > unpacker->input->size)
		return ARCHIVE_FATAL;
	unpacker->offset = base + (uint64_t)offset;
	return (la_int64_t)unpacker->offset;
}

static void note_failure(const struct unpacker *unpacker)
{
	const char *what = archive_error_string(unpacker->archive);

	if (archive_errno(unpacker->archive) == ENOMEM)
		error_no_memory(search_error(unpacker->search));
	else
		search_note_damage(unpacker->search, what ? what : "its data is not valid");
}

/* Fills `data` as far as the member goes. archive_read_data() drops what a failing call got. */
static size_t read_data(struct unpacker *unpacker, bool *is_damaged)
{
	size_t size = 0;

	while (size < sizeof(unpacker->data) && !*is_damaged) {
		const la_ssize_t count =
			archive_read_data(unpacker->archive, unpacker->data + size,
					  MIN(sizeof(unpacker->data) - size, 4096));

		if (count == 0)
			break;
		if (count < 0)
			note_failure(unpacker);
		*is_damaged = count < 0;
		size += (size_t)MAX(count, 0);
	}
	return search_spend(unpacker->search, size) ? size : 0;
}

static void unpack_member(struct unpacker *unpacker, struct archive_entry *entry)
{
	const bool is_raw = archive_format(unpacker->archive) == ARCHIVE_FORMAT_RAW;
	const char *path = archive_entry_pathname(entry);
	const struct text name = is_raw ? TEXT("") : text_of(path ? path : "?");
	struct unwrapped member;
	bool is_damaged = false;
	size_t size = read_data(unpacker, &is_damaged);

	if (!size ||
	    !search_wants(unpacker->search, name, cursor_over(unpacker->data, size, false))) {
		/* In a compressed stream, the way to the next member leads through this one. */
		if (!is_raw && archive_filter_count(unpacker->archive) > 1)
			search_spend(unpacker->search, (uint64_t)MAX(archive_entry_size(entry), 0));
		return;
	}
	if (!unwrapped_begin(&member, unpacker->search, name))
		return;
	for (; size; size = read_data(unpacker, &is_damaged))
		buffer_put_bytes(&member.out, unpacker->data, size);
	member.is_damaged = is_damaged;
	unwrapped_end(&member, true);
}

static void unpack_all(struct unpacker *unpacker)
{
	struct archive_entry *entry;
	int status;

	while (search_spend(unpacker->search, TAR_HEADER_SIZE) &&
	       check_headroom(search_error(unpacker->search)) &&
	       (status = archive_read_next_header(unpacker->archive, &entry)) != ARCHIVE_EOF) {
		/* A warning is about such things as a name that this locale cannot show. */
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			note_failure(unpacker);
		else if (archive_entry_filetype(entry) == AE_IFREG)
			unpack_member(unpacker, entry);
		if (status == ARCHIVE_FATAL ||
		    archive_format(unpacker->archive) == ARCHIVE_FORMAT_RAW)
			return;
	}
}

/* libarchive gives names in the thread's locale, and none that this cannot hold. */
static void unpack_all_in_utf8(struct unpacker *unpacker)
{
	const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	const locale_t before = uselocale(utf8);

	unpack_all(unpacker);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
}

/* Where libarchive lacks a filter's library, it would run a program instead. */
static void support_filters(struct archive *archive)
{
	if (archive_liblzma_version())
		archive_read_support_filter_xz(archive);
	if (archive_libzstd_version())
		archive_read_support_filter_zstd(archive);
	if (archive_bzlib_version())
		archive_read_support_filter_bzip2(archive);
}

static void unwrap(struct search *search, const struct input *input)
{
	struct unpacker *unpacker;
	struct archive *archive;

	/* libarchive neither checks gzip's sums nor gives the end of a cut stream. */
	if (is_gzip(input->bytes)) {
		unwrap_deflated(search, input, 0);
		return;
	}
	unpacker = allocate(1, sizeof(*unpacker), search_error(search));
	archive = check_headroom(search_error(search)) ? archive_read_new() : NULL;
	if (unpacker && archive) {
		unpacker->search = search;
		unpacker->input = input;
		unpacker->archive = archive;
		support_filters(archive);
		archive_read_support_format_tar(archive);
		archive_read_support_format_zip(archive);
		archive_read_support_format_raw(archive);
		archive_read_set_seek_callback(archive, seek);
		if (archive_read_open(archive, unpacker, NULL, read_block, NULL) == ARCHIVE_OK)
			unpack_all_in_utf8(unpacker);
		else
			note_failure(unpacker);
	} else {
		error_no_memory(search_error(search));
	}
	archive_read_free(archive);
	free(unpacker);
}

const struct wrapper archive_wrapper = { recognise, unwrap };
