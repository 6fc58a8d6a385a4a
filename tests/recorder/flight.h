/* What the tests of the flight recorder share. */
#pragma once

#include "tests/recorder/live.h"
#include "tests/support/table.h"

#define HITCHES BUILD_DIR "/tests/recorder/programs/hitches"
/* So that markers are drained, and lost, in their order. */
#define ON_ONE_CPU "taskset -c $(cut -d' ' -f39 /proc/self/stat) "

static inline json_t *triggers_of(const char *file)
{
	return json_at(parse_json(output_of("tracemark info --json %s", file)), "triggers");
}

/* One to a line. */
static inline const char *trigger_kinds(const char *file)
{
	json_t *triggers = triggers_of(file);
	const char *kinds = "";

	for (size_t i = 0; i < json_array_size(triggers); i++)
		kinds = format("%s%s\n", kinds,
			       json_string_at(json_array_get(triggers, i), "kind"));
	return kinds;
}
