/* Names the viewer's rows, and keeps the slices on each from overlapping. */
#include <inttypes.h>

#include "exporters/chrome/json.h"

/* Edges this close were equal before they were moved apart. */
#define TIE_NS 16
/* A track may always remember this many slices, and more while all together are within budget. */
#define SPANS_GRANTED 64
#define SPANS_BUDGET (512 * 1024)
/* How many lanes a slice tries from the top, and then in rotation, before it gets a new one. */
#define LANE_PROBES 16

static struct text keep_ids(struct json *json, int32_t pid, int32_t tid)
{
	static const char none[TRACK_IDS_ROOM];
	char *ids = arena_allocate(&json->cells.arena, TRACK_IDS_ROOM, json->error), *at;

	if (!ids)
		return (struct text){ none, 0 };
	at = print_u64(print_text(ids, TEXT("\"pid\":")), (uint32_t)pid);
	return text_between(ids, print_u64(print_text(at, TEXT(",\"tid\":")), (uint32_t)tid));
}

static void put_label(struct json *json, struct text ids, const char *what, struct text label)
{
	if (label.length == 0)
		return;
	json_open_event(json, 'M', ids, 0);
	buffer_printf(json->out, ",\"name\":\"%s_name\",\"args\":{\"name\":\"%.*s\"}}", what,
		      TEXT_ARGS(label));
}

int32_t json_add_process(struct json *json, struct text label)
{
	const int32_t pid = FIRST_MADE_UP_ID + json->made_up_ids++;

	put_label(json, keep_ids(json, pid, pid), "process", label);
	return pid;
}

struct track json_add_track(struct json *json, int32_t pid, struct text label)
{
	const struct track track = { .ids = keep_ids(json, pid,
						     FIRST_MADE_UP_ID + json->made_up_ids++) };

	put_label(json, track.ids, "thread", label);
	return track;
}

static void introduce(struct json *json, struct json_thread *entry, const struct thread *thread)
{
	const int32_t pid = thread->pid == NO_ID ? thread->tid : thread->pid;
	const struct text name = cells_name(&json->cells, thread->name);

	entry->thread = thread;
	entry->track.ids = keep_ids(json, pid, thread->tid);
	put_label(json, entry->track.ids, "thread", name);

	if (name.length)
		buffer_printf(&json->cells.draft, "%.*s overlapping", TEXT_ARGS(name));
	else
		buffer_printf(&json->cells.draft, "%" PRId32 " overlapping", thread->tid);
	entry->overflow = (struct lanes){ .pid = pid, .label = cells_keep(&json->cells) };

	if (!map_get(&json->named_processes, (uint32_t)pid, 0)) {
		map_put(&json->named_processes, (uint32_t)pid, 0, json, json->error);
		put_label(json, entry->track.ids, "process",
			  thread->leader ? cells_name(&json->cells, process_name(thread)) : name);
	}
}

struct json_thread *json_add_thread(struct json *json, const struct thread *thread)
{
	struct json_thread *entry = array_at(&json->threads, thread->index, json->error);

	if (entry)
		introduce(json, entry, thread);
	return entry;
}

void json_prefetch(struct sink *sink, const struct thread *const *threads, size_t count)
{
	const struct json *json = json_of(sink);

	for (size_t i = 0; i < count; i++)
		array_prefetch(&json->threads, threads[i]->index);
	for (size_t i = 0; i < count; i++) {
		if (threads[i]->index < json->threads.count) {
			const struct track *track = &json->threads.items[threads[i]->index].track;

			__builtin_prefetch(track->ids.data);
			array_prefetch(&track->spans, track->spans.count - 1);
		}
	}
}

/* How many of the track's spans lie before the slice, and not inside it. */
static size_t count_before(const struct track *track, int64_t start, int64_t true_start)
{
	const struct span *spans = track->spans.items;
	size_t high = track->spans.count, low = 0;

	/* Most slices have few children or none, so gallop back from the end. */
	for (size_t step = 1; low < high; step *= 2) {
		const size_t probe = high - MIN(step, (high - low + 1) / 2);

		if (spans[probe].start >= true_start && spans[probe].end >= start)
			high = probe;
		else
			low = probe + 1;
	}
	return low;
}

/* Merges the older half into one span. A slice that starts within it merely goes to a lane. */
static void forget_old_spans(struct track *track)
{
	struct span *spans = track->spans.items;
	const size_t half = track->spans.count / 2;

	spans[0].end = spans[half].end;
	track->spans.count -= half;
	memmove(spans + 1, spans + half + 1, (track->spans.count - 1) * sizeof(*spans));
}

static bool remember(struct json *json, struct track *track, struct span span)
{
	const size_t capacity = track->spans.capacity;

	if (track->spans.count == capacity && capacity >= SPANS_GRANTED &&
	    json->spans_kept >= SPANS_BUDGET)
		forget_old_spans(track);
	if (!array_extend(&track->spans, json->error))
		return false;
	track->spans.items[track->spans.count - 1] = span;
	json->spans_kept += track->spans.capacity - capacity;
	return true;
}

static __attribute__((noinline)) bool place_anywhere(struct json *json, struct track *track,
						     struct span *span, int64_t true_start)
{
	const struct span *spans = track->spans.items;
	const size_t count = track->spans.count,
		     before = count_before(track, span->start, true_start);
	const int64_t free_from = before ? spans[before - 1].end + 1 : 0;
	const int64_t last_end = count ? spans[count - 1].end + 1 : 0;

	if (free_from > span->start + TIE_NS || last_end > span->end + TIE_NS)
		return false;
	if (before < count)
		span->start = MIN(span->start, spans[before].start - 1);
	span->start = MAX(span->start, free_from);
	span->end = MAX(span->end, last_end);
	track->spans.count = before;
	return remember(json, track, *span);
}

bool track_place(struct json *json, struct track *track, struct span *span, int64_t true_start)
{
	const size_t count = track->spans.count;

	/* Most slices simply follow the last. */
	if (count && count < track->spans.capacity &&
	    track->spans.items[count - 1].end < span->start) {
		track->spans.items[track->spans.count++] = *span;
		return true;
	}
	return place_anywhere(json, track, span, true_start);
}

struct track *lanes_place(struct json *json, struct lanes *lanes, struct span *span,
			  int64_t true_start)
{
	const size_t count = lanes->tracks.count;
	struct track *track;

	for (size_t i = 0; i < MIN(count, 2 * LANE_PROBES); i++) {
		track = &lanes->tracks.items[i < LANE_PROBES
						     ? i
						     : LANE_PROBES + lanes->next_probe++ %
									     (count - LANE_PROBES)];
		if (track_place(json, track, span, true_start))
			return track;
	}
	track = array_push(&lanes->tracks, json->error);
	if (!track)
		return NULL;
	buffer_put(&json->cells.draft, lanes->label);
	if (count)
		buffer_printf(&json->cells.draft, " %zu", count + 1);
	*track = json_add_track(json, lanes->pid, cells_keep(&json->cells));
	return track_place(json, track, span, true_start) ? track : NULL;
}

void lanes_finish(struct lanes *lanes)
{
	for (size_t i = 0; i < lanes->tracks.count; i++)
		free(lanes->tracks.items[i].spans.items);
	free(lanes->tracks.items);
}
