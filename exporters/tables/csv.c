/*
 * The pass only packs rows, and a formatter's threads print them. A packed row is its cells, and
 * then the text of those that were borrowed, whose cells hold its length.
 */
#include "exporters/tables/csv.h"

#include "common/digits.h"
#include "common/escape.h"
#include "common/formatter.h"
#include "common/sorter.h"
#include "exporters/tables/tables.h"

#define SORT_MEMORY (64 * 1024 * 1024)
/* Few tables are long enough to take their share. */
#define SORT_MEMORY_OF_SEVERAL (16 * 1024 * 1024)
#define KNOWN_CELL_BITS 9
#define KNOWN_CELL_ROOM 48
/* What a row's cells may take without asking for more room. */
#define ROW_ROOM (MAX_TABLE_COLUMNS * (KNOWN_CELL_ROOM + 1))

/* A name or a word, escaped, and its comma. */
struct known_cell {
	const void *key;
	size_t length;
	char text[KNOWN_CELL_ROOM];
};

struct csv {
	struct formatter formatter;
	struct known_cell known[MOST_WORKERS][1 << KNOWN_CELL_BITS];
	struct error *error;
};

struct csv_table {
	struct table_reader reader;
	struct csv *csv;
	struct formatter_output output;
	uint8_t types[MAX_TABLE_COLUMNS];
	size_t cells_size;
	uint64_t borrowed; /* a bit for each such column */
	/* The threads read the above for each row, so what changes lies apart. */
	_Alignas(64) formatter_chunk rows;
	struct buffer number;
	struct sorter sorter;
	bool is_sorted;
};

static size_t padded(size_t size)
{
	return (size + 7) & ~(size_t)7;
}

/* ---- Printing, on any thread ---- */

static __attribute__((noinline)) void put_and_remember(struct buffer *out, struct known_cell *known,
						       const void *key, struct text text)
{
	const size_t start = buffer_text(out).length;

	escape_csv(out, text);
	buffer_put_char(out, ',');
	if (buffer_text(out).length - start <= KNOWN_CELL_ROOM) {
		known->key = key;
		known->length = buffer_text(out).length - start;
		memcpy(known->text, out->start + start, known->length);
	}
}

static inline struct known_cell *known_cell(struct known_cell *all, const void *key)
{
	return &all[(uint64_t)(uintptr_t)key * 0x9e3779b97f4a7c15u >> (64 - KNOWN_CELL_BITS)];
}

/* For the cells that are rare or may be long. Returns the end of the row's texts so far. */
static const char *put_cell(struct buffer *out, struct known_cell *known, enum cell_type type,
			    union cell cell, const char *texts)
{
	if (type == CELL_NAME) {
		put_and_remember(out, known_cell(known, cell.name), cell.name,
				 name_text(cell.name));
		return texts;
	}
	if (type == CELL_WORD) {
		put_and_remember(out, known_cell(known, cell.word), cell.word, text_of(cell.word));
		return texts;
	}
	if (type < CELL_TEXT)
		cell_put_number(out, type, cell);
	else if (type == CELL_TEXT)
		escape_csv(out, (struct text){ texts, (size_t)cell.integer });
	else
		buffer_put_bytes(out, texts, (size_t)cell.integer);
	buffer_put_char(out, ',');
	return texts + (type < CELL_TEXT ? 0 : padded((size_t)cell.integer));
}

/* NULL if the cell takes put_cell(). */
static ALWAYS_INLINE char *print_cell(char *at, struct known_cell *known, enum cell_type type,
				      union cell cell)
{
	if (type <= CELL_FLAG) {
		if ((uint64_t)cell.integer < 10)
			*at++ = (char)('0' + cell.integer);
		else if (cell.integer > 0)
			at = print_u64(at, (uint64_t)cell.integer);
		else if (cell.integer != EMPTY_CELL)
			return NULL;
	} else if ((type == CELL_NAME && cell.name) || type == CELL_WORD) {
		const void *key = type == CELL_NAME ? (const void *)cell.name : cell.word;

		known = known_cell(known, key);
		if (known->key != key)
			return NULL;
		memcpy(at, known->text, KNOWN_CELL_ROOM);
		return at + known->length;
	} else if (type == CELL_ADDRESS || (type == CELL_COLOR && cell.integer != EMPTY_CELL) ||
		   (type >= CELL_TEXT && cell.integer)) {
		return NULL;
	}
	*at = ',';
	return at + 1;
}

static void print_rows(void *context, size_t worker, struct text rows, struct buffer *out)
{
	const struct csv_table *table = context;
	struct known_cell *known = table->csv->known[worker];
	const size_t count = table->cells_size / sizeof(union cell);

	for (const char *next = rows.data; next < text_end(rows);) {
		const union cell *cells = (const void *)next;
		char *at, *end;

		next += table->cells_size;
		if (!buffer_reserve(out, ROW_ROOM))
			return;
		at = out->at;
		for (size_t i = 0; i < count; i++, at = end) {
			end = print_cell(at, known, table->types[i], cells[i]);
			if (__builtin_expect(end != NULL, 1))
				continue;
			out->at = at;
			next = put_cell(out, known, table->types[i], cells[i], next);
			if (!buffer_reserve(out, ROW_ROOM))
				return;
			end = out->at;
		}
		at[-1] = '\n';
		out->at = at;
	}
}

