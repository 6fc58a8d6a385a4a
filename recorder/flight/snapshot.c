#include "recorder/flight/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/file.h"
#include "recorder/saving/spool.h"
#include "recorder/token.h"

#define TOKEN_LENGTH 8

/* The pages from some slice on, as the writer wants them. */
struct excerpt {
	uint32_t count;
	struct page_stream *streams;
	uint64_t *lost;
};

static bool excerpt_init(struct excerpt *excerpt, const struct slice *slice,
			 const struct layout *layout, struct error *error)
{
	excerpt->count = STREAMS_PER_CPU * layout->cpus;
	excerpt->streams = allocate(excerpt->count, sizeof(*excerpt->streams), error);
	excerpt->lost = allocate(excerpt->count, sizeof(*excerpt->lost), error);
	if (!excerpt->streams || !excerpt->lost)
		return false;
	for (; slice; slice = slice->next) {
		for (const struct kept_page *page = slice->first; page; page = page->next) {
			struct page_stream *stream = &excerpt->streams[page->stream];

			if (!stream->size && (stream->fd = memfd_create("pages", MFD_CLOEXEC)) < 0)
				return error_set_errno(error, "cannot copy the ring");
			stream->size += layout->page_size;
			excerpt->lost[page->stream] += page->lost;
			if (!write_all(stream->fd, page->bytes, layout->page_size))
				return error_set_errno(error, "cannot copy the ring");
		}
	}
	return true;
}

static void excerpt_finish(struct excerpt *excerpt)
{
	for (uint32_t i = 0; excerpt->streams && i < excerpt->count; i++)
		if (excerpt->streams[i].size)
			close(excerpt->streams[i].fd);
	free(excerpt->streams);
	free(excerpt->lost);
}

static bool write_from(int fd, const struct slice *slice, struct recording recording,
		       const struct earlier_state *earlier, const struct destination *destination,
		       struct recording_totals *totals, struct error *error)
{
	struct excerpt excerpt;
	struct buffer parts;

	buffer_init(&parts, error);
	buffer_put(&parts, recording.parts);
	earlier_state_put_parts(earlier, slice->start, &parts);
	recording.parts = buffer_text(&parts);
	if (excerpt_init(&excerpt, slice, recording.layout, error)) {
		recording.streams = excerpt.streams;
		recording.lost = excerpt.lost;
		recording.instance = NULL;
		if (save_recording(fd, destination->path, &recording, totals, error) &&
		    fsync(fd) != 0)
			destination_fail(destination, error);
	}
	excerpt_finish(&excerpt);
	buffer_finish(&parts);
	return !error->failed;
}

/* On a full disk the earlier half goes, again and again. */
static bool write_what_fits(int fd, struct snapshot *snapshot, const struct page_ring *ring,
			    const struct recording *recording, const struct earlier_state *earlier,
			    const struct destination *destination, struct error *error)
{
	const struct slice *slice = page_ring_slice_at(ring, snapshot->from), *later;

	if (ring->cramped_until > snapshot->from)
		snapshot->missing = MAX(slice->start - snapshot->from, 0);
	while (!write_from(fd, slice, *recording, earlier, destination, &snapshot->totals, error)) {
		later = page_ring_slice_at(ring,
					   slice->start + (ring->newest->start - slice->start) / 2);
		slice = later == slice ? slice->next : later;
		if (!means_no_room(error->errnum) || !slice || slice == ring->newest ||
		    ftruncate(fd, 0) != 0 || lseek(fd, 0, SEEK_SET) != 0)
			return false;
		error_pass_on(error, &snapshot->error);
		*error = (struct error){ 0 };
	}
	return true;
}

static void sync_folder(const struct destination *destination)
{
	const int fd = openat(destination->folder_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
}

/* `name` is NULL if the file has none yet. */
static bool give_number(struct snapshot *snapshot, const struct destination *destination, int fd,
			const char *name, struct error *error)
{
	for (char suffix[16];; snapshot->number++) {
		snprintf(suffix, sizeof(suffix), "-%03u", snapshot->number);
		if (destination_place(destination, name ? destination->folder_fd : fd, name, suffix,
				      &snapshot->path))
			break;
		if (errno != EEXIST)
			return destination_fail(destination, error);
	}
	sync_folder(destination);
	return true;
}

bool snapshot_prepare(struct snapshot *snapshot, struct error *error)
{
	char token[TOKEN_LENGTH + 1];

	if (!make_token(token, TOKEN_LENGTH, error))
		return false;
	snprintf(snapshot->temporary_name, sizeof(snapshot->temporary_name),
		 ".tracemark-snapshot-%s", token);
	return true;
}

void snapshot_discard(const struct snapshot *snapshot, const struct destination *destination)
{
	unlinkat(destination->folder_fd, snapshot->temporary_name, 0);
}

int snapshot_save(struct snapshot *snapshot, const struct page_ring *ring,
		  struct recording recording, const struct earlier_state *earlier,
		  const struct destination *destination, struct error *error)
{
	const char *name = NULL;
	struct buffer parts;
	int fd;

	buffer_init(&parts, error);
	for (size_t i = 0; i < MIN(snapshot->trigger_count, MOST_LISTED_TRIGGERS); i++)
		trigger_put_part(&parts, &snapshot->triggers[i]);
	if (recording.parts.length)
		buffer_put(&parts, recording.parts);
	recording.parts = buffer_text(&parts);
	destination_restore(destination);
	fd = destination_create_nameless(destination);
	if (fd < 0) {
		name = snapshot->temporary_name;
		fd = destination_create(destination, destination->folder_fd, name, error);
	}
	if (fd >= 0 &&
	    !(write_what_fits(fd, snapshot, ring, &recording, earlier, destination, error) &&
	      give_number(snapshot, destination, fd, name, error))) {
		snapshot_discard(snapshot, destination);
		close(fd);
		fd = -1;
	}
	buffer_finish(&parts);
	error_pass_on(error, &snapshot->error);
	return fd;
}
