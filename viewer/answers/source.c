/* The text of a source file that the trace names, from within one folder. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/user.h"
#include "viewer/answers/answer.h"

#define MAX_SOURCE_SIZE (4 * 1024 * 1024)

/* Follows no link, so that one made since realpath() looked cannot lead out of the folder. */
static int open_beneath(const char *folder, char *path)
{
	int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

	for (char *part; fd >= 0 && (part = strsep(&path, "/"));) {
		const int inner = openat(fd, part,
					 (path ? O_PATH | O_DIRECTORY : O_RDONLY | O_NONBLOCK) |
						 O_NOFOLLOW | O_CLOEXEC);

		close(fd);
		fd = inner;
	}
	return fd;
}

/* Writes the file at this path under the folder, if there is one and it really lies there. */
static bool put_file(struct answer *answer, const char *folder, struct text path)
{
	const size_t prefix = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
	char joined[PATH_MAX], real[PATH_MAX], *text = NULL;
	struct stat status;
	ssize_t size = -1;
	int fd;

	if (snprintf(joined, sizeof(joined), "%s/%.*s", folder, TEXT_ARGS(path)) >= PATH_MAX ||
	    !realpath(joined, real) || strncmp(real, folder, prefix) != 0 || real[prefix] != '/' ||
	    stat(real, &status) != 0 || !S_ISREG(status.st_mode) ||
	    status.st_size > MAX_SOURCE_SIZE)
		return false;
	fd = open_beneath(folder,
			  strcpy(joined, real + prefix + 1)); /* NOLINT: both are PATH_MAX */
	if (fd >= 0 && (text = allocate((size_t)status.st_size + 1, 1, answer->error)))
		size = read_at(fd, text, (size_t)status.st_size, 0);
	if (size > 0) {
		put_text_member(answer->out, "path", text_of(real + prefix + 1));
		put_text_member(answer->out, "text", (struct text){ text, (size_t)size });
	}
	free(text);
	close_if_open(fd);
	return size > 0;
}

void answer_source(struct answer *answer, const struct question *question, const char *folder)
{
	struct text path, skipped;
	struct own_rights own;
	const char *colon;

	put_flag_member(answer->out, "has_folder", folder);
	if (!folder || question->name >= answer->index->labels.count)
		return;
	path = index_label_text(answer->index, question->name);
	colon = memrchr(path.data, ':', path.length);
	if (!colon || path.length >= PATH_MAX)
		return;
	path = text_between(path.data, colon);
	/* The program was built somewhere else, so ever more of the path's start is left off. */
	if (rights_lower(&own))
		while (!put_file(answer, folder, path) && (text_take_until(&path, '/', &skipped) ||
							   text_take_until(&path, '\\', &skipped)))
			continue;
	rights_restore(&own);
}
