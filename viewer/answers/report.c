/* The document of `report --json`, which the page shows as it is. */
#include "exporters/report/summary.h"
#include "viewer/answers/answer.h"

/* Cuts the tables at any depth, and counts their lost rows under "omitted" beside them. */
/* NOLINTNEXTLINE(misc-no-recursion): a few levels */
static void cut_tables(struct document *document, json_t *object, size_t most_rows)
{
	json_t *omitted = json_object(), *table, *row;
	const char *key;
	size_t i;

	json_object_foreach (object, key, table) {
		if (json_array_size(table) > most_rows)
			document_set(
				document, omitted, key,
				json_integer((json_int_t)(json_array_size(table) - most_rows)));
		while (json_array_size(table) > most_rows)
			json_array_remove(table, json_array_size(table) - 1);
		json_array_foreach (table, i, row)
			cut_tables(document, row, most_rows / 10 + 10);
	}
	json_object_update(omitted, json_object_get(object, "omitted"));
	if (json_object_size(omitted))
		document_set(document, object, "omitted", json_incref(omitted));
	json_decref(omitted);
}

/* With a limit, the profiles would keep only the few threads and zones that suit a terminal. */
static void build_whole_profiles(const struct export_request *request, struct findings *findings,
				 struct document *document)
{
	struct export_request whole = *request;

	whole.most_rows = SIZE_MAX;
	profiles_section.build(&whole, findings, document);
}

bool index_add_report(struct index *index, const struct export_request *request, size_t most_rows)
{
	const struct section profiles = { profiles_section.needs, .build = build_whole_profiles };
	const struct section *const sections[] = {
		&overview_section,
		&stated_section,
		&crashes_section,
		&frames_section,
		&statistics_section,
		&annotations_section,
		&graphics_section,
		&resources_section,
		index->facts->samples ? &profiles : NULL,
		NULL,
	};
	struct document document = document_create(index->error);
	struct export_request own = *request;

	own.out = &index->report;
	own.most_rows = most_rows;
	sections_build(sections, &own, &document);
	if (!index->error->failed) {
		cut_tables(&document, document.root, most_rows);
		pthread_rwlock_wrlock(&index->lock);
		buffer_clear(&index->report);
		document_put_json(&document, &index->report, JSON_COMPACT);
		index->revision++;
		index->is_final = true;
		pthread_rwlock_unlock(&index->lock);
	}
	document_finish(&document);
	return !index->error->failed;
}

void answer_report(struct answer *answer, const struct question *question)
{
	const struct text report = buffer_text(&answer->index->report);

	(void)question;
	put_key(answer->out, "report");
	buffer_put(answer->out, report.length ? report : TEXT("null"));
	buffer_put_char(answer->out, ',');
}
