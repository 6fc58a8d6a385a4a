/* `info` and `report`: documents made of sections, each of which can also print itself as text. */
#pragma once

#include "exporters/report/findings.h"
#include "exporters/report/text.h"

typedef void table_visit(void *context, struct table *table);

/* Has either `build` and `print`, or `list_tables` if its rows may be very many. */
struct section {
	uint32_t needs; /* FINDING_ bits */
	/* Adds members to the document's root. */
	void (*build)(const struct export_request *request, struct findings *findings,
		      struct document *document);
	void (*print)(const json_t *root, struct buffer *out);
	void (*list_tables)(struct findings *findings, table_visit *visit, void *context);
};

/* Reads the trace, and adds the members of the sections, whose list ends with NULL. */
void sections_build(const struct section *const *sections, const struct export_request *request,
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
