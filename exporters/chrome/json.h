/* What the parts of the Chrome JSON export share. docs/perfetto.md#the-json-export has the viewers'
 * rules. */
#pragma once

#include "analysis/frames/frames.h"
#include "common/map.h"
#include "common/spill_buffer.h"
#include "exporters/cells.h"

/* Made-up processes and threads count from here, above every real id. */
#define FIRST_MADE_UP_ID (INT32_C(1) << 30)

#define TRACK_IDS_ROOM 48

struct span {
	int64_t start, end;
};

/* One row of a viewer, on which slices must nest or lie apart. */
struct track {
	struct text ids;	  /* "pid":1,"tid":2; TRACK_IDS_ROOM bytes may be read */
	ARRAY(struct span) spans; /* its outermost slices so far, in order */
};

/* The rows that one thread or the like needs to show slices that overlap. */
struct lanes {
	int32_t pid;
	struct text label; /* escaped */
	ARRAY(struct track) tracks;
	size_t next_probe;
};

struct json_thread {
	const struct thread *thread; /* NULL until it is used */
	struct track track;
	struct lanes overflow;
};

struct json_row {
	struct track track;
	int64_t free_from;
};

/* The tracks of one made-up process, each for slices that come in order. */
struct json_rows {
	int32_t pid; /* 0 until it is needed */
	ARRAY(struct json_row) rows;
};

#define ZONE_ENDING_ROOM 192

/* What follows the times of every complete zone from one place in the source. */
struct zone_ending {
	const struct name *name, *file;
	uint32_t line, length;
	char text[ZONE_ENDING_ROOM];
};

#define ZONE_ENDINGS 256

struct json {
	struct sink sink;
	struct zone_ending endings[ZONE_ENDINGS];
	struct buffer *out;
	struct error *error;
	struct filter filter;
	int64_t origin;
	char separator; /* before the next event */
	struct cells cells;
	ARRAY(struct json_thread) threads;
	struct map named_processes;
	int32_t made_up_ids;
	size_t spans_kept;
	struct lanes gaps;
	struct json_rows queues, displays;
	struct json_rows frame_sets;
	struct map marks_frames;   /* by process */
	ARRAY(struct lanes) locks; /* by thread */
	ARRAY(struct lanes) program_queues;
	uint64_t flows;
	int32_t machine_pid; /* for counters of no process; 0 until one is needed */
	struct spill_buffer stretches, wakeups;
};

static inline struct json *json_of(struct sink *sink)
{
	return container_of(sink, struct json, sink);
}

/* Nanoseconds from the origin. */
static inline int64_t json_time(const struct json *json, int64_t time)
{
	return MAX(time - json->origin, 0);
}

/* Writes an event up to and including its "ts". `ids` is a track's. */
static ALWAYS_INLINE void json_open_event(struct json *json, char phase, struct text ids,
					  int64_t time)
{
	char *at = buffer_room(json->out);

	*at = json->separator;
	json->separator = ',';
	at = print_text(at + 1, TEXT("\n{\"ph\":\""));
	*at = phase;
	at = print_text(print_text(at + 1, TEXT("\",")), ids);
	json->out->at = print_thousandths(print_text(at, TEXT(",\"ts\":")), (uint64_t)time);
}

/* Prints a slice up to its duration, in at most 128 bytes. */
static ALWAYS_INLINE char *json_print_slice(struct json *json, char *at, const struct track *track,
					    struct span span)
{
	*at = json->separator;
	json->separator = ',';
	at = print_text(at + 1, TEXT("\n{\"ph\":\"X\","));
	memcpy(at, track->ids.data, TRACK_IDS_ROOM);
	at = print_thousandths(print_text(at + track->ids.length, TEXT(",\"ts\":")),
			       (uint64_t)span.start);
	return print_thousandths(print_text(at, TEXT(",\"dur\":")),
				 (uint64_t)(span.end - span.start));
}

/* Writes a slice up to the inside of its name. */
static inline void json_open_slice(struct json *json, const struct track *track, struct span span)
{
	char *at = json_print_slice(json, buffer_room(json->out), track, span);

	json->out->at = print_text(at, TEXT(",\"name\":\""));
}

/* tracks.c. Labels are escaped already. */

int32_t json_add_process(struct json *json, struct text label);
struct track json_add_track(struct json *json, int32_t pid, struct text label);
struct json_thread *json_add_thread(struct json *json, const struct thread *thread);
void json_prefetch(struct sink *sink, const struct thread *const *threads, size_t count);

/* NULL if memory runs out. The address lasts until the next call. */
static inline struct json_thread *json_thread(struct json *json, const struct thread *thread)
{
	if (thread->index < json->threads.count && json->threads.items[thread->index].thread)
		return &json->threads.items[thread->index];
	return json_add_thread(json, thread);
}

/*
 * Fits a slice onto the track, after or around what is there, moving its edges by a few ns so
 * that none touch. `true_start` is its start before any such move. False if it would overlap.
 */
bool track_place(struct json *json, struct track *track, struct span *span, int64_t true_start);
/* Like track_place(), on whichever lane has room. NULL if memory runs out. */
struct track *lanes_place(struct json *json, struct lanes *lanes, struct span *span,
			  int64_t true_start);
void lanes_finish(struct lanes *lanes);

/* Writes a slice up to the inside of its name. False if memory runs out. */
static inline bool json_open_on_lanes(struct json *json, struct lanes *lanes, int64_t start,
				      int64_t end)
{
	struct span span = { json_time(json, start), json_time(json, end) };
	const struct track *track = lanes_place(json, lanes, &span, span.start);

	if (track)
		json_open_slice(json, track, span);
	return track;
}

/* zones.c */

void json_zone(struct sink *sink, const struct zone *zone);

/* frames.c */

void json_frame_mark(struct sink *sink, const struct frame_mark *mark);
/* Writes the frames that were found. If any is late, its verdict takes another pass. */
void json_put_frames(struct json *json, struct frames *frames);
void json_frames_finish(struct json *json);

/* arguments.c */

/* These continue an object, and write nothing for an unknown name or file. */
void json_put_name(struct json *json, const char *key, const struct name *name);
void json_put_location(struct json *json, const char *file_key, const char *line_key,
		       const struct name *file, uint32_t line);
/* These go on from inside an event's name, and end the event. */
void json_put_noted_zone_args(struct json *json, const struct zone *zone);
void json_put_noted_message_args(struct json *json, const struct message *message);

/* gpu.c */

void json_job(struct sink *sink, const struct job *job);
void json_vblank(struct sink *sink, const struct vblank *vblank);
void json_flip(struct sink *sink, const struct flip *flip);
void json_gpu_zone(struct sink *sink, const struct gpu_zone *zone);
void json_gpu_zones_finish(struct json *json);

/* locks.c */

void json_lock_wait(struct sink *sink, const struct acquisition *lock);
void json_lock(struct sink *sink, const struct acquisition *lock);
void json_locks_finish(struct json *json);

/* scheduling.c */

void json_stretch(struct sink *sink, const struct stretch *stretch);
void json_wakeup(struct sink *sink, const struct wakeup *wakeup);
/* Writes them, closes the array of events, and adds the member that has wakeups as ftrace text. */
void json_end_events(struct json *json);
