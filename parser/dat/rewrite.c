#include "parser/dat/rewrite.h"

#include <unistd.h>

#include "common/file.h"
#include "format/private_option.h"

static bool load(struct dat_rewrite *rewrite)
{
	struct dat_file *file = &rewrite->file;
	const struct catalog *catalog = &rewrite->catalog;

	if (!dat_format.recognise(rewrite->input.bytes))
		return error_set(
			file->error,
			"not a trace-cmd .dat file; for an ETL file, give --symbols to the command that reads it");
	if (!dat_file_load(file))
		return false;
	if (catalog->facts.warnings.count)
		return error_set(file->error, "%s", catalog->facts.warnings.items[0]->data);
	if (!catalog->private_parts.at)
		return error_set(file->error, "it has no stacks that tracemark recorded");
	if (!file->offset_fields.count || file->bytes.big_endian != HOST_IS_BIG_ENDIAN)
		return error_set(file->error,
				 "only version 6 in this machine's byte order can be rewritten");
	return true;
}

struct dat_rewrite *dat_rewrite_open(const char *path, struct error *error)
{
	struct dat_rewrite *rewrite = allocate(1, sizeof(*rewrite), error);

	if (!rewrite)
		return NULL;
	catalog_init(&rewrite->catalog, error);
	rewrite->file = (struct dat_file){ .input = &rewrite->input,
					   .catalog = &rewrite->catalog,
					   .error = error };
	if (input_open(&rewrite->input, path, error) && load(rewrite))
		return rewrite;
	error_prefix(error, path);
	dat_rewrite_close(rewrite);
	return NULL;
}

void dat_rewrite_close(struct dat_rewrite *rewrite)
{
	if (!rewrite)
		return;
	dat_file_finish(&rewrite->file);
	catalog_finish(&rewrite->catalog);
	input_close(&rewrite->input);
	free(rewrite);
}

/* All that the offsets point to stands after the option, and so has moved. */
static bool move_offsets(const struct dat_file *file, int fd, uint64_t option, uint64_t growth)
{
	for (size_t i = 0; i < file->offset_fields.count; i++) {
		const uint64_t field = file->offset_fields.items[i];
		struct cursor at = cursor_at(file->bytes, field);
		const uint64_t moved = cursor_u64(&at) + growth;

		if (!write_at(fd, &moved, sizeof(moved), field < option ? field : field + growth))
			return false;
	}
	return true;
}

bool dat_rewrite_save(const struct dat_rewrite *rewrite, struct text parts, int fd,
		      const char *label)
{
	const struct dat_file *file = &rewrite->file;
	const struct cursor old = rewrite->catalog.private_parts;
	const size_t start = (size_t)(old.at - file->bytes.at), page = MAX(file->page_size, 1);
	/* It grows by whole pages, because those that follow must stay aligned. */
	const size_t needed = MAX(parts.length + PART_HEADER_SIZE, old.left);
	const size_t growth = (needed - old.left + page - 1) / page * page;
	const uint32_t size = (uint32_t)(PRIVATE_OPTION_HEADER_SIZE + old.left + growth);
	const size_t padding = old.left + growth - parts.length - PART_HEADER_SIZE;
	struct buffer out;

	if ((uint64_t)old.left + growth > INT32_MAX)
		return error_set(file->error, "the symbols are too large for %s", label);
	buffer_init_fd(&out, fd, label, file->error);
	buffer_put_bytes(&out, file->bytes.at, start - PRIVATE_OPTION_HEADER_SIZE - sizeof(size));
	buffer_put_bytes(&out, &size, sizeof(size));
	private_option_begin(&out);
	buffer_put(&out, parts);
	part_begin(&out, PART_PADDING, padding);
	for (size_t i = 0; i < padding; i++)
		buffer_put_char(&out, '\0');
	if (buffer_flush(&out) &&
	    (lseek(rewrite->input.fd, (off_t)(start + old.left), SEEK_SET) < 0 ||
	     !copy_to_end(rewrite->input.fd, fd) || !move_offsets(file, fd, start, growth)))
		error_set_errno(file->error, "cannot write %s", label);
	buffer_finish(&out);
	return !file->error->failed;
}
