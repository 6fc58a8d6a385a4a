/* What the file is, what it says of its host and programs, and how many of each event it holds. */
#include "common/escape.h"
#include "exporters/report/summary.h"
#include "format/private_option.h"

static void build_triggers(const struct trace_facts *facts, struct document *document)
{
	json_t *list = document_set(document, document->root, "triggers", json_array());

	for (size_t i = 0; i < facts->triggers.count; i++) {
		const struct trigger *trigger = &facts->triggers.items[i];
		json_t *row = document_append(document, list, json_object());

		document_set(document, row, "kind", json_string(trigger_kind_name(trigger->kind)));
		document_set(document, row, "start_ns", document_time(trigger->start));
		document_set(document, row, "time_ns", document_time(trigger->time));
		document_set(document, row, "reason", document_text(text_of(trigger->reason)));
	}
}

/* The time is as --from takes it. */
static void print_triggers(const json_t *root, struct buffer *out)
{
	const int64_t start = json_integer_value(json_object_get(root, "start_ns"));
	const json_t *row;
	size_t index;

	json_array_foreach (json_object_get(root, "triggers"), index, row) {
		const int64_t time = json_integer_value(json_object_get(row, "start_ns"));

		buffer_printf(out, "%-10sat %.3fs, ", "Trigger", (double)(time - start) / NS_PER_S);
		text_put_value(out, COLUMN_TEXT, json_object_get(row, "reason"));
		buffer_put_char(out, '\n');
	}
}

static void build_overview(const struct export_request *request, struct findings *findings,
			   struct document *document)
{
	const struct trace_facts *facts = trace_facts(request->trace);
	json_t *root = document->root, *warnings;

	(void)findings;
	document_set(document, root, "format", json_string(facts->format));
	document_set(document, root, "format_detail", document_name(facts->detail));
	document_set(document, root, "host", document_name(facts->host));
	document_set(document, root, "clock", document_name(facts->clock));
	document_set(document, root, "cpus", json_integer(facts->cpus));
	document_set(document, root, "start_ns", document_time(facts->start));
	document_set(document, root, "end_ns", document_time(facts->end));
	document_set(document, root, "duration_ns",
		     json_integer(facts->events ? facts->end - facts->start : 0));
	document_set(document, root, "events", json_integer((json_int_t)facts->events));
	document_set(document, root, "lost_events", json_integer((json_int_t)facts->lost_events));
	for (size_t i = 0; i < facts->stated.count; i++) {
		const struct fact *fact = &facts->stated.items[i];

		if (!fact->thread && text_equals(name_text(fact->key), TEXT(MARKER_OVERHEAD_FACT)))
			document_set(document, root, MARKER_OVERHEAD_FACT,
				     document_name(fact->value));
	}
	build_triggers(facts, document);
	document_set(document, root, "whole_file", json_true());
	warnings = document_set(document, root, "warnings", json_array());
	for (size_t i = 0; i < facts->warnings.count; i++)
		document_append(document, warnings, document_name(facts->warnings.items[i]));
}

