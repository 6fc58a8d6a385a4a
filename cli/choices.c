#include "cli/choices.h"

#include <stdio.h>

#include "common/suggest.h"
#include "exporters/exporter.h"
#include "recorder/sampling/perf_events.h"

static const char *sample_event_name(size_t index)
{
	return sample_events[index].name;
}

const struct choices format_choices = { "format", exporter_name };
const struct choices table_choices = { "table", csv_table_name };
const struct choices sample_event_choices = { "sample event", sample_event_name };

bool choices_include(const struct choices *choices, const char *name)
{
	for (size_t i = 0; choices->name(i); i++)
		if (strcmp(choices->name(i), name) == 0)
			return true;
	return false;
}

int choices_refuse(const struct choices *choices, const struct command *command, struct text typed)
{
	struct suggestion suggestion = { .typed = typed };
	char known[1024] = "";
	const char *name;

	for (size_t i = 0; (name = choices->name(i)); i++) {
		suggestion_consider(&suggestion, text_of(name));
		snprintf(known + strlen(known), sizeof(known) - strlen(known), "%s%s",
			 i ? ", " : "", name);
	}
	return cli_usage_error(command, "there is no %s '%.*s'%s; the %ss are %s", choices->noun,
			       TEXT_ARGS(typed), suggestion.hint, choices->noun, known);
}
