#include "exporters/html/html.h"

#include <stdarg.h>
#include <stdio.h>

#include "exporters/html/parts.h"
#include "exporters/report/summary.h"

#define MAX_TABLE_ROWS 1000
#define LONGEST_TEXT 600
#define SHORTEST_CUT 20
#define DATA_PLACE "{{data}}"

static const unsigned char template[] = {
#include "exporters/html/page.inc"
};

int64_t page_name(struct page *page, const struct name *name)
{
	int64_t *place = name ? map_get(&page->name_places, (uintptr_t)name, 0) : NULL;

	if (name && !place &&
	    (place = arena_allocate(&page->arena, sizeof(*place), page->document.error))) {
		*place = (int64_t)json_array_size(page->names);
		document_append(&page->document, page->names, document_name(name));
		map_put(&page->name_places, (uintptr_t)name, 0, place, page->document.error);
	}
	return place ? *place : -1;
}

void page_append_integers(struct page *page, json_t *array, const int64_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		document_append(&page->document, array, json_integer(values[i]));
}

void page_omit(struct page *page, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	document_append(&page->document, json_object_get(page->document.root, "left_out"),
			json_vsprintf(format, args));
	va_end(args);
}

/* The report's own tables, so that the page and the text never disagree. */
static void add_report(struct page *page)
{
	static const struct section *const sections[] = { &overview_section, &statistics_section,
							  &graphics_section, NULL };
	struct document report = document_create(page->document.error);
	struct export_request request = *page->request;
	const char *key;
	json_t *table;

	request.most_rows = MAX_TABLE_ROWS;
	sections_build(sections, &request, &report);
	json_object_foreach (report.root, key, table) {
		size_t omitted = section_omitted(report.root, key);

		for (; json_array_size(table) > MAX_TABLE_ROWS; omitted++)
			json_array_remove(table, json_array_size(table) - 1);
		if (omitted)
			page_omit(page,
				  "%zu rows of %s after the first %d; tracemark report lists all.",
				  omitted, key, MAX_TABLE_ROWS);
	}
	document_set(&page->document, page->document.root, "report", report.root);
}

/* ---- Fitting into the size ---- */

/* Returns whether any string was longer. */
static bool cut_strings(json_t *value, size_t most) /* NOLINT(misc-no-recursion): a few levels */
{
	const char *key, *string = json_string_value(value);
	char cut[LONGEST_TEXT + sizeof("…")];
	bool any = false;
	json_t *member;
	size_t i;

	if (json_string_length(value) > most + strlen("…")) {
		while ((string[most] & 0xc0) == 0x80)
			most--;
		memcpy(cut, string, most);
		memcpy(cut + most, "…", sizeof("…"));
		return json_string_setn(value, cut, most + strlen("…")) == 0;
	}
	json_array_foreach (value, i, member)
		any |= cut_strings(member, most);
	json_object_foreach (value, key, member)
		any |= strcmp(key, "left_out") != 0 && cut_strings(member, most);
	return any;
}

/* No '<' is left, so nothing in the data can end its element or open a comment. */
static void put_data(const struct page *page, struct buffer *data)
{
	struct text rest, before;
	struct buffer json;

	buffer_init(&json, data->error);
	document_put_json(&page->document, &json, JSON_COMPACT);
	buffer_clear(data);
	for (rest = buffer_text(&json); text_take_until(&rest, '<', &before);) {
		buffer_put(data, before);
		buffer_put(data, TEXT("\\u003c"));
	}
	buffer_put(data, rest);
	buffer_finish(&json);
}

