#include "viewer/index/rows.h"

#include <inttypes.h>
#include <stdio.h>

#include "viewer/index/members.h"

#define MAX_SAMPLE_EVENTS 64

/* A value waits here until the next one says how long it lasted. */
struct plot {
	struct track *track;
	struct item pending;
};

enum track_key {
	KEY_CPU,
	KEY_QUEUE,
	KEY_PROGRAM_QUEUE,
	KEY_DISPLAY,
};

static struct indexer *indexer_of(struct sink *sink)
{
	return container_of(sink, struct indexer, sink);
}

/* An end that is NO_TIME makes it a moment. */
static ALWAYS_INLINE struct item item_between(const struct index *index, int64_t start, int64_t end)
{
	return (struct item){ .start = index_time(index, start),
			      .end = index_time(index, MAX(start, end)) };
}

/* What has been put into `more`, until the next item's is. */
static struct text take_more(struct indexer *indexer)
{
	const struct text more = buffer_text(&indexer->more);

	buffer_clear(&indexer->more);
	return more;
}

static uint32_t site_label(struct indexer *indexer, const struct name *file, uint32_t line)
{
	uint32_t label = file ? map_get_number(&indexer->sites, file->index, line) : 0;

	if (file && !label) {
		label = index_label_printf(indexer->index, "%s:%u", file->data, line);
		map_put_number(&indexer->sites, file->index, line, label, indexer->index->error);
	}
	return label;
}

static struct track *keep_track(struct indexer *indexer, enum track_key key, uint64_t number,
				struct track *track)
{
	if (track)
		map_put(&indexer->tracks, key, number, track, indexer->index->error);
	return track;
}

static void put_stack(struct buffer *more, struct call_stack stack)
{
	put_text_member(more, "stack", name_text(stack.functions));
	put_text_member(more, "lines", name_text(stack.lines));
}

/* ---- Threads ---- */

static struct text notes_of(struct indexer *indexer, const struct zone *zone)
{
	const struct zone_notes *notes = zone->notes;

	if (zone->calls)
		put_number_member(&indexer->more, "calls", zone->calls);
	if (notes) {
		put_stack(&indexer->more, notes->stack);
		if (notes->has_value) /* as text, since JavaScript would round it */
			buffer_printf(&indexer->more, "\"value\":\"%" PRId64 "\",", notes->value);
		if (notes->has_color)
			put_number_member(&indexer->more, "color", notes->color);
	}
	return take_more(indexer);
}

static void add_zone(struct sink *sink, const struct zone *zone)
{
	struct indexer *indexer = indexer_of(sink);
	struct index *index = indexer->index;
	struct track *track = index_thread_track(index, zone->thread);
	struct item item = item_between(
		index, zone->start,
		zone->is_unfinished ? zone->start + unfinished_zone_length(zone) : zone->end);

	item.name = index_label_of(index, zone->name);
	item.place = site_label(indexer, zone->file, zone->line);
	item.value = MAX(item.end - item.start - zone->self, 0);
	item.flags = (zone->complete ? 0 : ITEM_INCOMPLETE) |
		     (zone->is_unfinished ? ITEM_UNFINISHED : 0) |
		     (zone->is_recursive ? ITEM_RECURSIVE : 0);
	if (zone->notes)
		item.text = zone->notes->text;
	if (zone->notes || zone->calls)
		item.more = notes_of(indexer, zone);
	if (zone->overlaps || zone->depth >= MAX_ZONE_DEPTH)
		index_add_where_free(index, track, LANE_OVERLAPS, &item);
	else
		index_add(index, track, LANE_ZONES, zone->depth, &item);
}

void indexer_show_open_zone(struct indexer *indexer, const struct zone *zone)
{
	struct index *index = indexer->index;
	const bool nests = !zone->overlaps && zone->depth < MAX_ZONE_DEPTH;
	struct lane *lane = index_lane(index, index_thread_track(index, zone->thread),
				       nests ? LANE_ZONES : LANE_OVERLAPS, nests ? zone->depth : 0);

	if (!lane)
		return;
	lane->open = item_between(index, zone->start, zone->end);
	lane->open.name = index_label_of(index, zone->name);
	lane->open.place = site_label(indexer, zone->file, zone->line);
	lane->open.flags = ITEM_INCOMPLETE | ITEM_UNFINISHED;
	lane->has_open = true;
}

