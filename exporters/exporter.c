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
