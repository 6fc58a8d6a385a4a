#include "symbols/jit_dump.h"

#include <unistd.h>

#include "common/file.h"
#include "common/map.h"
#include "symbols/files.h"

#define MAGIC 0x4a695444 /* "JiTD", in the writer's byte order, which is ours */
#define FILE_HEADER_SIZE 40
#define FLAGS_OFFSET 32
#define FLAG_COUNTER_CLOCK 1
#define RECORD_HEADER_SIZE 16
/* Of a load, this much is read. The machine code follows the name. */
#define LONGEST_HEAD 4096

enum record_kind {
	CODE_LOAD = 0,
	CODE_MOVE = 1,
};

struct reader {
	int fd;
	struct map loads; /* by the code's index: the offset of its record */
	struct arena offsets;
};

bool is_jit_dump(const char *path)
{
	struct text name = text_after_last(text_of(path), '/');
	uint64_t pid;

	return text_take(&name, TEXT("jit-")) && text_take_u64(&name, &pid) &&
	       text_equals(name, TEXT(".dump"));
}

/* Once the process is gone its path may mean another file, so then the inode must agree. */
void jit_dump_open(struct binary *jit, const struct mapped_file *file)
{
	const int through_process =
		caller_may_inspect(file->pid)
			? open_as_caller("/proc/%u/root%s", file->pid, file->path)
			: -1;
	const int fd = through_process >= 0 ? through_process : open_as_caller("%s", file->path);
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == jit->jit_owner &&
	    (through_process >= 0 || status.st_ino == file->inode)) {
		close_if_open(jit->debug_fd);
		jit->debug_fd = fd;
	} else {
		close_if_open(fd);
	}
}

struct record {
	uint32_t kind, size;
	uint64_t time;
	struct cursor body; /* after the process, the thread and an address that perf ignores too */
	uint8_t storage[LONGEST_HEAD];
};

static struct cursor read_bytes(int fd, uint8_t *storage, size_t size, uint64_t offset)
{
	const ssize_t count = read_at(fd, storage, size, offset);

	return cursor_over(storage, (size_t)MAX(count, 0), HOST_IS_BIG_ENDIAN);
}

static bool read_record(int fd, uint64_t offset, struct record *record)
{
	struct cursor bytes = read_bytes(fd, record->storage, sizeof(record->storage), offset);

	record->kind = cursor_u32(&bytes);
	record->size = cursor_u32(&bytes);
	record->time = cursor_u64(&bytes);
	if (bytes.overrun || record->size < RECORD_HEADER_SIZE)
		return false;
	record->body = cursor_at(
		cursor_slice(&bytes, MIN(bytes.left, record->size - RECORD_HEADER_SIZE)), 16);
	return true;
}

/* Returns the code's index. The name is empty if the record is damaged. */
static uint64_t parse_load(struct cursor body, struct jit_code *code)
{
	uint64_t index;

	code->address = cursor_u64(&body);
	code->size = cursor_u64(&body);
	index = cursor_u64(&body);
	code->name = cursor_string(&body);
	if (body.overrun)
		code->name = TEXT("");
	return index;
}

static void note_load(struct reader *reader, uint64_t index, uint64_t offset, struct error *error)
{
	uint64_t *kept = arena_allocate(&reader->offsets, sizeof(*kept), error);

	if (kept && map_put(&reader->loads, index, 0, kept, error))
		*kept = offset;
}

/* A move has no name, so its load is read again, into `load`. */
static void parse_move(const struct reader *reader, struct cursor body, struct record *load,
		       struct jit_code *code)
{
	const uint64_t address = cursor_peek(&body, 8, 8), size = cursor_peek(&body, 16, 8);
	const uint64_t *offset;

	cursor_skip(&body, 24);
	offset = map_get(&reader->loads, cursor_u64(&body), 0);
	if (body.overrun || !offset || !read_record(reader->fd, *offset, load))
		return;
	parse_load(load->body, code);
	code->address = address;
	code->size = size;
}

void jit_dump_read(int fd, jit_code_visit *visit, void *context, struct error *error)
{
	struct record record, load;
	const struct cursor header = read_bytes(fd, record.storage, FILE_HEADER_SIZE, 0);
	const bool has_times = !(cursor_peek(&header, FLAGS_OFFSET, 8) & FLAG_COUNTER_CLOCK);
	struct reader reader = { .fd = fd };
	uint64_t offset = cursor_peek(&header, 8, 4);
	struct stat status;

	if (cursor_peek(&header, 0, 4) != MAGIC || offset < FILE_HEADER_SIZE ||
	    fstat(fd, &status) != 0)
		return;
	for (; offset < (uint64_t)status.st_size && !error->failed &&
	       read_record(fd, offset, &record);
	     offset += record.size) {
		struct jit_code code = { .time = has_times ? (int64_t)MIN(record.time, INT64_MAX)
							   : 0 };

		if (record.kind == CODE_LOAD)
			note_load(&reader, parse_load(record.body, &code), offset, error);
		else if (record.kind == CODE_MOVE)
			parse_move(&reader, record.body, &load, &code);
		if (code.name.length && code.size)
			visit(context, &code);
	}
	map_finish(&reader.loads);
	arena_finish(&reader.offsets);
}