static void add_frame_image(struct sink *sink, const struct frame_image *image)
{
	struct indexer *indexer = indexer_of(sink);
	const struct thread *process =
		image->thread->leader ? image->thread->leader : image->thread;
	struct item item = item_between(indexer->index, image->time, image->time);

	put_open(&indexer->more, "thumbnail", '{');
	put_number_member(&indexer->more, "width", image->width);
	put_number_member(&indexer->more, "height", image->height);
	put_text_member(&indexer->more, "blocks", image->blocks);
	put_close(&indexer->more, '}');
	item.value = image->frames_ago;
	item.more = take_more(indexer);
	index_add(indexer->index, index_thread_track(indexer->index, process), LANE_IMAGES, 0,
		  &item);
}

static void add_stretch(struct sink *sink, const struct stretch *stretch)
{
	struct indexer *indexer = indexer_of(sink);
	struct index *index = indexer->index;
	const enum thread_state state = stretch->state;
	struct item item = item_between(index, stretch->start, stretch->end);
	struct track *track;

	if (state == STATE_UNKNOWN || state == STATE_DEAD || !stretch->thread->tid ||
	    !(track = index_thread_track(index, stretch->thread)))
		return;
	item.name = indexer->state_labels[state];
	item.other = index_other(index, stretch->waker);
	item.flags = (stretch->flaw == FLAW_NONE ? 0 : ITEM_INCOMPLETE) |
		     (state == STATE_SLEEPING ? ITEM_WAITS : 0) |
		     (stretch->wake_source > WAKE_THREAD ? ITEM_BY_INTERRUPT : 0);
	if (state == STATE_RUNNING || state == STATE_RUNNABLE)
		item.place = stretch->cpu + 1;
	if (index->facts->unrecorded.count)
		item.value = MAX(item.end - item.start -
					 recorded_time(index->facts, &KEEP_EVERYTHING,
						       stretch->start, stretch->end),
				 0);
	if (state == STATE_RUNNING)
		track->busy = saturating_add(track->busy, item.end - item.start);
	index_add(index, track, LANE_STATES, 0, &item);
}

static void add_stall(struct sink *sink, const struct stall *stall)
{
	static const char *const names[] = {
		[STALL_RECLAIM] = "memory reclaim",
		[STALL_COMPACTION] = "memory compaction",
		[STALL_BUFFER_MOVE] = "buffer move",
	};
	struct index *index = indexer_of(sink)->index;
	struct item item = item_between(index, stall->start, stall->end);

	item.name = index_label(index, text_of(names[stall->kind]));
	index_add_where_free(index, index_thread_track(index, stall->thread), LANE_STALLS, &item);
}

static void add_lock_item(struct indexer *indexer, const struct acquisition *lock, struct item item)
{
	struct index *index = indexer->index;

	item.name = index_label_of(index, lock->name);
	item.place = site_label(indexer, lock->site.file, lock->site.line);
	item.flags |= lock->complete ? 0 : ITEM_INCOMPLETE;
	if (lock->shared)
		put_flag_member(&indexer->more, "shared", true);
	item.more = take_more(indexer);
	index_add_where_free(index, index_thread_track(index, lock->thread), LANE_LOCKS, &item);
}

static void add_lock(struct sink *sink, const struct acquisition *lock)
{
	struct indexer *indexer = indexer_of(sink);
	struct index *index = indexer->index;
	const bool got_it = lock->acquired != NO_TIME;

	if (lock->contended || !got_it) {
		struct item wait =
			item_between(index, lock->start, got_it ? lock->acquired : lock->end);

		wait.flags = ITEM_WAITS | (lock->stuck ? ITEM_UNFINISHED : 0);
		wait.other = index_other(index, lock->holder);
		put_text_member(&indexer->more, "holder_zone", name_text(lock->holder_site.zone));
		add_lock_item(indexer, lock, wait);
	}
	if (got_it)
		add_lock_item(indexer, lock, item_between(index, lock->acquired, lock->end));
}

static void add_message(struct sink *sink, const struct message *message)
{
	struct indexer *indexer = indexer_of(sink);
	struct index *index = indexer->index;
	struct item item = item_between(index, message->time, message->time);

	put_stack(&indexer->more, message->stack);
	if (message->has_color)
		put_number_member(&indexer->more, "color", message->color);
	item.text = message->text;
	item.more = take_more(indexer);
	index_add(index, index_thread_track(index, message->thread), LANE_MESSAGES, 0, &item);
}

