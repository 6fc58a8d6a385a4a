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

struct summary_writer {
	const struct export_request *request;
	struct findings findings;
	struct document *document; /* takes the tables, where they are not written at once */
	bool as_json;
	char separator; /* before the next member */
};

static void put_separator(struct summary_writer *writer)
{
	buffer_put_char(writer->request->out, writer->separator);
	writer->separator = ',';
}

static void take_table(void *context, struct table *table)
{
	struct summary_writer *writer = context;

	if (writer->document) {
		json_t *rows = section_add_table(writer->request, writer->document, table->key,
						 &table->count);

		table_add_rows(table, writer->document, rows);
	} else if (writer->as_json) {
		put_separator(writer);
		table_put_json(table, writer->request->out);
	} else {
		table_limit(table, writer->request->most_rows);
		table_put_text(table, writer->request->out);
	}
}

static bool gather(struct summary_writer *writer, const struct section *const *sections)
{
	uint32_t needs = 0;

	for (size_t i = 0; sections[i]; i++)
		needs |= sections[i]->needs;
	return findings_gather(&writer->findings, writer->request, needs);
}

void sections_build(const struct section *const *sections, const struct export_request *request,
		    struct document *document)
{
	struct summary_writer writer = { request, .document = document };

	gather(&writer, sections);
	for (size_t i = 0; sections[i] && !document->error->failed; i++) {
		if (sections[i]->build)
			sections[i]->build(request, &writer.findings, document);
		else
			sections[i]->list_tables(&writer.findings, take_table, &writer);
	}
	findings_finish(&writer.findings);
}

static void write_built_section(struct summary_writer *writer, const struct section *section)
{
	struct buffer *out = writer->request->out;
	struct document document = document_create(out->error);

	if (document.root)
		section->build(writer->request, &writer->findings, &document);
	if (!out->error->failed && !writer->as_json) {
		section->print(document.root, out);
	} else if (!out->error->failed && json_object_size(document.root)) {
		put_separator(writer);
		document_put_members(&document, out);
	}
	document_finish(&document);
}

static void write_sections(const struct export_request *request,
			   const struct section *const *sections, bool as_json)
{
	struct summary_writer writer = { request, .as_json = as_json, .separator = '{' };

	gather(&writer, sections);
	for (size_t i = 0; sections[i] && !request->out->error->failed; i++) {
		if (sections[i]->build)
			write_built_section(&writer, sections[i]);
		else
			sections[i]->list_tables(&writer.findings, take_table, &writer);
	}
	findings_finish(&writer.findings);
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
