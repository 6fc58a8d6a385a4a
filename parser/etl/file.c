/*
 * Real files confirm Xpress and the performance counter. The buffers' types and their flags for
 * losses agree with dissect.etl and etl-parser. Nothing confirms circular files, those from memory,
 * or the other two clocks.
 */
#include "parser/etl/file.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/file.h"
#include "parser/etl/record.h"
#include "parser/etl/xpress.h"

#define MAX_BUFFER_SIZE (64 * 1024 * 1024)
#define MAX_BUFFER_TYPE 7
#define MAX_RATE UINT64_C(18000000000) /* times 10^9, it fits in 64 bits */
#define FILETIME_RATE 10000000
#define ALGORITHM_LZNT1 2
#define ALGORITHM_XPRESS_HUFFMAN 4

#define MODE_CIRCULAR 0x0002
#define MODE_IN_MEMORY 0x0400
#define MODE_SIZE_IN_KIB 0x2000
#define MODE_MERGED 0x10000

#define FLAG_LOSS 0x06 /* of events or of buffers */
#define FLAG_WIDE_CPU 0x20
#define FLAG_COMPRESSED 0x40

/* Enough for a buffer's header and most first records, even if compression makes them longer. */
#define PEEK_SIZE 1024
#define SCRATCH_SIZE (2 * ETL_MAX_RECORD_SIZE)

enum clock_type {
	CLOCK_COUNTER = 1,
	CLOCK_SYSTEM_TIME,
	CLOCK_CYCLES,
};

struct scan {
	struct etl_file *file;
	struct error *error;
	uint32_t algorithm;
	size_t latest[MAX_CPUS]; /* each CPU's latest buffer, counting from 1 */
	uint8_t stored[SCRATCH_SIZE], expanded[ETL_MAX_RECORD_SIZE], searched[SCRATCH_SIZE];
};

bool etl_recognise(struct cursor bytes)
{
	const struct cursor first = cursor_at(bytes, ETL_BUFFER_HEADER_SIZE);
	const uint64_t kind = cursor_peek(&first, 2, 2);

	return first.left >= 8 && (kind == 0xc001 || kind == 0xc002) &&
	       cursor_peek(&first, 6, 2) == 0;
}

int64_t etl_divide_time(const struct etl_file *file, int64_t ticks_since_origin)
{
	const int64_t rate = (int64_t)file->rate;
	int64_t seconds = ticks_since_origin / rate, rest = ticks_since_origin % rate;

	if (rest < 0) {
		seconds--;
		rest += rate;
	}
	if (seconds <= -TIME_LIMIT / NS_PER_S || seconds >= TIME_LIMIT / NS_PER_S)
		return NO_TIME;
	return seconds * NS_PER_S + (int64_t)((uint64_t)rest * NS_PER_S / file->rate);
}

const char *etl_loss_reason(enum etl_loss loss)
{
	return loss == ETL_LOSS_OVERRUN ? "overrun" : loss == ETL_LOSS_CUT ? "cut" : "damaged";
}

void etl_warn_of_loss(const struct etl_file *file, enum etl_loss loss)
{
	if (loss == ETL_LOSS_DAMAGE)
		catalog_warn(file->catalog,
			     "some buffers are damaged, and what they held is skipped");
	if (loss == ETL_LOSS_CUT)
		catalog_warn(file->catalog,
			     "the file is cut short, and its last events are missing");
}

static void add_unplaced(struct etl_file *file, int32_t cpu, uint64_t lost, enum etl_loss loss)
{
	struct gap *gap = array_push(&file->unplaced, file->catalog->error);

	if (gap)
		*gap = (struct gap){ NO_TIME, NO_TIME, cpu, lost, etl_loss_reason(loss) };
	etl_warn_of_loss(file, loss);
}

static void set_clock(struct etl_file *file, uint64_t type, uint64_t frequency, uint64_t megahertz)
{
	const char *name = "performance counter";

	file->rate = frequency;
	file->uses_counter = type != CLOCK_SYSTEM_TIME && type != CLOCK_CYCLES;
	if (type == CLOCK_SYSTEM_TIME) {
		name = "system time";
		file->rate = FILETIME_RATE;
	} else if (type == CLOCK_CYCLES) {
		name = "CPU cycles";
		file->rate = megahertz * 1000000;
	}
	if (file->rate == 0 || file->rate > MAX_RATE) {
		catalog_warn(file->catalog, "the clock's rate is damaged; times assume 10 MHz");
		file->rate = FILETIME_RATE;
	}
	file->ns_per_tick = NS_PER_S % file->rate ? 0 : (int64_t)(NS_PER_S / file->rate);
	file->catalog->facts.clock = catalog_name(file->catalog, text_of(name));
}

