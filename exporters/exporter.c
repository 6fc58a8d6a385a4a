#include "exporters/exporter.h"

static const struct exporter *const exporters[] = {
	&json_exporter,
	&perfetto_exporter,
	&csv_exporter,
	&folded_exporter,
};

const struct exporter *exporter_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(exporters); i++)
		if (strcasecmp(exporters[i]->name, name) == 0)
			return exporters[i];
	return NULL;
}

const struct exporter *exporter_for_ending(const char *ending)
{
	if (strcasecmp(ending, "pftrace") == 0 || strcasecmp(ending, "perfetto-trace") == 0)
		return &perfetto_exporter;
	return exporter_named(ending);
}

const char *exporter_name(size_t index)
{
	return index < ARRAY_SIZE(exporters) ? exporters[index]->name : NULL;
}

struct frames *export_open_frames(const struct export_request *request, struct frames *own)
{
	struct frames *frames = request->found ? request->found : own;
	struct error *error = request->out->error;
	struct sink *evidence;

	if (error->failed || (!request->found && !frames_find(own, request->trace, &request->filter,
							      &request->frames, error)))
		return NULL;
	evidence = frames_evidence(frames);
	if (evidence)
		trace_subscribe(request->trace, evidence, &KEEP_EVERYTHING);
	return error->failed ? NULL : frames;
}
