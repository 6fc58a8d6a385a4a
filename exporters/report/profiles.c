/* The report's top functions, for each sample event: overall, by thread and by zone. */
#include "exporters/report/summary.h"

#define TOP_BY_TOTAL 25
#define TOP_IN_GROUP 10
#define GROUPS_ON_A_TERMINAL 3

struct builder {
	const struct export_request *request;
	struct document *document;
	struct function_totals functions;
};

static json_t *share_of(int64_t part, int64_t whole)
{
	return whole ? json_real((double)part / (double)whole) : json_null();
}

static void add_functions(struct builder *builder, json_t *object, const char *key,
			  const struct sample_group *group, bool by_total, size_t most)
{
	struct document *document = builder->document;
	json_t *rows = document_set(document, object, key, json_array());

	function_totals_sort(&builder->functions, by_total);
	for (size_t i = 0; i < MIN(builder->functions.rows.count, most); i++) {
		const struct function_total *function = &builder->functions.rows.items[i];
		json_t *row = document_append(document, rows, json_object());

		document_set(document, row, "name", document_name(function->name));
		document_set(document, row, "self", json_integer(function->self));
		document_set(document, row, "total", json_integer(function->total));
		document_set(document, row, "self_share", share_of(function->self, group->weight));
		document_set(document, row, "total_share",
			     share_of(function->total, group->weight));
		document_set(document, row, "samples",
			     json_integer((json_int_t)function->self_samples));
	}
}

static void add_group(struct builder *builder, json_t *object, const struct sample_group *group,
		      size_t by_self, size_t by_total)
{
	struct document *document = builder->document;

	document_set(document, object, "samples", json_integer((json_int_t)group->samples));
	document_set(document, object, "weight", json_integer(group->weight));
	document_set(document, object, "truncated_stacks",
		     json_integer((json_int_t)group->truncated));
	function_totals_of(&builder->functions, group, document->error);
	document_set(document, object, "function_count",
		     json_integer((json_int_t)builder->functions.rows.count));
	add_functions(builder, object, "functions", group, false, by_self);
	add_functions(builder, object, "functions_by_total", group, true, by_total);
}

static void add_groups(struct builder *builder, json_t *profile, const char *key,
		       const char *count_key, const struct sample_groups *groups)
{
	const size_t most =
		builder->request->most_rows == SIZE_MAX ? SIZE_MAX : GROUPS_ON_A_TERMINAL;
	struct document *document = builder->document;
	json_t *rows = document_set(document, profile, key, json_array());

	document_set(document, profile, count_key, json_integer((json_int_t)groups->list.count));
	for (size_t i = 0; i < MIN(groups->list.count, most); i++) {
		const struct sample_group *group = groups->list.items[i];
		json_t *row = document_append(document, rows, json_object());

		if (group->thread)
			document_set_thread(document, row, group->thread);
		else
			document_set(document, row, "name", document_name(group->zone));
		add_group(builder, row, group, TOP_IN_GROUP, TOP_IN_GROUP);
	}
}

static void build(const struct export_request *request, struct findings *findings,
		  struct document *document)
{
	struct builder builder = { .request = request, .document = document };
	json_t *rows = document_set(document, document->root, "profiles", json_array());
	const struct profiles *profiles = &findings->profiles;

	for (size_t i = 0; i < profiles->events.count && !document->error->failed; i++) {
		const struct profile *profile = &profiles->events.items[i];
		json_t *row = document_append(document, rows, json_object());

		document_set(document, row, "event", document_name(profile->event));
		document_set(document, row, "unit",
			     json_string(profile->is_count ? "count" : "ns"));
		add_group(&builder, row, profile->all, request->most_rows, TOP_BY_TOTAL);
		add_groups(&builder, row, "threads", "thread_count", &profile->threads);
		add_groups(&builder, row, "zones", "zone_count", &profile->zones);
	}
	function_totals_finish(&builder.functions);
}

static size_t count_at(const json_t *object, const char *key)
{
	return (size_t)json_integer_value(json_object_get(object, key));
}

static enum column_kind weight_kind(const json_t *profile)
{
	return strcmp(json_string_value(json_object_get(profile, "unit")), "ns") == 0
		       ? COLUMN_TIME
		       : COLUMN_NUMBER;
}

/* Continues the title in `title`, and empties that. */
static void print_functions(struct buffer *out, struct buffer *title, const json_t *profile,
			    const json_t *rows, size_t omitted)
{
	const struct column columns[] = {
		{ "self_share", "self", COLUMN_PERCENT, false },
		{ "self", "", weight_kind(profile), false },
		{ "total_share", "total", COLUMN_PERCENT, false },
		{ "total", "", weight_kind(profile), false },
		{ "name", "function", COLUMN_TEXT, false },
		{ 0 },
	};

	buffer_put_char(title, '\0');
	if (!out->error->failed)
		text_put_table(out, title->start, columns, rows, omitted);
	buffer_clear(title);
}

static void put_sums(struct buffer *title, const json_t *profile, const json_t *group)
{
	buffer_put(title, TEXT(": "));
	text_put_value(title, weight_kind(profile), json_object_get(group, "weight"));
	buffer_put_char(title, ' ');
	text_put_value(title, COLUMN_TEXT, json_object_get(profile, "event"));
	buffer_printf(title, " in %zu samples", count_at(group, "samples"));
	if (count_at(group, "truncated_stacks"))
		buffer_printf(title, ", %zu with truncated stacks",
			      count_at(group, "truncated_stacks"));
}

static void print_groups(struct buffer *out, struct buffer *title, const json_t *profile,
			 const char *key, const char *count_key)
{
	const json_t *groups = json_object_get(profile, key), *group;
	size_t i;

	json_array_foreach (groups, i, group) {
		const json_t *thread = json_object_get(group, "thread");

		buffer_put(title,
			   thread ? TEXT("Functions of thread ") : TEXT("Functions in zone "));
		text_put_value(title, COLUMN_TEXT,
			       thread ? thread : json_object_get(group, "name"));
		if (thread)
			buffer_printf(title, " (%zu)", count_at(group, "tid"));
		put_sums(title, profile, group);
		print_functions(out, title, profile, json_object_get(group, "functions"), 0);
	}
	if (count_at(profile, count_key) > i)
		buffer_printf(out, "\nand %zu more %s, which --all lists\n",
			      count_at(profile, count_key) - i, key);
}

static void print(const json_t *root, struct buffer *out)
{
	const json_t *profile;
	struct buffer title;
	size_t i;

	buffer_init(&title, out->error);
	json_array_foreach (json_object_get(root, "profiles"), i, profile) {
		const json_t *functions = json_object_get(profile, "functions");

		buffer_put(&title, TEXT("Functions"));
		put_sums(&title, profile, profile);
		print_functions(out, &title, profile, functions,
				count_at(profile, "function_count") - json_array_size(functions));
		buffer_put(&title, TEXT("Functions by total"));
		print_functions(out, &title, profile,
				json_object_get(profile, "functions_by_total"), 0);
		if (count_at(profile, "thread_count") > 1)
			print_groups(out, &title, profile, "threads", "thread_count");
		print_groups(out, &title, profile, "zones", "zone_count");
	}
	buffer_finish(&title);
}

const struct section profiles_section = { .needs = FINDING_PROFILES,
					  .build = build,
					  .print = print };