/* The payload of the first record. */
static bool read_logfile_header(struct etl_file *file)
{
	const struct cursor bytes = file->input->bytes;
	struct trace_facts *facts = &file->catalog->facts;
	struct etl_header header;
	struct etl_record record;
	struct cursor front, back;
	const size_t size =
		etl_record_parse(cursor_at(bytes, ETL_BUFFER_HEADER_SIZE), &header, &record);
	uint64_t buffers_lost, mode;
	char detail[64];

	if (size == 0 || ETL_BUFFER_HEADER_SIZE + size > bytes.left)
		return error_set(file->catalog->error, "its ETL header is damaged or cut short");
	front = etl_payload(&record);
	back = cursor_at(front, record.pointer_size == 8 ? 248 : 240);
	file->buffer_size = (uint32_t)MIN(MAX(cursor_peek(&front, 0, 4), cursor_peek(&bytes, 0, 4)),
					  MAX_BUFFER_SIZE);
	file->build = (uint32_t)cursor_peek(&front, 8, 4);
	mode = cursor_peek(&front, 32, 4);
	if (mode & MODE_CIRCULAR)
		file->ring_size = cursor_peek(&front, 28, 4) << (mode & MODE_SIZE_IN_KIB ? 10 : 20);
	file->is_from_memory = mode & MODE_IN_MEMORY;
	file->is_merged = mode & MODE_MERGED;
	file->origin = header.ticks;
	set_clock(file, cursor_peek(&back, 24, 4), cursor_peek(&back, 8, 8),
		  cursor_peek(&front, 52, 4));
	facts->cpus = (uint32_t)MIN(cursor_peek(&front, 12, 4), MAX_CPUS);
	snprintf(detail, sizeof(detail), "Windows build %" PRIu32, file->build);
	facts->detail = catalog_name(file->catalog, text_of(detail));

	buffers_lost = cursor_peek(&back, 28, 4);
	if (buffers_lost)
		catalog_warn(file->catalog, "%" PRIu64 " whole buffers were lost while recording",
			     buffers_lost);
	if (buffers_lost || cursor_peek(&front, 48, 4))
		add_unplaced(file, NO_ID, cursor_peek(&front, 48, 4), ETL_LOSS_OVERRUN);
	return true;
}

/* Returns whether the bytes could be the header of a buffer of this file. */
static bool parse_buffer(const struct etl_file *file, struct cursor bytes, uint64_t offset,
			 struct etl_buffer *buffer)
{
	const uint64_t stored = cursor_peek(&bytes, 0, 4), used = cursor_peek(&bytes, 48, 4),
		       flags = cursor_peek(&bytes, 52, 2);
	const bool compressed = flags & FLAG_COMPRESSED;

	if (stored < ETL_BUFFER_HEADER_SIZE || used < ETL_BUFFER_HEADER_SIZE ||
	    stored > (compressed ? 2 : 1) * (uint64_t)file->buffer_size ||
	    used > (compressed ? file->buffer_size : stored) ||
	    cursor_peek(&bytes, 54, 2) > MAX_BUFFER_TYPE)
		return false;
	*buffer = (struct etl_buffer){
		.offset = offset + ETL_BUFFER_HEADER_SIZE,
		.next_start = TIME_LIMIT,
		.stored = (uint32_t)stored - ETL_BUFFER_HEADER_SIZE,
		.used = (uint32_t)used - ETL_BUFFER_HEADER_SIZE,
		.cpu = (uint16_t)cursor_peek(&bytes, 40, flags & FLAG_WIDE_CPU ? 2 : 1),
		.compressed = compressed,
		.follows_overrun = flags & FLAG_LOSS,
	};
	return buffer->cpu < MAX_CPUS;
}

static struct cursor read_bytes(struct scan *scan, uint8_t *room, size_t size, uint64_t offset)
{
	const ssize_t count = input_read(scan->file->input, room, size, offset);

	if (count < 0)
		error_set_errno(scan->error, "cannot read it");
	return cursor_over(room, (size_t)MAX(count, 0), false);
}

enum first_record {
	FIRST_FOUND,
	FIRST_ABSENT,
	FIRST_DAMAGED,
	FIRST_LONGER, /* than what was read */
};