/* Halves the longest table, whose rows come in the order of their worth. */
static bool halve_a_table(struct page *page)
{
	json_t *root = page->document.root, *longest = json_object_get(root, "late"), *table;
	const char *key, *name = "late frames";
	size_t most = json_dumpb(longest, NULL, 0, JSON_ENSURE_ASCII), kept;

	json_object_foreach (json_object_get(root, "report"), key, table) {
		const size_t size = json_dumpb(table, NULL, 0, JSON_ENSURE_ASCII);

		if (json_is_array(table) && size > most) {
			longest = table;
			name = key;
			most = size;
		}
	}
	kept = json_array_size(longest) / 2;
	if (!json_array_size(longest))
		return error_set(page->document.error, "the page would be larger than 5 MB");
	page_omit(page, "%zu more rows of %s, to stay under 5 MB.", json_array_size(longest) - kept,
		  name);
	while (json_array_size(longest) > kept)
		json_array_remove(longest, json_array_size(longest) - 1);
	return true;
}

/* The number of rows is bounded, but not the length of users' names. */
static void fit_data(struct page *page, struct buffer *data)
{
	json_t *root = page->document.root;
	size_t most = LONGEST_TEXT;

	do {
		if (most < SHORTEST_CUT && !halve_a_table(page))
			return;
		if (most >= SHORTEST_CUT && cut_strings(root, most))
			document_set(&page->document, root, "text_limit",
				     json_integer((json_int_t)most));
		most /= 3;
		put_data(page, data);
	} while (!data->error->failed &&
		 buffer_text(data).length + sizeof(template) > MAX_PAGE_SIZE);
}

static void put_page(struct page *page, struct buffer *out)
{
	const struct text whole = { (const char *)template, sizeof(template) };
	const char *place = text_find(whole, TEXT(DATA_PLACE));
	struct buffer data;

	buffer_init(&data, out->error);
	fit_data(page, &data);
	if (!out->error->failed) {
		buffer_put(out, text_between(whole.data, place));
		buffer_put(out, buffer_text(&data));
		buffer_put(out, text_between(place + strlen(DATA_PLACE), text_end(whole)));
	}
	buffer_finish(&data);
}

static void add_heading(struct page *page)
{
	const char *path = page->request->path, *slash = strrchr(path, '/');
	const char *title = slash ? slash + 1 : strcmp(path, "-") == 0 ? "standard input" : path;
	const struct trace_facts *facts = trace_facts(page->request->trace);
	const struct filter *filter = &page->request->filter;
	struct document *document = &page->document;
	const int64_t end = facts->events ? facts->end : page->origin;
	const int64_t from = MIN(MAX(filter->from, page->origin), end);

	document_set(document, document->root, "title", document_text(text_of(title)));
	document_set(document, document->root, "from", json_integer(from - page->origin));
	document_set(document, document->root, "to",
		     json_integer(MAX(MIN(filter->to, end), from) - page->origin));
	document_set(document, document->root, "left_out", json_array());
	page->names = document_set(document, document->root, "names", json_array());
	if (filter->from != INT64_MIN || filter->to != INT64_MAX)
		page_omit(page, "What lies outside the part that --from and --to chose.");
	if (filter->pid != NO_ID)
		page_omit(page, "Processes other than %d, except in timelines.", filter->pid);
	if (filter->zone_pattern)
		page_omit(page, "Zones that --zone did not choose, except in timelines.");
}

void write_html(const struct export_request *request)
{
	static void (*const parts[])(struct page * page) = { add_report, page_add_frames,
							     page_add_gpu_use, page_add_flames };
	const struct trace_facts *facts = trace_facts(request->trace);
	struct error *error = request->out->error;
	struct page page = { .request = request,
			     .document = document_create(error),
			     .origin = facts->events ? facts->start : 0 };

	add_heading(&page);
	page.frames = export_open_frames(request, &page.own_frames);
	page_open_gpu_use(&page);
	profiles_open(&page.profiles, request->trace, &request->filter, PROFILE_STACKS, error);
	for (size_t i = 0; i < ARRAY_SIZE(parts) && !error->failed; i++)
		parts[i](&page);
	if (!error->failed)
		put_page(&page, request->out);
	frames_finish(&page.own_frames);
	profiles_finish(&page.profiles);
	document_finish(&page.document);
	map_finish(&page.name_places);
	names_finish(&page.functions);
	arena_finish(&page.arena);
}