static void add_death(struct sink *sink, const struct death *death)
{
	char text[64];

	snprintf(text, sizeof(text), "killed by %s", signal_name(death->signal).text);
	if (death->thread)
		add_message(sink, &(struct message){ death->time, death->thread, text_of(text),
						     .color = 0xe5484d, .has_color = true });
}

/* ---- Samples ---- */

/* Takes what stands before the next ';', or all that is left. */
static struct text take_frame(struct text *rest)
{
	struct text frame = *rest;

	if (!text_take_until(rest, ';', &frame))
		*rest = text_skip(*rest, rest->length);
	return frame;
}

static uint32_t add_calls(struct index *index, const struct sample *sample)
{
	struct text functions = name_text(sample->stack), lines = name_text(sample->lines);
	const char *const first = functions.data;
	uint32_t call = 0;

	do {
		const struct text function = take_frame(&functions), line = take_frame(&lines);
		const struct tree_call next = {
			call,
			index_label(index, function.length ? function : TEXT("[unknown]")),
			index_label(index, line),
			sample->is_wait && sample->user_length &&
				(size_t)(function.data - first) > sample->user_length,
		};

		call = call_tree_add(&index->calls, next, index->error);
	} while (call && functions.length);
	return call;
}

static uint32_t call_of(struct indexer *indexer, const struct sample *sample)
{
	const bool lasts = !name_is_lent(sample->stack) && !name_is_lent(sample->lines);
	const uint64_t stack = (uintptr_t)sample->stack + sample->is_wait;
	uint32_t call =
		lasts ? map_get_number(&indexer->stacks, stack, (uintptr_t)sample->lines) : 0;

	if (!call && (call = add_calls(indexer->index, sample)) && lasts)
		map_put_number(&indexer->stacks, stack, (uintptr_t)sample->lines, call,
			       indexer->index->error);
	return call;
}

static void add_sample(struct sink *sink, const struct sample *sample)
{
	struct indexer *indexer = indexer_of(sink);
	struct index *index = indexer->index;
	const uint32_t name = index_label_of(index, sample->event);
	struct item item = item_between(index, sample->time,
					sample->time + (sample->is_wait ? sample->weight : 0));
	uint32_t event = 0, call;

	while (event < index->sample_events.count && index->sample_events.items[event].name != name)
		event++;
	if (event == MAX_SAMPLE_EVENTS ||
	    (event == index->sample_events.count &&
	     !array_extend(&index->sample_events, index->error)) ||
	    !(call = call_of(indexer, sample)))
		return;
	index->sample_events.items[event] =
		(struct indexed_event){ name, sample->is_count, sample->is_wait };
	item.place = call;
	item.value = sample->weight;
	item.flags = (sample->is_wait ? ITEM_WAITS : 0) | (sample->truncated ? ITEM_INCOMPLETE : 0);
	while (index->calls.calls.items[call].passes_self)
		call = index->calls.calls.items[call].parent;
	item.name = index->calls.calls.items[call].name;
	index_add(index, index_thread_track(index, sample->thread), LANE_SAMPLES, event, &item);
}

/* ---- The machine ---- */

static void add_stay(struct sink *sink, const struct stay *stay)
{
	struct indexer *indexer = indexer_of(sink);
	struct index *index = indexer->index;
	struct track *cpu = map_get(&indexer->tracks, KEY_CPU, stay->cpu);
	struct item item = item_between(index, stay->start, stay->end);

	item.other = index_other(index, stay->thread);
	if (!item.other)
		return;
	if (!cpu)
		cpu = keep_track(indexer, KEY_CPU, stay->cpu,
				 index_add_track(index, TRACK_CPU,
						 index_label_printf(index, "CPU %u", stay->cpu),
						 0));
	item.name = index->tracks.items[item.other]->title;
	item.flags = stay->complete ? 0 : ITEM_INCOMPLETE;
	index_add(index, cpu, LANE_STAYS, 0, &item);
}

static uint32_t job_label(struct index *index, const struct job *job, uint32_t owner)
{
	if (owner)
		return index->tracks.items[owner]->title;
	return job->has_context ? index_label_printf(index, "context %" PRIu64, job->context)
				: index_label_of(index, job->queue->name);
}

