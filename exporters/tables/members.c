#include "exporters/tables/members.h"

static json_t *printed_cell(struct table_reader *reader, enum cell_type type, union cell cell)
{
	struct text text;

	buffer_clear(&reader->scratch);
	cell_put_number(&reader->scratch, type, cell);
	text = buffer_text(&reader->scratch);
	return text.length ? document_text(text) : json_null();
}

static json_t *json_of_cell(struct table_reader *reader, enum cell_type type, union cell cell)
{
	switch (type) {
	case CELL_TIME:
	case CELL_INTEGER:
		return document_time(cell.integer);
	case CELL_FLAG:
		return cell.integer == EMPTY_CELL ? json_null() : json_boolean(cell.integer);
	case CELL_NAME:
		return document_name(cell.name);
	case CELL_WORD:
		return *cell.word ? json_string(cell.word) : json_null();
	case CELL_TEXT:
		return cell.text ? document_text(*cell.text) : json_null();
	case CELL_SIGNED:
		return cell.any_signed ? json_integer(*cell.any_signed) : json_null();
	case CELL_QUANTITY:
		return cell.quantity ? json_real(cell.quantity->real) : json_null();
	case CELL_SHARE:
		return cell.share ? json_real(*cell.share) : json_null();
	default: /* a JSON number cannot hold all 64 bits */
		return printed_cell(reader, type, cell);
	}
}

static void take_row(struct table_reader *reader, const struct table_row *row)
{
	const struct table_members *members = container_of(reader, struct table_members, reader);
	const struct table_column *columns = reader->schema->columns;

	for (size_t i = 0; i < reader->schema->column_count; i++)
		document_set(members->document, members->object, columns[i].name,
			     json_of_cell(reader, columns[i].type, row->cells[i]));
	table_reader_finish(reader);
}

void table_members_init(struct table_members *members, const struct table_schema *schema,
			struct document *document, json_t *object, const char *const *leading)
{
	members->document = document;
	members->object = object;
	table_reader_init(&members->reader, schema, take_row, document->error);
	/* A key keeps its place when its value is replaced. */
	for (; *leading; leading++)
		document_set(document, object, *leading, json_null());
}
