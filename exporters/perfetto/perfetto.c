/* Perfetto's own format. */
#include "exporters/perfetto/writer.h"

#define SORT_MEMORY (6 * 1024 * 1024)

/* The recorded command may be a launcher, so the main set of frames knows better. */
static const struct thread *find_program(const struct trace_facts *facts,
					 const struct frames *frames)
{
	const struct frame_set *set =
		frames->summaries.count ? frames->summaries.items[0].set : NULL;

	return set && set->thread && set->kind != SOURCE_FLIPS ? set->thread : facts->command;
}

static void writer_init(struct writer *writer, const struct export_request *request,
			const struct frames *frames)
{
	struct error *error = request->out->error;

	*writer = (struct writer){ .facts = trace_facts(request->trace),
				   .filter = request->filter,
				   .error = error,
				   .program = find_program(trace_facts(request->trace), frames) };
	zones_subscribe(&writer->sink);
	graphics_subscribe(&writer->sink);
	resources_subscribe(&writer->sink);
	recording_subscribe(&writer->sink);
	scheduling_subscribe(&writer->sink);
	samples_subscribe(&writer->sink);
	packet_output_init(&writer->output, request->out);
	buffer_init(&writer->packets, error);
	buffer_init(&writer->draft, error);
	buffer_init(&writer->label, error);
	sorter_init(&writer->tied_edges, SORT_MEMORY, error);
	sorter_init(&writer->unplaced_slices, SORT_MEMORY, error);
	recording_put_header(writer);
	tracks_init(writer);
}

static void writer_finish(struct writer *writer)
{
	scheduling_finish_export(writer);
	samples_finish_export(writer);
	tracks_finish(writer);
	packet_output_add(&writer->output, &writer->packets, true);
	packet_output_finish(&writer->output);
	sorter_finish(&writer->tied_edges);
	sorter_finish(&writer->unplaced_slices);
	buffer_finish(&writer->packets);
	buffer_finish(&writer->draft);
	buffer_finish(&writer->label);
	id_table_finish(&writer->sources);
	arena_finish(&writer->arena);
	free(writer->names.items);
}

static void write_perfetto(const struct export_request *request)
{
	struct frames own = { 0 }, *frames = export_open_frames(request, &own);
	struct writer writer;

	if (frames) {
		writer_init(&writer, request, frames);
		if (!writer.error->failed &&
		    trace_read(request->trace, &writer.sink, &request->filter) &&
		    frames_judge(frames, put_judged_frame, &writer)) {
			zones_flush(&writer);
			lanes_flush(&writer);
			recording_put_trailer(&writer);
		}
		writer_finish(&writer);
	}
	frames_finish(&own);
}

const struct exporter perfetto_exporter = { "perfetto", write_perfetto };
