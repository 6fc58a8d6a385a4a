#include "exporters/tables/csv.h"

#include "common/escape.h"
#include "exporters/exporter.h"

#define SORT_MEMORY (64 * 1024 * 1024)

void csv_text(struct csv *csv, struct text text)
{
	escape_csv(csv->row, text);
	buffer_put_char(csv->row, ',');
}

void csv_thread(struct csv *csv, const struct thread *thread)
{
	csv_id(csv, thread ? thread->pid : NO_ID);
	csv_id(csv, thread ? thread->tid : NO_ID);
	csv_name(csv, thread ? thread->name : NULL);
}

void csv_process(struct csv *csv, const struct thread *thread)
{
	csv_name(csv, thread ? process_name(thread) : NULL);
}

void csv_end_row(struct csv *csv, int64_t start, uint64_t tie)
{
	/* The last cell's comma is still in the buffer, which flushes only before it writes. */
	csv->row->at[-1] = '\n';
	if (csv->sorter) {
		sorter_add(csv->sorter, start, tie, csv->row->start, buffer_text(csv->row).length);
		buffer_clear(csv->row);
	}
}

const char *csv_table_name(size_t index)
{
	return csv_tables[index].name;
}

static void put_sorted_row(void *out, const void *row, size_t size)
{
	buffer_put_bytes(out, row, size);
}

static void write_csv(const struct export_request *request)
{
	struct error *error = request->out->error;
	const struct csv_table *table = csv_tables;
	struct sorter sorter;
	struct buffer row;
	struct csv csv;

	while (table->name && strcmp(table->name, request->table) != 0)
		table++;
	if (!table->name) {
		error_set(error, "there is no table '%s'", request->table);
		return;
	}
	csv = (struct csv){ .sink = table->sink,
			    .row = request->sort ? &row : request->out,
			    .sorter = request->sort ? &sorter : NULL };
	buffer_init(&row, error);
	buffer_init(&csv.scratch, error);
	sorter_init(&sorter, SORT_MEMORY, error);
	cells_init(&csv.cells, escape_csv, error);

	buffer_printf(request->out, "%s\n", table->header);
	if (table->read ? table->read(&csv, request)
			: trace_read(request->trace, &csv.sink, &request->filter))
		sorter_drain(&sorter, put_sorted_row, request->out);

	cells_finish(&csv.cells);
	sorter_finish(&sorter);
	buffer_finish(&csv.scratch);
	buffer_finish(&row);
}

const struct exporter csv_exporter = { "csv", write_csv };