/* `wanted` is how far to expand compressed bytes. */
static enum first_record find_start_in(struct scan *scan, struct etl_buffer *buffer,
				       struct cursor bytes, size_t wanted)
{
	struct etl_header header;
	struct etl_record record;
	size_t size;

	bytes.left = MIN(bytes.left, buffer->compressed ? buffer->stored : buffer->used);
	if (buffer->compressed)
		bytes = cursor_over(scan->expanded,
				    xpress_expand(bytes, scan->expanded, MIN(wanted, buffer->used)),
				    false);
	if (buffer->used == 0 || etl_is_filler(&bytes))
		return FIRST_ABSENT;
	size = etl_record_parse(bytes, &header, &record);
	if (size == 0 || size > bytes.left)
		return size ? FIRST_LONGER : FIRST_DAMAGED;
	buffer->start = header.has_time ? etl_time(scan->file, header.ticks) : 0;
	return buffer->start == NO_TIME ? FIRST_DAMAGED : FIRST_FOUND;
}

/* `peeked` is the beginning of what follows the buffer's header. */
static enum first_record find_start(struct scan *scan, struct etl_buffer *buffer,
				    struct cursor peeked)
{
	const enum first_record found = find_start_in(scan, buffer, peeked, PEEK_SIZE);

	if (found != FIRST_LONGER)
		return found;
	return find_start_in(
		scan, buffer,
		read_bytes(scan, scan->stored, MIN(buffer->stored, SCRATCH_SIZE), buffer->offset),
		ETL_MAX_RECORD_SIZE);
}

/*
 * Returns where the next buffer with a sound first record begins, or the file's size. `blank`
 * tells whether all before it is zero, as in a file that was given its full size in advance.
 */
static uint64_t search_buffer(struct scan *scan, uint64_t offset, bool *blank)
{
	const uint64_t file_size = scan->file->input->size;

	*blank = true;
	for (size_t chunk = 4 * PEEK_SIZE; offset < file_size && !scan->error->failed;
	     chunk = MIN(2 * chunk, SCRATCH_SIZE)) {
		struct cursor bytes = read_bytes(scan, scan->searched, chunk, offset);
		const size_t kept = bytes.left == chunk ? PEEK_SIZE : 0;
		struct etl_buffer buffer;

		if (bytes.left == 0)
			break;
		for (; bytes.left > kept; offset++) {
			struct cursor peeked = cursor_at(bytes, ETL_BUFFER_HEADER_SIZE);

			peeked.left = MIN(peeked.left, PEEK_SIZE);
			if (parse_buffer(scan->file, bytes, offset, &buffer) &&
			    find_start(scan, &buffer, peeked) == FIRST_FOUND)
				return offset;
			*blank &= cursor_u8(&bytes) == 0;
		}
	}
	return file_size;
}

/* A buffer of this CPU is unreadable. It came after the one before it in the file. */
static void lose_buffer(struct scan *scan, uint16_t cpu, enum etl_loss loss)
{
	if (scan->latest[cpu])
		scan->file->buffers.items[scan->latest[cpu] - 1].loss_after = (uint8_t)loss;
	else
		add_unplaced(scan->file, cpu, 0, loss);
}

static void add_buffer(struct scan *scan, struct etl_buffer buffer, struct cursor peeked)
{
	struct etl_file *file = scan->file;
	const uint64_t present = file->input->size - buffer.offset;
	enum first_record first;

	if (buffer.compressed &&
	    (scan->algorithm == ALGORITHM_LZNT1 || scan->algorithm == ALGORITHM_XPRESS_HUFFMAN)) {
		error_set(scan->error, "its buffers are compressed with %s, which is not supported",
			  scan->algorithm == ALGORITHM_LZNT1 ? "LZNT1" : "Xpress Huffman");
		return;
	}
	if (buffer.stored > present) {
		buffer.stored = (uint32_t)present;
		buffer.loss_after = ETL_LOSS_CUT;
	}
	first = find_start(scan, &buffer, peeked);
	if (first == FIRST_FOUND && array_extend(&file->buffers, scan->error)) {
		file->buffers.items[file->buffers.count - 1] = buffer;
		scan->latest[buffer.cpu] = file->buffers.count;
	} else if (first != FIRST_ABSENT) {
		lose_buffer(scan, buffer.cpu, buffer.loss_after ? ETL_LOSS_CUT : ETL_LOSS_DAMAGE);
	}
}