/* ---- Packing ---- */

static inline struct text borrowed_text(struct csv_table *table, size_t column, union cell cell)
{
	if (table->types[column] == CELL_TEXT)
		return *cell.text;
	buffer_clear(&table->number);
	cell_put_number(&table->number, table->types[column], cell);
	return buffer_text(&table->number);
}

static inline bool append(struct csv_table *table, const void *data, size_t size)
{
	formatter_chunk *rows = &table->rows;

	if (!array_reserve(rows, rows->count + padded(size), table->csv->error))
		return false;
	if (size)
		memcpy(rows->items + rows->count, data, size);
	rows->count += padded(size);
	return true;
}

static inline void submit_if_full(struct csv_table *table)
{
	if (table->rows.count >= FORMATTER_CHUNK_SIZE)
		formatter_submit(&table->csv->formatter, &table->output, &table->rows);
}

static void take_row(struct table_reader *reader, const struct table_row *row)
{
	struct csv_table *table = container_of(reader, struct csv_table, reader);
	const size_t start = table->rows.count;

	if (!append(table, row->cells, table->cells_size))
		return;
	for (uint64_t left = table->borrowed; left; left &= left - 1) {
		const size_t column = (size_t)__builtin_ctzll(left);
		struct text text = TEXT("");

		if (row->cells[column].text) {
			text = borrowed_text(table, column, row->cells[column]);
			append(table, text.data, text.length);
		}
		((union cell *)(void *)(table->rows.items + start))[column].integer =
			(int64_t)text.length;
	}
	if (table->is_sorted) {
		sorter_add(&table->sorter, row->start, row->tie, table->rows.items,
			   table->rows.count);
		table->rows.count = 0;
	}
	submit_if_full(table);
}

static void take_sorted_row(void *table, const void *row, size_t size)
{
	append(table, row, size);
	submit_if_full(table);
}

static void open_table(struct csv_table *table, const struct table_schema *schema,
		       struct buffer *out, size_t sort_memory)
{
	struct error *error = table->csv->error;

	table_reader_init(&table->reader, schema, take_row, error);
	buffer_init(&table->number, error);
	sorter_init(&table->sorter, sort_memory, error);
	table->output = (struct formatter_output){ out, print_rows, .context = table };
	table->cells_size = schema->column_count * sizeof(union cell);
	for (size_t i = 0; i < schema->column_count; i++) {
		table->types[i] = (uint8_t)schema->columns[i].type;
		table->borrowed |= (uint64_t)(schema->columns[i].type >= CELL_TEXT) << i;
		buffer_put(out, text_of(schema->columns[i].name));
		buffer_put_char(out, i + 1 < schema->column_count ? ',' : '\n');
	}
}

static void close_table(struct csv_table *table)
{
	sorter_drain(&table->sorter, take_sorted_row, table);
	formatter_submit(&table->csv->formatter, &table->output, &table->rows);
	sorter_finish(&table->sorter);
	buffer_finish(&table->number);
	table_reader_finish(&table->reader);
	free(table->rows.items);
}

static void read_tables(const struct export_request *request, struct csv_table *tables,
			size_t count, struct error *error)
{
	struct table_reader *frame_reader = NULL;
	struct frames frames;

	for (size_t i = 0; i < count; i++) {
		if (tables[i].reader.schema == &frames_table)
			frame_reader = &tables[i].reader;
		else
			trace_subscribe(request->trace, &tables[i].reader.sink, &request->filter);
	}
	if (!frame_reader) {
		trace_read_subscribed(request->trace);
		return;
	}
	/* The others join the pass that finds the frames. */
	if (frames_find(&frames, request->trace, &request->filter, &request->frames, error))
		frames_judge(&frames, table_take_frame, frame_reader);
	frames_finish(&frames);
}

void csv_write_tables(const struct export_request *request, const struct csv_target *targets,
		      size_t count, struct error *error)
{
	struct csv *csv = allocate_aligned(1, sizeof(*csv), error);
	struct csv_table *tables = allocate_aligned(count, sizeof(*tables), error);

	for (size_t i = 0; i < count; i++)
		if (!table_named(targets[i].table))
			error_set(error, "there is no table '%s'", targets[i].table);
	if (!error->failed) {
		csv->error = error;
		formatter_init(&csv->formatter, workers_usable(), error);
		for (size_t i = 0; i < count; i++) {
			tables[i].csv = csv;
			tables[i].is_sorted = request->sort;
			open_table(&tables[i], table_named(targets[i].table), targets[i].out,
				   count == 1 ? SORT_MEMORY : SORT_MEMORY_OF_SEVERAL);
		}
		read_tables(request, tables, count, error);
		for (size_t i = 0; i < count; i++)
			close_table(&tables[i]);
		formatter_finish(&csv->formatter);
	}
	free(tables);
	free(csv);
}

const char *csv_table_name(size_t index)
{
	return table_schemas[index] ? table_schemas[index]->name : NULL;
}

static void write_csv(const struct export_request *request)
{
	csv_write_tables(request, &(struct csv_target){ request->table, request->out }, 1,
			 request->out->error);
}

const struct exporter csv_exporter = { "csv", write_csv };