static void print_overview(const json_t *root, struct buffer *out)
{
	static const struct column lines[] = {
		{ "format", "Format", COLUMN_TEXT, false },
		{ "format_detail", "", COLUMN_TEXT, true },
		{ "host", "Host", COLUMN_TEXT, true },
		{ "clock", "Clock", COLUMN_TEXT, true },
		{ "cpus", "CPUs", COLUMN_NUMBER, false },
		{ "duration_ns", "Duration", COLUMN_TIME, false },
		{ "events", "Events", COLUMN_NUMBER, false },
		{ "lost_events", "Lost", COLUMN_NUMBER, true },
		{ MARKER_OVERHEAD_FACT, "Overhead", COLUMN_TEXT, true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		const json_t *value = json_object_get(root, lines[i].key);

		if (lines[i].optional && !json_is_string(value) && json_integer_value(value) == 0)
			continue;
		if (*lines[i].title)
			buffer_printf(out, "%s%-10s", i ? "\n" : "", lines[i].title);
		else
			buffer_put(out, TEXT(", "));
		text_put_value(out, lines[i].kind, value);
	}
	buffer_put_char(out, '\n');
	print_triggers(root, out);
}

const struct section overview_section = { .build = build_overview, .print = print_overview };

static void build_stated(const struct export_request *request, struct findings *findings,
			 struct document *document)
{
	const struct trace_facts *facts = trace_facts(request->trace);
	json_t *host = document_set(document, document->root, "host_facts", json_object());
	json_t *programs = document_set(document, document->root, "program_facts", json_array());

	(void)findings;
	for (size_t i = 0; i < facts->stated.count; i++) {
		const struct fact *fact = &facts->stated.items[i];
		json_t *key = document_name(fact->key), *row;

		if (!fact->thread) {
			document_set(document, host, json_string_value(key),
				     document_name(fact->value));
		} else if (filter_keeps_thread(&request->filter, fact->thread)) {
			row = document_append(document, programs, json_object());
			document_set(document, row, "key", json_incref(key));
			document_set(document, row, "value", document_name(fact->value));
			document_set_thread(document, row, fact->thread);
		}
		json_decref(key);
	}
}

static void print_stated(const json_t *root, struct buffer *out)
{
	static const struct column columns[] = {
		{ "pid", "pid", COLUMN_NUMBER, true },
		{ "process", "process", COLUMN_TEXT, true },
		{ "key", "key", COLUMN_TEXT, false },
		{ "value", "value", COLUMN_TEXT, false },
		{ 0 },
	};
	json_t *host = json_object_get(root, "host_facts"), *value;
	const char *key;

	if (json_object_size(host))
		buffer_put_char(out, '\n');
	json_object_foreach (host, key, value) {
		escape_terminal(out, text_of(key));
		buffer_printf(out, "%*s", 14 - (int)MIN(strlen(key), 13), "");
		text_put_value(out, COLUMN_TEXT, value);
		buffer_put_char(out, '\n');
	}
	section_print_table(root, out, "program_facts", "What programs say of themselves", columns);
}

const struct section stated_section = { .build = build_stated, .print = print_stated };

static int compare_kinds(const void *a, const void *b)
{
	const struct event_kind *left = a, *right = b;

	if (left->count != right->count)
		return left->count > right->count ? -1 : 1;
	return strcmp(left->name->data, right->name->data);
}

static void build_events(const struct export_request *request, struct findings *findings,
			 struct document *document)
{
	const struct trace_facts *facts = trace_facts(request->trace);
	struct event_kind *kinds = allocate(facts->kinds.count, sizeof(*kinds), document->error);
	json_t *counts = document_set(document, document->root, "events_by_name", json_object());

	(void)findings;
	if (!kinds)
		return;
	for (size_t i = 0; i < facts->kinds.count; i++)
		kinds[i] = *facts->kinds.items[i];
	qsort(kinds, facts->kinds.count, sizeof(*kinds), compare_kinds);
	for (size_t i = 0; i < facts->kinds.count && kinds[i].count; i++) {
		json_t *key = document_name(kinds[i].name);

		document_set(document, counts, json_string_value(key),
			     json_integer((json_int_t)kinds[i].count));
		json_decref(key);
	}
	free(kinds);
}

static void print_events(const json_t *root, struct buffer *out)
{
	json_t *counts = json_object_get(root, "events_by_name"), *count;
	const char *name;

	if (json_object_size(counts))
		buffer_put_char(out, '\n');
	json_object_foreach (counts, name, count) {
		buffer_printf(out, "%12" JSON_INTEGER_FORMAT "  ", json_integer_value(count));
		escape_terminal(out, text_of(name));
		buffer_put_char(out, '\n');
	}
}

const struct section events_section = { .build = build_events, .print = print_events };