/* Whether a buffer's size is borne out by the file's end, or by another buffer. */
static bool ends_well(struct scan *scan, const struct etl_buffer *buffer)
{
	const uint64_t end = buffer->offset + buffer->stored;
	uint8_t room[ETL_BUFFER_HEADER_SIZE];
	struct etl_buffer next;

	return end == scan->file->input->size ||
	       parse_buffer(scan->file, read_bytes(scan, room, sizeof(room), end), end, &next);
}

static void list_buffers(struct scan *scan)
{
	struct etl_file *file = scan->file;

	for (uint64_t offset = 0; offset < file->input->size && !scan->error->failed;) {
		uint8_t room[PEEK_SIZE];
		const struct cursor bytes = read_bytes(scan, room, sizeof(room), offset);
		const bool is_whole = bytes.left >= ETL_BUFFER_HEADER_SIZE;
		struct etl_buffer buffer;
		bool blank;

		if (!is_whole || !parse_buffer(file, bytes, offset, &buffer)) {
			offset = search_buffer(scan, offset + 1, &blank);
			if (!blank || !is_whole)
				add_unplaced(file, NO_ID, 0,
					     is_whole ? ETL_LOSS_DAMAGE : ETL_LOSS_CUT);
			continue;
		}
		/* A wrong size must not take the following buffers with it. */
		if (buffer.compressed && !ends_well(scan, &buffer)) {
			const uint64_t next = search_buffer(scan, buffer.offset, &blank);

			if (next < file->input->size)
				buffer.stored = (uint32_t)MIN(buffer.stored, next - buffer.offset);
		}
		add_buffer(scan, buffer, cursor_at(bytes, ETL_BUFFER_HEADER_SIZE));
		offset = buffer.offset + buffer.stored;
	}
}

static int compare_buffers(const void *left, const void *right)
{
	const struct etl_buffer *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Whether it is circular and full. The buffers must still be in the file's order. */
static bool has_wrapped(const struct etl_file *file)
{
	const struct etl_buffer *last;

	if (!file->ring_size || !file->buffers.count)
		return false;
	last = &file->buffers.items[file->buffers.count - 1];
	return last->offset + last->stored + file->buffer_size > file->ring_size;
}

/* The CPUs' oldest buffers begin at different times, and what came before each is unknown. */
static void note_overwritten(struct scan *scan)
{
	struct etl_file *file = scan->file;
	bool seen[MAX_CPUS] = { 0 };

	for (size_t i = 0; i < file->buffers.count; i++) {
		const struct etl_buffer *buffer = &file->buffers.items[i];
		const bool holds_header = buffer->offset == ETL_BUFFER_HEADER_SIZE;
		struct gap *gap;

		if (holds_header || seen[buffer->cpu])
			continue;
		seen[buffer->cpu] = true;
		if ((gap = array_push(&file->overwritten, scan->error)))
			*gap = (struct gap){ NO_TIME, buffer->start, buffer->cpu, 0,
					     etl_loss_reason(ETL_LOSS_OVERRUN) };
	}
}

/* The order of time also unwinds a circular file. */
static void order_buffers(struct scan *scan)
{
	struct etl_file *file = scan->file;
	const bool wrapped = has_wrapped(file);

	array_sort(&file->buffers, compare_buffers);
	if (wrapped)
		note_overwritten(scan);
	memset(scan->latest, 0, sizeof(scan->latest));
	for (size_t i = 0; i < file->buffers.count; i++) {
		const struct etl_buffer *buffer = &file->buffers.items[i];

		if (scan->latest[buffer->cpu])
			file->buffers.items[scan->latest[buffer->cpu] - 1].next_start =
				buffer->start;
		if (buffer->follows_overrun)
			lose_buffer(scan, buffer->cpu, ETL_LOSS_OVERRUN);
		scan->latest[buffer->cpu] = i + 1;
	}
}

bool etl_file_load(struct etl_file *file)
{
	struct error *error = file->catalog->error;
	struct scan *scan = allocate(1, sizeof(*scan), error);

	if (scan && read_logfile_header(file)) {
		scan->file = file;
		scan->error = error;
		scan->algorithm = (uint32_t)cursor_peek(&file->input->bytes, 44, 2);
		list_buffers(scan);
		order_buffers(scan);
	}
	free(scan);
	return !error->failed;
}

void etl_file_finish(struct etl_file *file)
{
	free(file->buffers.items);
	free(file->unplaced.items);
	free(file->overwritten.items);
}
