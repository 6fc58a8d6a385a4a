#include "exporters/summary.h"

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

static void write_sections(const struct export_request *request,
			   const struct section *const *sections, bool as_json)
{
	struct document document = document_create(request->out->error);

	for (size_t i = 0; sections[i] && !document.error->failed; i++)
		sections[i]->build(request, &document);
	for (size_t i = 0; sections[i] && !document.error->failed && !as_json; i++)
		sections[i]->print(document.root, request->out);
	if (as_json && !document.error->failed) {
		document_put_json(&document, request->out, JSON_INDENT(2));
		buffer_put_char(request->out, '\n');
	}
	document_finish(&document);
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

void section_print_table(const json_t *root, struct buffer *out, const char *key, const char *title,
			 const struct column *columns)
{
	const json_t *omitted = json_object_get(json_object_get(root, "omitted"), key);

	text_put_table(out, title, columns, json_object_get(root, key),
		       (size_t)json_integer_value(omitted));
}
