#include "exporters/report/findings.h"

bool findings_gather(struct findings *findings, const struct export_request *request,
		     uint32_t wanted)
{
	const struct filter *filter = &request->filter;
	struct error *error = request->out->error;
	struct trace *trace = request->trace;

	/* The totals join the frames' second pass, which follows the scheduler as they do. */
	*findings = (struct findings){ 0 };
	if (wanted & FINDING_FRAMES)
		findings->frames = export_open_frames(request, &findings->own_frames);
	if (wanted & FINDING_CRASHES)
		crashes_open(&findings->crashes, trace, filter, error);
	if (wanted & FINDING_STATISTICS)
		statistics_open(&findings->statistics, trace, filter, request->is_by_site, error);
	if (wanted & FINDING_ANNOTATIONS)
		annotations_open(&findings->annotations, trace, filter, error);
	if (wanted & FINDING_GRAPHICS)
		graphics_open(&findings->graphics, trace, filter, error);
	if (wanted & FINDING_RESOURCES)
		resource_totals_open(&findings->resources, trace, filter, error);
	if (wanted & FINDING_PROFILES)
		profiles_open(&findings->profiles, trace, filter, PROFILE_FUNCTIONS, error);
	if (!trace_read_subscribed(trace))
		return false;

	crashes_settle(&findings->crashes);
	statistics_settle(&findings->statistics);
	annotations_settle(&findings->annotations);
	graphics_settle(&findings->graphics);
	resource_totals_settle(&findings->resources);
	profiles_settle(&findings->profiles);
	return !error->failed;
}

void findings_finish(struct findings *findings)
{
	frames_finish(&findings->own_frames);
	crashes_finish(&findings->crashes);
	statistics_finish(&findings->statistics);
	annotations_finish(&findings->annotations);
	graphics_finish(&findings->graphics);
	resource_totals_finish(&findings->resources);
	profiles_finish(&findings->profiles);
}
