#include "exporters/report/table.h"

struct value value_of_json(const json_t *json)
{
	if (json_is_string(json))
		return text_value(
			(struct text){ json_string_value(json), json_string_length(json) });
	if (json_is_real(json))
		return real_value(json_real_value(json));
	return json_is_integer(json) ? integer_value(json_integer_value(json))
				     : (struct value){ .type = VALUE_NULL };
}

json_t *value_to_json(const struct value *value)
{
	switch (value->type) {
	case VALUE_INTEGER:
		return json_integer(value->integer);
	case VALUE_REAL:
		return json_real(value->real);
	case VALUE_TEXT:
		return document_text(value->text);
	default:
		return json_null();
	}
}

void table_limit(struct table *table, size_t most_rows)
{
	if (table->count > most_rows) {
		table->omitted += table->count - most_rows;
		table->count = most_rows;
	}
}

static bool needs_no_escape(struct text text)
{
	for (size_t i = 0; i < text.length; i++)
		if (text.data[i] < ' ' || text.data[i] > '~' || text.data[i] == '"' ||
		    text.data[i] == '\\')
			return false;
	return true;
}

static void put_value(struct buffer *out, const struct value *value)
{
	if (value->type == VALUE_INTEGER) {
		buffer_put_i64(out, value->integer);
	} else if (value->type == VALUE_TEXT && needs_no_escape(value->text)) {
		buffer_put_char(out, '"');
		buffer_put(out, value->text);
		buffer_put_char(out, '"');
	} else if (value->type == VALUE_NULL) {
		buffer_put(out, TEXT("null"));
	} else {
		struct document alone = { .root = value_to_json(value), .error = out->error };

		document_put_json(&alone, out, JSON_ENCODE_ANY);
		document_finish(&alone);
	}
}

void table_put_json(const struct table *table, struct buffer *out)
{
	struct value values[MAX_COLUMNS];

	buffer_printf(out, "\n  \"%s\": [", table->key);
	for (size_t row = 0; row < table->count && !out->error->failed; row++) {
		struct text opening = row ? TEXT(",\n    {\n      \"") : TEXT("\n    {\n      \"");

		table->fill(table, row, values);
		for (size_t i = 0; table->columns[i].key; i++) {
			if (values[i].type == VALUE_ABSENT)
				continue;
			buffer_put(out, opening);
			buffer_put(out, text_of(table->columns[i].key));
			buffer_put(out, TEXT("\": "));
			put_value(out, &values[i]);
			opening = TEXT(",\n      \"");
		}
		buffer_put(out, TEXT("\n    }"));
	}
	buffer_put(out, table->count ? TEXT("\n  ]") : TEXT("]"));
}

void table_add_rows(const struct table *table, struct document *document, json_t *array)
{
	struct value values[MAX_COLUMNS];

	for (size_t row = 0; row < table->count && !document->error->failed; row++) {
		json_t *object = document_append(document, array, json_object());

		table->fill(table, row, values);
		for (size_t i = 0; table->columns[i].key; i++)
			if (values[i].type != VALUE_ABSENT)
				document_set(document, object, table->columns[i].key,
					     value_to_json(&values[i]));
	}
}
