/* `info` and `report`: documents made of sections, each of which can also print itself as text. */
#pragma once

#include "analysis/distribution.h"
#include "exporters/exporter.h"
#include "exporters/report/text.h"

typedef void table_visit(void *context, struct table *table);

/* Has either the first two, or the last if its rows may be very many. */
struct section {
	/* Adds members to the document's root. */
	void (*build)(const struct export_request *request, struct document *document);
	void (*print)(const json_t *root, struct buffer *out);
	void (*list_tables)(const struct export_request *request, table_visit *visit,
			    void *context);
};

/* Adds the members of any kind of section. */
void section_build(const struct section *section, const struct export_request *request,
		   struct document *document);

void write_info(const struct export_request *request, bool as_json);
void write_report(const struct export_request *request, bool as_json);

/* For the sections. */

/* Adds an empty array for `*count` rows, and lowers that to what the request allows. */
json_t *section_add_table(const struct export_request *request, struct document *document,
			  const char *key, size_t *count);
/* How many rows that left out. */
size_t section_omitted(const json_t *root, const char *key);
/* Sets count, total_ns, self_ns, mean_ns, median_ns, p99_ns and max_ns. */
void section_set_durations(struct document *document, json_t *row, struct distribution *durations,
			   int64_t total, int64_t self);
void section_print_table(const json_t *root, struct buffer *out, const char *key, const char *title,
			 const struct column *columns);

extern const struct section overview_section, events_section, statistics_section, profiles_section,
	graphics_section, resources_section;
extern const struct section stated_section, crashes_section, annotations_section;
extern const struct section frames_section;