static void add_job(struct sink *sink, const struct job *job)
{
	struct indexer *indexer = indexer_of(sink);
	struct index *index = indexer->index;
	struct track *track = map_get(&indexer->tracks, KEY_QUEUE, job->queue->index);
	const int64_t handed_over = job->run == NO_TIME ? job->submit : job->run;
	const int64_t start = job->start == NO_TIME ? handed_over : job->start;
	struct buffer *more = &indexer->more;
	char number[24] = "";
	struct item item;

	if (start == NO_TIME)
		return;
	if (!track)
		track = keep_track(
			indexer, KEY_QUEUE, job->queue->index,
			index_add_track(index, TRACK_QUEUE, index_label_of(index, job->queue->name),
					job->queue->is_software
						? index_label(index, TEXT("software"))
						: index_label_of(index, job->queue->device)));
	item = item_between(index, start, job->end);
	item.other = index_other(index, job->owner);
	item.name = job_label(index, job, item.other);
	item.value = index_time(index, job->submit == NO_TIME ? start : job->submit);
	item.flags = job->status == JOB_INCOMPLETE ? ITEM_INCOMPLETE : 0;
	if (job->has_seqno)
		snprintf(number, sizeof(number), "#%" PRIu64, job->seqno);
	item.text = text_of(number);
	if (job->has_context)
		buffer_printf(more, "\"context\":\"%" PRIu64 "\",", job->context);
	put_number_member(more, "software_wait", job_software_wait(job));
	put_number_member(more, "ring_wait", job_ring_wait(job));
	if (job->status != JOB_DONE)
		put_text_member(more, "status", text_of(job_status_name(job->status)));
	put_text_member(more, "timing", text_of(job_timing_name(job->timing)));
	item.more = take_more(indexer);
	/* A job that has no end marks a moment, and should not open a lane of its own. */
	if (job->start == NO_TIME)
		index_add(index, track, LANE_JOBS, 0, &item);
	else
		index_add_where_free(index, track, LANE_JOBS, &item);
}

static void add_gpu_zone(struct sink *sink, const struct gpu_zone *zone)
{
	struct indexer *indexer = indexer_of(sink);
	struct index *index = indexer->index;
	struct track *track = map_get(&indexer->tracks, KEY_PROGRAM_QUEUE, zone->queue->index);
	struct item item;

	if (zone->start == NO_TIME)
		return;
	if (!track)
		track = keep_track(indexer, KEY_PROGRAM_QUEUE, zone->queue->index,
				   index_add_track(index, TRACK_QUEUE,
						   index_label_of(index, zone->queue->name),
						   index_label(index, TEXT("zones"))));
	item = item_between(index, zone->start, zone->end);
	item.name = index_label_of(index, zone->name);
	item.place = site_label(indexer, zone->file, zone->line);
	item.other = index_other(index, zone->thread);
	item.value = MAX(item.end - item.start - zone->self, 0);
	item.flags = zone->is_recursive ? ITEM_RECURSIVE : 0;
	index_add(index, track, LANE_GPU_ZONES, MIN(zone->depth, MAX_ZONE_DEPTH), &item);
}

static struct track *display_track(struct indexer *indexer, const struct display *display)
{
	struct track *track = map_get(&indexer->tracks, KEY_DISPLAY, display->index);

	if (!track) {
		const char *name = display->name->data;
		const uint32_t title = index_label_printf(indexer->index, "%s%s",
							  is_digit(*name) ? "display " : "", name);

		track = keep_track(indexer, KEY_DISPLAY, display->index,
				   index_add_track(indexer->index, TRACK_DISPLAY, title, 0));
	}
	if (track)
		track->busy++;
	return track;
}

static void add_vblank(struct sink *sink, const struct vblank *vblank)
{
	struct indexer *indexer = indexer_of(sink);
	struct item item = item_between(indexer->index, vblank->time, vblank->time);

	item.value = vblank->seq;
	index_add(indexer->index, display_track(indexer, vblank->display), LANE_VBLANKS, 0, &item);
}

static void add_flip(struct sink *sink, const struct flip *flip)
{
	struct indexer *indexer = indexer_of(sink);
	struct index *index = indexer->index;
	struct item item = item_between(index, flip->time, flip->time);

	item.other = index_other(index, flip->requester);
	item.value = index_time(index, flip->request == NO_TIME ? flip->time : flip->request);
	index_add(index, display_track(indexer, flip->display), LANE_FLIPS, 0, &item);
}

static void add_gap(struct sink *sink, const struct gap *gap)
{
	struct index *index = indexer_of(sink)->index;
	const bool has_times = gap->start != NO_TIME && gap->end != NO_TIME;
	struct item item =
		has_times ? item_between(index, gap->start, gap->end)
			  : (struct item){ index->to, index->to, .flags = ITEM_INCOMPLETE };

	item.name = index_label(index, text_of(gap->reason));
	item.value = (int64_t)MIN(gap->lost, (uint64_t)INT64_MAX);
	item.place = (uint32_t)gap->cpu + 1;
	index_add_where_free(index, index->tracks.items[0], LANE_GAPS, &item);
}

