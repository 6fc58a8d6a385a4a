#include "exporters/report/summary.h"

static const struct section *const info_sections[] = {
	&overview_section,
	&stated_section,
	&events_section,
	NULL,
};

static const struct section *const report_sections[] = {
	&overview_section,   &crashes_section,	   &frames_section,
	&statistics_section, &annotations_section, &graphics_section,
	&resources_section,  &profiles_section,	   NULL,
};

struct writing {
	const struct export_request *request;
	struct findings findings;
	struct document *document; /* takes the tables, where they are not written at once */
	bool as_json;
	char separator; /* before the next member */
};

static void put_separator(struct writing *writing)
{
	buffer_put_char(writing->request->out, writing->separator);
	writing->separator = ',';
}

static void take_table(void *context, struct table *table)
{
	struct writing *writing = context;

	if (writing->document) {
		json_t *rows = section_add_table(writing->request, writing->document, table->key,
						 &table->count);

		table_add_rows(table, writing->document, rows);
	} else if (writing->as_json) {
		put_separator(writing);
		table_put_json(table, writing->request->out);
	} else {
		table_limit(table, writing->request->most_rows);
		table_put_text(table, writing->request->out);
	}
}

static bool gather(struct writing *writing, const struct section *const *sections)
{
	uint32_t needs = 0;

	for (size_t i = 0; sections[i]; i++)
		needs |= sections[i]->needs;
	return findings_gather(&writing->findings, writing->request, needs);
}

void sections_build(const struct section *const *sections, const struct export_request *request,
		    struct document *document)
{
	struct writing writing = { request, .document = document };

	gather(&writing, sections);
	for (size_t i = 0; sections[i] && !document->error->failed; i++) {
		if (sections[i]->build)
			sections[i]->build(request, &writing.findings, document);
		else
			sections[i]->list_tables(&writing.findings, take_table, &writing);
	}
	findings_finish(&writing.findings);
}

static void write_built_section(struct writing *writing, const struct section *section)
{
	struct buffer *out = writing->request->out;
	struct document document = document_create(out->error);

	if (document.root)
		section->build(writing->request, &writing->findings, &document);
	if (!out->error->failed && !writing->as_json) {
		section->print(document.root, out);
	} else if (!out->error->failed && json_object_size(document.root)) {
		put_separator(writing);
		document_put_members(&document, out);
	}
	document_finish(&document);
}

static void write_sections(const struct export_request *request,
			   const struct section *const *sections, bool as_json)
{
	struct writing writing = { request, .as_json = as_json, .separator = '{' };

	gather(&writing, sections);
	for (size_t i = 0; sections[i] && !request->out->error->failed; i++) {
		if (sections[i]->build)
			write_built_section(&writing, sections[i]);
		else
			sections[i]->list_tables(&writing.findings, take_table, &writing);
	}
	findings_finish(&writing.findings);
	if (as_json)
		buffer_put(request->out, TEXT("\n}\n"));
}

void write_info(const struct export_request *request, bool as_json)
{
	write_sections(request, info_sections, as_json);
}

void write_report(const struct export_request *request, bool as_json)
{
	write_sections(request, report_sections, as_json);
}

json_t *section_add_table(const struct export_request *request, struct document *document,
			  const char *key, size_t *count)
{
	if (*count > request->most_rows) {
		json_t *omitted = json_object_get(document->root, "omitted");

		if (!omitted)
			omitted = document_set(document, document->root, "omitted", json_object());
		document_set(document, omitted, key,
			     json_integer((json_int_t)(*count - request->most_rows)));
		*count = request->most_rows;
	}
	return document_set(document, document->root, key, json_array());
}

size_t section_omitted(const json_t *root, const char *key)
{
	return (size_t)json_integer_value(json_object_get(json_object_get(root, "omitted"), key));
}

void section_print_table(const json_t *root, struct buffer *out, const char *key, const char *title,
			 const struct column *columns)
{
	text_put_table(out, title, columns, json_object_get(root, key), section_omitted(root, key));
}
