/* GPU queues with an arrow from each submit, programs' GPU zones, and displays. */
#include "exporters/perfetto/writer.h"

static struct track *queue_track(struct writer *writer, const struct gpu_queue *queue)
{
	struct track *track = track_find(writer, TRACK_OF_QUEUE, queue->index, 0);
	const struct text name = name_text(queue->name), device = name_text(queue->device);

	if (track && !track->name.data) {
		buffer_put(&writer->label, name.length ? name : TEXT("queue"));
		if (device.length)
			buffer_printf(&writer->label, " on %.*s", TEXT_ARGS(device));
		if (queue->is_software)
			buffer_put(&writer->label, TEXT(" (software queue)"));
		track_describe(writer, track, group_uuid(writer, GROUP_GPU), queue->is_software);
	}
	return track;
}

static void put_submit(struct writer *writer, const struct job *job)
{
	proto_text(&writer->draft, EVENT_CATEGORY, TEXT("gpu_submit"));
	proto_text(&writer->draft, EVENT_NAME, TEXT("GPU submit"));
	proto_fixed64(&writer->draft, EVENT_FLOW_ID, ++writer->flows);
	put_drafted_event(writer, job->submit, TYPE_INSTANT,
			  thread_track(writer, job->owner, job->submit)->uuid);
	proto_fixed64(&writer->draft, EVENT_TERMINATING_FLOW_ID, writer->flows);
}

/* A queue's jobs come in order and do not overlap. One that is incomplete is an instant. */
static void put_job(struct sink *sink, const struct job *job)
{
	struct writer *writer = writer_of(sink);
	struct row row = { .label = job->queue->name,
			   .device = job->queue->device,
			   .is_software = job->queue->is_software,
			   .job = *job };
	const uint32_t uuid = track_uuid(writer, queue_track(writer, job->queue));
	const int64_t last_seen = MAX(job->submit, job->ready);

	if (job->run != NO_TIME)
		row.job.ready = NO_TIME;
	if (job->start == NO_TIME) {
		const int64_t time = last_seen != NO_TIME ? last_seen : writer->facts->start;

		draft_row(writer, ROW_JOB, &row, time, TEXT("incomplete job"));
		put_drafted_event(writer, time, TYPE_INSTANT, uuid);
		return;
	}
	if (job->owner && job->submit != NO_TIME && job->submit <= job->start && !job->resumed)
		put_submit(writer, job);
	draft_row(writer, ROW_JOB, &row, job->start,
		  job->owner && job->owner->name ? name_text(job->owner->name) : TEXT("job"));
	put_drafted_slice(writer, job->start, job->end, uuid);
}

static void put_gpu_zone(struct sink *sink, const struct gpu_zone *zone)
{
	struct writer *writer = writer_of(sink);
	struct track *track = track_find(writer, TRACK_OF_PROGRAM_QUEUE, zone->queue->index, 0);
	const int64_t time = zone->start != NO_TIME ? zone->start : zone->reported;

	if (track && !track->name.data) {
		buffer_put(&writer->label, name_text(zone->queue->name));
		if (process_name(zone->thread))
			buffer_printf(&writer->label, " of %s", process_name(zone->thread)->data);
		track_describe(writer, track, group_uuid(writer, GROUP_GPU), -1);
	}
	draft_row(writer, ROW_GPU_ZONE,
		  &(struct row){ .label = zone->queue->name, .gpu_zone = *zone }, time, OWN_TITLE);
	if (zone->start != NO_TIME)
		place_drafted_slice(writer, zone->start, zone->end, track);
	else
		put_drafted_event(writer, time, TYPE_INSTANT, track_uuid(writer, track));
}

static uint32_t display_uuid(struct writer *writer, const struct display *display, bool of_flips)
{
	struct track *track = track_find(writer, TRACK_OF_DISPLAY, display->index, of_flips);

	if (track && !track->name.data) {
		buffer_printf(&writer->label, "%s of display %s", of_flips ? "flips" : "vblanks",
			      display->name->data);
		track_describe(writer, track, group_uuid(writer, GROUP_DISPLAYS),
			       (int32_t)(2 * display->index + of_flips));
	}
	return track_uuid(writer, track);
}

static void put_vblank(struct sink *sink, const struct vblank *vblank)
{
	struct writer *writer = writer_of(sink);

	draft_row(writer, ROW_VBLANK,
		  &(struct row){ .label = vblank->display->name, .vblank = *vblank }, vblank->time,
		  TEXT("vblank"));
	put_drafted_event(writer, vblank->time, TYPE_INSTANT,
			  display_uuid(writer, vblank->display, false));
}

static void put_flip_as(struct writer *writer, const struct flip *flip, bool is_pending)
{
	draft_row(writer, ROW_FLIP,
		  &(struct row){
			  .label = flip->display->name, .is_pending = is_pending, .flip = *flip },
		  flip->time, is_pending ? TEXT("flip never came") : TEXT("flip"));
	put_drafted_event(writer, flip->time, TYPE_INSTANT,
			  display_uuid(writer, flip->display, true));
}

static void put_flip(struct sink *sink, const struct flip *flip)
{
	put_flip_as(writer_of(sink), flip, false);
}

static void put_pending_flip(struct sink *sink, const struct flip *flip)
{
	put_flip_as(writer_of(sink), flip, true);
}

void graphics_subscribe(struct sink *sink)
{
	sink->job = put_job;
	sink->gpu_zone = put_gpu_zone;
	sink->vblank = put_vblank;
	sink->flip = put_flip;
	sink->pending_flip = put_pending_flip;
}
