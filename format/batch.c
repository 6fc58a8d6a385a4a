#include "format/batch.h"

#include "common/digits.h"
#include "format/private_option.h"

_Static_assert(sizeof(struct batch_header) == 20, "a layout of the file");

bool batch_open(struct batch_reader *reader, struct cursor record, uint64_t time)
{
	const uint64_t id = cursor_peek(&record, offsetof(struct batch_header, id), 2);

	cursor_skip(&record, offsetof(struct batch_header, markers));
	reader->markers = cursor_u32(&record);
	reader->plain_span = cursor_u32(&record);
	reader->entries = cursor_slice(&record, cursor_u32(&record));
	reader->time = time;
	reader->thread = NULL;
	reader->thread_count = 0;
	return id == BATCH_EVENT_ID;
}

void batch_read_thread(struct batch_reader *reader)
{
	struct cursor *entries = &reader->entries;
	struct batch_thread thread = { 0 };

	cursor_varint(entries); /* its kind */
	thread.tid = (uint32_t)cursor_varint(entries);
	thread.pid = (uint32_t)cursor_varint(entries);
	thread.name = cursor_string(entries);
	thread.process_name = cursor_string(entries);
	if (reader->thread_count == BATCH_MOST_THREADS) {
		entries->overrun = true;
		return;
	}
	reader->thread = &reader->threads[reader->thread_count++];
	*reader->thread = thread;
}

struct cursor batch_site_table(struct cursor parts)
{
	struct cursor part;

	for (uint32_t tag; part_next(&parts, &tag, &part);)
		if (tag == PART_SITES)
			return part;
	return (struct cursor){ 0 };
}

bool batch_site_next(struct cursor *table, struct batch_site *site)
{
	site->before = cursor_string(table);
	site->after = cursor_string(table);
	return !table->overrun && site->before.length + site->after.length <= BATCH_LONGEST_TEXT;
}

struct text batch_site_text(const struct batch_site *site, uint64_t number, char *room)
{
	char *at = print_u64(mempcpy(room, site->before.data, site->before.length), number);

	return text_between(room, mempcpy(at, site->after.data, site->after.length));
}
