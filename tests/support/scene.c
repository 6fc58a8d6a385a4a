#include "tests/support/scene.h"

#include <math.h>
#include <stdlib.h>

static uint64_t take_number(char **line)
{
	return strtoull(strsep(line, " "), NULL, 0);
}

void write_markers(const char *script)
{
	struct datgen *gen = plain_trace();

	datgen_thread(gen, 1, 1, "game");
	datgen_thread(gen, 2, 1, "worker");
	datgen_thread(gen, 3, 3, "other");
	for (char *rest = keep(strdup(script)), *line; (line = strsep(&rest, "\n")) && *line;) {
		const uint64_t time = take_number(&line);
		const int tid = (int)take_number(&line);

		datgen_marker(gen, time, tid, "%s", line);
	}
	datgen_save(gen, TRACE);
}

void play(struct datgen *gen, const char *script)
{
	for (char *rest = keep(strdup(script)), *line; (line = strsep(&rest, "\n")) && *line;) {
		const uint64_t time = take_number(&line), cpu = take_number(&line),
			       tid = take_number(&line);
		const char *event = strsep(&line, " ");

		datgen_at(gen, time, (uint32_t)cpu, (int)tid);
		datgen_event(gen, event, "%s", line);
	}
	datgen_save(gen, TRACE);
}

json_t *export_json(const char *arguments)
{
	return parse_json(output_of("tracemark export %s", arguments));
}

json_t *events_like(json_t *export, const char *phase, const char *name)
{
	json_t *chosen = keep(json_array()), *event;
	size_t i;

	json_array_foreach (json_at(export, "traceEvents"), i, event)
		if (!strcmp(json_string_at(event, "ph"), phase) &&
		    (!name || !strcmp(json_string_at(event, "name"), name)))
			json_array_append(chosen, event);
	return chosen;
}

int64_t event_ns(json_t *event, const char *key)
{
	return llround(json_number_value(json_at(event, key)) * 1000);
}

struct slice {
	int64_t track, start, end;
};

static int compare_slices(const void *a, const void *b)
{
	const struct slice *left = a, *right = b;

	if (left->track != right->track)
		return left->track < right->track ? -1 : 1;
	if (left->start != right->start)
		return left->start < right->start ? -1 : 1;
	return (left->end < right->end) - (left->end > right->end);
}

void assert_viewable(json_t *export)
{
	json_t *events = json_at(export, "traceEvents"), *event;
	struct slice *slices = keep(calloc(json_array_size(events) + 1, sizeof(*slices)));
	size_t count = 0, depth = 0, i;

	json_array_foreach (events, i, event) {
		const int64_t pid = json_int_at(event, "pid"), tid = json_int_at(event, "tid"),
			      start = event_ns(event, "ts");

		if (pid < 0 || tid < 0 || pid > UINT32_MAX || tid > UINT32_MAX || start < 0)
			ck_abort_msg("event %zu has an impossible id or time", i);
		if (!strcmp(json_string_at(event, "ph"), "X"))
			slices[count++] = (struct slice){ pid << 31 | tid, start,
							  start + event_ns(event, "dur") };
	}
	qsort(slices, count, sizeof(*slices), compare_slices);

	/* The front of the array serves as the stack. */
	for (i = 0; i < count; i++) {
		const struct slice slice = slices[i];

		while (depth && (slices[depth - 1].track != slice.track ||
				 slices[depth - 1].end <= slice.start))
			depth--;
		if (slice.end < slice.start || (depth && slice.end > slices[depth - 1].end))
			ck_abort_msg("the slice at %lld ns does not nest", (long long)slice.start);
		slices[depth++] = slice;
	}
}

void assert_same_as_text(const char *table, const char *columns)
{
	const char *expected = rows_of(TRACE, table, columns);

	if (needs_trace_cmd())
		return;
	output_of("trace-cmd report -t -i " TRACE " >plain.txt && trace-cmd report -t -R -i " TRACE
		  " >raw.txt");
	ck_assert_str_eq(rows_of("plain.txt", table, columns), expected);
	ck_assert_str_eq(rows_of("raw.txt", table, columns), expected);
}
