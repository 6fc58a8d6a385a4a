#include "recorder/saving/assemble.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define OUTPUT "output"

static bool place(const struct spool *spool, enum placement placement, struct file_path *path)
{
	const struct destination *destination = spool->destination;
	const char *word = placement == PLACE_AS_PARTIAL ? "partial" : "recovered";
	char suffix[32];

	if (placement == PLACE_OVER_OLDER) {
		if (renameat(spool->folder_fd, OUTPUT, destination->folder_fd, destination->name))
			return false;
		*path = destination_sibling(destination, destination->name);
		return true;
	}
	for (unsigned int try = 0;; try++) {
		snprintf(suffix, sizeof(suffix), try > 1 ? "-%s-%u" : "-%s", word, try);
		if (destination_place(destination, spool->folder_fd, OUTPUT, try ? suffix : NULL,
				      path))
			return true;
		if (errno != EEXIST)
			return false;
	}
}

static bool try_to_save(struct spool *spool, const struct recording *recording,
			struct recording_totals *totals, struct error *error)
{
	const struct destination *destination = spool->destination;
	const int fd = destination_create(destination, spool->folder_fd, OUTPUT, error);

	if (fd < 0)
		return false;
	save_recording(fd, destination->path, recording, totals, error);
	if (close(fd) != 0)
		destination_fail(destination, error);
	return !error->failed;
}

/* Returns whether there is a file. `shortage` is the first lack of room that cost something. */
static bool save_what_fits(struct spool *spool, const struct recording *recording,
			   struct recording_totals *totals, struct error *shortage,
			   struct error *error)
{
	unlinkat(spool->folder_fd, OUTPUT, 0);
	while (!try_to_save(spool, recording, totals, error)) {
		const struct error failure = *error;

		/* Cut short as it is, it is now the only copy of its first pages. */
		if (spool_is_spent(spool)) {
			error_pass_on(&failure, shortage);
			*error = (struct error){ 0 };
			return true;
		}
		unlinkat(spool->folder_fd, OUTPUT, 0);
		if (!means_no_room(failure.errnum) || !spool_make_room(spool, failure.errnum))
			return false;
		if (spool->is_partial)
			error_pass_on(&failure, shortage);
		*error = (struct error){ 0 };
	}
	return true;
}

bool assemble(struct spool *spool, const struct recording *recording, enum placement placement,
	      struct assembly *assembly, struct error *error)
{
	struct error shortage = { 0 };

	*assembly = (struct assembly){ 0 };
	if (spool->full_errno) {
		errno = spool->full_errno;
		destination_fail(spool->destination, &shortage);
	}
	if (spool_restore(spool, error) &&
	    save_what_fits(spool, recording, &assembly->totals, &shortage, error) &&
	    !place(spool, shortage.failed ? PLACE_AS_PARTIAL : placement, &assembly->path))
		destination_fail(spool->destination, error);
	error_pass_on(&shortage, error);
	return !error->failed;
}

bool assemble_to_stream(struct spool *spool, const struct recording *recording, int fd,
			struct assembly *assembly, struct error *error)
{
	const struct file_path label = { "standard output" };

	*assembly = (struct assembly){ 0 };
	if (!save_recording(fd, label.text, recording, &assembly->totals, error))
		return false;
	assembly->path = label;
	errno = spool->full_errno;
	return !errno || error_set_errno(error, "cannot write %s (TMPDIR names another folder)",
					 destination_sibling(spool->destination, spool->name).text);
}
