/* Writes the rows of one CSV table. Each csv_ call adds cells; csv_end_row() closes the row. */
#pragma once

#include "common/sorter.h"
#include "exporters/cells.h"
#include "exporters/exporter.h"

struct csv {
	struct sink sink;
	struct buffer *row; /* the output itself, unless rows are sorted */
	struct buffer scratch;
	struct cells cells;
	struct sorter *sorter; /* or NULL */
};

struct csv_table {
	const char *name;
	const char *header;
	struct sink sink;
	/* Writes the rows in the sink's place, and returns whether it could. */
	bool (*read)(struct csv *csv, const struct export_request *request);
};

/* Ends with a zeroed one. */
extern const struct csv_table csv_tables[];

static inline struct csv *csv_of(struct sink *sink)
{
	return container_of(sink, struct csv, sink);
}

/* An empty cell unless `known`. */
static inline void csv_number_if(struct csv *csv, bool known, int64_t value)
{
	char *at = buffer_room(csv->row);

	if (known)
		at = print_i64(at, value);
	*at = ',';
	csv->row->at = at + 1;
}

static inline void csv_unsigned_if(struct csv *csv, bool known, uint64_t value)
{
	if (known)
		buffer_put_u64(csv->row, value);
	buffer_put_char(csv->row, ',');
}

static inline void csv_number(struct csv *csv, int64_t value)
{
	csv_number_if(csv, true, value);
}

static inline void csv_id(struct csv *csv, int32_t id)
{
	csv_number_if(csv, id != NO_ID, id);
}

static inline void csv_time(struct csv *csv, int64_t time)
{
	csv_number_if(csv, time != NO_TIME, time);
}

/* start_ns and dur_ns. */
static inline void csv_span(struct csv *csv, int64_t start, int64_t end)
{
	csv_time(csv, start);
	csv_time(csv, start == NO_TIME || end == NO_TIME ? NO_TIME : end - start);
}

/* A word of our own, which needs no escaping. */
static inline void csv_word(struct csv *csv, const char *word)
{
	buffer_put(csv->row, text_of(word));
	buffer_put_char(csv->row, ',');
}

static inline void csv_name(struct csv *csv, const struct name *name)
{
	buffer_put(csv->row, cells_name(&csv->cells, name));
	buffer_put_char(csv->row, ',');
}

void csv_text(struct csv *csv, struct text text);
/* pid, tid and thread. Both these take NULL. */
void csv_thread(struct csv *csv, const struct thread *thread);
void csv_process(struct csv *csv, const struct thread *thread);
/* Sorted rows are ordered by `start`, then by `tie`. */
void csv_end_row(struct csv *csv, int64_t start, uint64_t tie);

bool csv_read_frames(struct csv *csv, const struct export_request *request);
