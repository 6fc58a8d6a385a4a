#include "recorder/page_pipe.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/file.h"

bool page_pipe_open(struct page_pipe *pipe, struct page_sink *sink, uint32_t page_size,
		    const char *contents, struct error *error)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
		return error_set_errno(error, "cannot create a pipe");
	fcntl(ends[1], F_SETPIPE_SZ, page_size);
	*pipe = (struct page_pipe){ sink, error, contents, page_size, { ends[0], ends[1] } };
	return true;
}

void page_pipe_close(struct page_pipe *pipe)
{
	if (!pipe->sink)
		return;
	close(pipe->ends[0]);
	close(pipe->ends[1]);
	pipe->sink = NULL;
}

void page_pipe_pass(struct page_pipe *pipe, uint32_t stream, const uint8_t *page)
{
	if (pipe->error->failed)
		return;
	if (write_all(pipe->ends[1], page, pipe->page_size))
		pipe->sink->take(pipe->sink, stream, pipe->ends[0], pipe->page_size, pipe->error);
	else
		error_set_errno(pipe->error, "cannot pass on a page of %s", pipe->contents);
}
