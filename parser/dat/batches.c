#include "parser/dat/batches.h"

/* These events are in no file. The decoders in parser/decode/marker_batches.c know them by name. */
#define ZONE_ID 32003
#define TEXT_ID 32004
#define GAP_ID 32005
#define QUOTE(number) #number
#define FORMAT(name, id, fields) "name: " name "\nID: " QUOTE(id) "\nformat:\n" fields
#define NUMBER(name, offset) \
	"\tfield:u64 " name ";\toffset:" QUOTE(offset) ";\tsize:8;\tsigned:0;\n"
#define NUMBERED_SIZE 24
/* An entry has at least three bytes, and its record is at most this many times as large. */
#define LARGEST_GROWTH (NUMBERED_SIZE / 3)

static const char *const formats[] = {
	FORMAT("batched_zone", ZONE_ID,
	       "\tfield:u32 site;\toffset:8;\tsize:4;\tsigned:0;\n" NUMBER("number",
									   BATCHED_NUMBER_OFFSET)),
	FORMAT("batched_marker", TEXT_ID, "\tfield:char buf[];\toffset:8;\tsize:0;\tsigned:0;\n"),
	FORMAT("batch_gap", GAP_ID, NUMBER("duration", 8) NUMBER("lost", 16)),
};

static void find_plain_sites(struct dat_file *file)
{
	struct cursor table = batch_site_table(file->catalog->private_parts);

	for (struct batch_site site;
	     batch_site_next(&table, &site) && array_extend(&file->plain_sites, file->error);)
		file->plain_sites.items[file->plain_sites.count - 1] = batch_site_is_plain(&site);
}

void batches_prepare(struct dat_file *file)
{
	find_plain_sites(file);
	for (size_t i = 0; i < file->extents.count; i++) {
		struct dat_extent *extent = &file->extents.items[i];

		if (!text_equals(name_text(file->buffers.items[extent->buffer]),
				 TEXT(BATCH_INSTANCE)) ||
		    !formats_get(&file->formats, BATCH_EVENT_ID, file->long_size, file->error))
			continue;
		extent->cpu = NO_CPU;
		for (size_t j = 0; j < ARRAY_SIZE(formats); j++)
			formats_add(&file->formats, TEXT("tracemark"), text_of(formats[j]),
				    file->error);
	}
}

/* Records are read in the file's byte order. */
static ALWAYS_INLINE uint8_t *put_word(uint8_t *at, uint64_t value, bool big_endian)
{
	value = big_endian ? htobe64(value) : htole64(value);
	memcpy(at, &value, sizeof(value));
	return at + sizeof(value);
}

static ALWAYS_INLINE uint8_t *put_record(uint8_t *at, const struct batch_entry *entry, uint64_t tid,
					 bool big_endian)
{
	const uint64_t id = entry->kind == BATCH_SITE	? ZONE_ID
			    : entry->kind == BATCH_TEXT ? TEXT_ID
							: GAP_ID;

	at = put_word(at, big_endian ? id << 48 | tid : tid << 32 | id, big_endian);
	if (entry->kind == BATCH_TEXT)
		return mempcpy(at, entry->text.data, entry->text.length);
	at = put_word(at,
		      entry->kind == BATCH_SITE ? (uint64_t)entry->site << (big_endian ? 32 : 0)
						: entry->duration,
		      big_endian);
	return put_word(at, entry->number, big_endian);
}

size_t batches_put_record(uint8_t *record, const struct batch_entry *entry, uint32_t tid,
			  bool big_endian)
{
	return (size_t)(put_record(record, entry, tid, big_endian) - record);
}

/* The survey needs a thread's first marker, and the page's last. Of other plain zones, the count.
 */
static inline bool is_only_counted(const struct dat_file *file, const struct batch_reader *reader,
				   const struct batch_entry *entry)
{
	return entry->kind == BATCH_SITE && entry->site < file->plain_sites.count &&
	       file->plain_sites.items[entry->site] && reader->entries.left;
}

/* Whether the header tells the survey all that the page's further entries would. */
static bool is_summed_up(const struct batch_reader *reader, struct stream_record batch)
{
	return reader->plain_span && reader->markers >= 2 && reader->markers <= batch.size / 3 &&
	       batch.time < TIME_LIMIT - reader->plain_span;
}

void batches_count_skipped(const struct stream *stream)
{
	struct catalog *catalog = stream->file->catalog;

	if (!stream->skipped_zones)
		return;
	catalog_kind(catalog, TEXT("tracemark"), TEXT("batched_zone"))->count +=
		stream->skipped_zones;
	catalog->facts.events += stream->skipped_zones;
}

bool batches_unpack(struct stream *stream)
{
	const struct dat_file *file = stream->file;
	const bool big_endian = file->bytes.big_endian, surveying = file->catalog->surveying;
	const size_t count = stream->records.count;
	struct stream_record batch, *record;
	struct batch_entry entry = { 0 };
	struct batch_reader reader;
	bool may_count = false;
	uint64_t counted = 0;
	uint8_t *at;

	if (count == 0)
		return true;
	batch = stream->records.items[0];
	stream->records.count = 0;
	if (!batch_open(&reader, cursor_over(batch.data, batch.size, big_endian),
			(uint64_t)batch.time) ||
	    !array_reserve(&stream->records, batch.size / 3, stream->error) ||
	    !array_reserve(&stream->unpacked, batch.size * LARGEST_GROWTH + RECORD_SLACK,
			   stream->error))
		return false;
	at = stream->unpacked.items;
	for (record = stream->records.items;
	     batch_next(&reader, &entry) && reader.time < (uint64_t)TIME_LIMIT;) {
		uint8_t *const start = at;

		if (may_count && is_only_counted(file, &reader, &entry)) {
			counted++;
			continue;
		}
		may_count = surveying && entry.kind != BATCH_THREAD;
		if (entry.kind == BATCH_THREAD)
			continue;
		at = put_record(at, &entry, reader.thread->tid, big_endian);
		*record++ =
			(struct stream_record){ (int64_t)reader.time, start, (size_t)(at - start) };
		if (surveying &&
		    is_summed_up(&reader, batch)) { /* this zone stands in for the last */
			*record = record[-1];
			record++->time = batch.time + reader.plain_span;
			counted = reader.markers - 2;
			break;
		}
	}
	stream->records.count = (size_t)(record - stream->records.items);
	stream->skipped_zones += counted;
	return count == 1 && !reader.entries.overrun && reader.time < (uint64_t)TIME_LIMIT;
}
