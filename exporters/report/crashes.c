/* The report's programs that died of a signal. */
#include "common/escape.h"
#include "exporters/report/summary.h"
#include "exporters/tables/members.h"

/* Endless recursion makes stacks of which the rest tells nothing. */
#define MOST_PRINTED_FRAMES 40

static void add_open_zones(struct document *document, json_t *rows, const struct crash *crash)
{
	for (size_t i = 0; i < crash->open_zones.count; i++) {
		const struct zone *zone = &crash->open_zones.items[i];
		json_t *row = document_append(document, rows, json_object());

		document_set_thread(document, row, zone->thread);
		document_set(document, row, "name", document_name(zone->name));
		document_set(document, row, "file", document_name(zone->file));
		document_set(document, row, "line",
			     zone->file ? json_integer(zone->line) : json_null());
		document_set(document, row, "open_ns",
			     json_integer(crash->death->time - zone->start));
	}
}

static void add_messages(struct document *document, json_t *rows, const struct crash *crash,
			 const struct last_messages *messages)
{
	for (uint64_t i = messages->count - MIN(messages->count, LAST_MESSAGES);
	     i < messages->count; i++) {
		const struct last_message *message = &messages->ring[i % LAST_MESSAGES];
		json_t *row = document_append(document, rows, json_object());

		document_set_thread(document, row, message->thread);
		document_set(document, row, "before_ns",
			     json_integer(MAX(crash->death->time - message->time, 0)));
		document_set(
			document, row, "text",
			document_text((struct text){ message->text.items, message->text.count }));
	}
}

static void add_crash(struct document *document, json_t *row, const struct crash *crash)
{
	static const char *const leading[] = { "ts_ns", "signal", NULL };
	struct table_members members;
	json_t *messages;

	table_members_init(&members, &crashes_table, document, row, leading);
	members.reader.sink.death(&members.reader.sink, crash->death);
	add_open_zones(document, document_set(document, row, "open_zones", json_array()), crash);
	messages = document_set(document, row, "last_messages", json_array());
	add_messages(document, messages, crash, &crash->own);
	add_messages(document, messages, crash, &crash->others);
}

static void build(const struct export_request *request, struct findings *findings,
		  struct document *document)
{
	const struct crashes *crashes = &findings->crashes;
	size_t count = crashes->list.count;
	json_t *rows = section_add_table(request, document, "crashes", &count);

	for (size_t i = 0; i < count; i++)
		add_crash(document, document_append(document, rows, json_object()),
			  &crashes->list.items[i]);
}

static void print_named(struct buffer *out, const json_t *crash, const char *name, const char *id)
{
	text_put_value(out, COLUMN_TEXT, json_object_get(crash, name));
	if (json_is_integer(json_object_get(crash, id)))
		buffer_printf(out, " (%s %" JSON_INTEGER_FORMAT ")", id,
			      json_integer_value(json_object_get(crash, id)));
}

static struct text text_at(const json_t *crash, const char *key)
{
	const char *string = json_string_value(json_object_get(crash, key));

	return text_of(string ? string : "");
}

static struct text take_last_frame(struct text *stack)
{
	const struct text frame = text_after_last(*stack, ';');

	stack->length -= MIN(stack->length, frame.length + 1);
	return frame;
}

static void print_stack(struct buffer *out, const json_t *crash)
{
	struct text functions = text_at(crash, "stack"), lines = text_at(crash, "lines");
	size_t depth = 0;

	if (functions.length)
		buffer_put(out, TEXT("\nIts call stack, innermost first\n"));
	for (; functions.length && depth < MOST_PRINTED_FRAMES; depth++) {
		const struct text line = take_last_frame(&lines);

		buffer_printf(out, "  %2zu  ", depth);
		escape_terminal(out, take_last_frame(&functions));
		buffer_put(out, line.length ? TEXT(" at ") : TEXT(""));
		escape_terminal(out, line);
		buffer_put_char(out, '\n');
	}
	if (functions.length)
		buffer_put(out, TEXT("  and more, which the crashes table has\n"));
	else if (json_is_true(json_object_get(crash, "truncated")))
		buffer_put(out, TEXT("  its outer frames could not be found\n"));
}

static void print(const json_t *root, struct buffer *out)
{
	static const struct column zone_columns[] = {
		{ "open_ns", "open for", COLUMN_TIME, false },
		{ "thread", "thread", COLUMN_TEXT, false },
		{ "name", "name", COLUMN_TEXT, false },
		{ "file", "file", COLUMN_TEXT, true },
		{ "line", "line", COLUMN_NUMBER, true },
		{ 0 },
	};
	static const struct column message_columns[] = {
		{ "before_ns", "before", COLUMN_TIME, false },
		{ "thread", "thread", COLUMN_TEXT, false },
		{ "text", "text", COLUMN_TEXT, false },
		{ 0 },
	};
	const size_t omitted = section_omitted(root, "crashes");
	const json_t *crash;
	size_t i;

	json_array_foreach (json_object_get(root, "crashes"), i, crash) {
		buffer_put(out, TEXT("\nProcess "));
		print_named(out, crash, "process", "pid");
		buffer_printf(out, " died of %s",
			      json_string_value(json_object_get(crash, "signal")));
		if (text_at(crash, "address").length)
			buffer_printf(out, " at address %s", text_at(crash, "address").data);
		if (json_is_integer(json_object_get(crash, "tid"))) {
			buffer_put(out, TEXT(" in thread "));
			print_named(out, crash, "thread", "tid");
		}
		buffer_put_char(out, '\n');
		print_stack(out, crash);
		text_put_table(out, "Its open zones", zone_columns,
			       json_object_get(crash, "open_zones"), 0);
		text_put_table(out, "Its last messages", message_columns,
			       json_object_get(crash, "last_messages"), 0);
	}
	if (omitted)
		buffer_printf(out, "\nand %zu more crash%s, which --all lists\n", omitted,
			      omitted == 1 ? "" : "es");
}

const struct section crashes_section = { .needs = FINDING_CRASHES, .build = build, .print = print };