static void add_unrecorded(struct index *index, const struct filter *filter)
{
	for (size_t i = 0; i < index->facts->unrecorded.count; i++) {
		const struct unrecorded_time *time = &index->facts->unrecorded.items[i];
		const struct item item = item_between(index, time->start, time->end);

		if (time->start <= filter->to && time->end >= filter->from)
			index_add(index, index->tracks.items[0], LANE_UNRECORDED, 0, &item);
	}
}

/* ---- Plots ---- */

static struct plot *open_plot(struct indexer *indexer, const struct counter *counter)
{
	struct index *index = indexer->index;
	const struct track *writer =
		counter->thread ? index_thread_track(index, counter->thread) : NULL;
	struct track *track =
		index_add_track(index, TRACK_PLOT, index_label_of(index, counter->name),
				index_label_of(index, counter->unit));
	struct plot *plot = arena_allocate(&indexer->arena, sizeof(*plot), index->error);

	if (!track || !plot ||
	    !map_put(&indexer->plots, counter->name->index, (uint32_t)counter->pid, plot,
		     index->error))
		return NULL;
	if (writer) {
		track->process = writer->process;
		track->kinship = writer->kinship;
	}
	track->low = track->high = counter->real;
	plot->track = track;
	return plot;
}

static void end_value(struct index *index, struct plot *plot, int64_t time)
{
	plot->pending.end = MAX(time, plot->pending.start);
	index_add(index, plot->track, LANE_PLOT, 0, &plot->pending);
}

static void add_counter(struct sink *sink, const struct counter *counter)
{
	struct indexer *indexer = indexer_of(sink);
	struct index *index = indexer->index;
	struct plot *plot = map_get(&indexer->plots, counter->name->index, (uint32_t)counter->pid);

	if (plot)
		end_value(index, plot, index_time(index, counter->time));
	else if (!(plot = open_plot(indexer, counter)))
		return;
	plot->pending = item_between(index, counter->time, counter->time);
	plot->pending.value = value_of_real(counter->real);
	plot->track->low = MIN(plot->track->low, counter->real);
	plot->track->high = MAX(plot->track->high, counter->real);
}

void indexer_show_latest_values(struct indexer *indexer, int64_t until)
{
	const struct plot *plot;

	for (size_t position = 0; (plot = map_next(&indexer->plots, &position));) {
		struct lane *lane = index_lane(indexer->index, plot->track, LANE_PLOT, 0);

		if (!lane)
			return;
		lane->open = plot->pending;
		lane->open.end = MAX(until, plot->pending.start);
		lane->has_open = true;
	}
}

void indexer_init(struct indexer *indexer, struct index *index)
{
	*indexer = (struct indexer){
		.sink = { .zone = add_zone,
			  .message = add_message,
			  .frame_image = add_frame_image,
			  .counter = add_counter,
			  .lock = add_lock,
			  .gpu_zone = add_gpu_zone,
			  .stay = add_stay,
			  .stretch = add_stretch,
			  .stall = add_stall,
			  .job = add_job,
			  .vblank = add_vblank,
			  .flip = add_flip,
			  .sample = add_sample,
			  .death = add_death,
			  .gap = add_gap,
			  .needs_nesting = true,
			  .needs_lines = true,
			  .borrows_stacks = true },
		.index = index,
	};
	buffer_init(&indexer->more, index->error);
	for (enum thread_state state = 0; state < STATE_COUNT; state++)
		indexer->state_labels[state] =
			index_label(index, text_of(thread_state_name(state)));
}

void indexer_finish(struct indexer *indexer)
{
	buffer_finish(&indexer->more);
	map_finish(&indexer->sites);
	map_finish(&indexer->stacks);
	map_finish(&indexer->tracks);
	map_finish(&indexer->plots);
	arena_finish(&indexer->arena);
}

bool index_add_rows(struct index *index, struct trace *trace, const struct filter *filter)
{
	struct indexer indexer;
	struct plot *plot;

	indexer_init(&indexer, index);
	if (!index->error->failed && trace_read(trace, &indexer.sink, filter)) {
		for (size_t position = 0; (plot = map_next(&indexer.plots, &position));)
			end_value(index, plot, index->to);
		add_unrecorded(index, filter);
	}
	indexer_finish(&indexer);
	return !index->error->failed;
}
