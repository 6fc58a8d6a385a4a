/* What the parts of the Perfetto export share. docs/perfetto.md says what it holds. */
#pragma once

#include "common/sorter.h"
#include "exporters/exporter.h"
#include "exporters/perfetto/output.h"
#include "exporters/perfetto/proto.h"
#include "parser/perfetto/rows.h"

enum {
	SEQUENCE_OF_EVENTS = 1,
	SEQUENCE_OF_SCHEDULING,
	FIRST_SEQUENCE_OF_SAMPLES,
};

/* Numbers its keys from 1. Starts zeroed. */
struct id_table {
	struct map ids;
	struct arena arena;
};

/* 0 on failure. */
uint32_t id_table_find(struct id_table *table, uint64_t a, uint64_t b, bool *is_new,
		       struct error *error);
/* Leaves it empty. */
void id_table_finish(struct id_table *table);

struct thread_track {
	uint32_t uuid; /* 0 until it is used */
	uint32_t process_uuid;
	bool is_later_life; /* an earlier thread had its id */
	bool has_nested_zones, has_other_zones;
	int64_t first_use; /* only where it or its process is a later life */

	/* Its place among the names of one bundle, and its latest switch or wakeup. */
	uint64_t bundle;
	uint32_t comm_index, scheduling_cpu;
	int64_t scheduling_time;
};

/* The tracks that stand above the processes, in this order. */
enum track_group {
	GROUP_FRAMES,
	GROUP_GPU,
	GROUP_DISPLAYS,
	GROUP_COUNTERS,
	GROUP_RECORDING,
	GROUP_COUNT,
};

enum track_kind {
	TRACK_OF_FRAMES,
	TRACK_OF_QUEUE,
	TRACK_OF_PROGRAM_QUEUE,
	TRACK_OF_DISPLAY,
	TRACK_OF_COUNTER,
	TRACK_OF_POOL,
	TRACK_OF_GAPS,
	TRACK_OF_FACTS,
	/* These lie under a thread. */
	TRACK_OF_ZONES,
	TRACK_OF_LOCK_WAITS,
	TRACK_OF_LOCK_HOLDS,
	TRACK_OF_STALLS,
};

/* One row of the viewer. The slices on it nest. */
struct lane {
	uint32_t uuid;
	bool is_borrowed;
	ARRAY(int64_t) ends; /* of those that are open, the innermost last */
};

/* It has as many lanes, of one name, as its slices need. */
struct track {
	uint32_t parent;
	struct text name; /* its data is NULL until track_describe() */
	int32_t rank;	  /* among the tracks of a group */
	const struct thread
		*borrows_from; /* whose own track may serve as the first lane; or NULL */
	ARRAY(struct lane) lanes;
	size_t next_to_try;
};

struct writer {
	struct sink sink;
	const struct trace_facts *facts;
	struct filter filter;
	struct error *error;
	const struct thread *program; /* whose process comes first, or NULL */

	struct packet_output output;
	struct buffer packets;
	struct buffer draft; /* the fields of the next track event, but for its type and track */
	struct buffer label;
	struct arena arena;

	/* What has been interned. */
	ARRAY(uint8_t) names;
	struct id_table sources;
	bool has_category[ROW_KIND_COUNT];
	uint16_t keys[ROW_KIND_COUNT][MAX_ROW_VALUES], last_key;

	uint32_t last_uuid, groups[GROUP_COUNT];
	ARRAY(struct thread_track) threads;
	struct thread_track spare_thread; /* handed out when memory runs out */
	struct id_table processes;
	ARRAY(uint32_t) process_uuids;
	struct map tracks;
	struct sorter tied_edges, unplaced_slices;
	bool has_atrace_zones;
	uint64_t flows;

	struct scheduling *scheduling;
	struct map samplings; /* by event */
};

static inline struct writer *writer_of(struct sink *sink)
{
	return container_of(sink, struct writer, sink);
}

static inline uint64_t timestamp_of(int64_t time)
{
	return (uint64_t)MAX(time, 0);
}

/* events.c */

/* `time` may be NO_TIME. Nothing else may write a packet until it is closed. */
size_t packet_open(struct writer *writer, uint32_t sequence, int64_t time);
void packet_close(struct writer *writer, size_t packet);
void put_event(struct writer *writer, int64_t time, uint32_t type, uint32_t uuid,
	       struct text fields);
/* The same, with the draft for its fields. It empties the draft. */
void put_drafted_event(struct writer *writer, int64_t time, uint32_t type, uint32_t uuid);
/* For slices that are known to nest on their track, and come in order. */
void put_drafted_slice(struct writer *writer, int64_t start, int64_t end, uint32_t uuid);
/* `line` is for a source location, and else 0. */
void put_interned(struct writer *writer, uint32_t table, uint64_t iid, struct text text,
		  uint32_t line);
uint64_t intern_name(struct writer *writer, uint32_t table, const struct name *name);
uint64_t intern_source(struct writer *writer, const struct name *file, uint32_t line);
/* These two add an annotation to the draft. */
void draft_number(struct writer *writer, const char *key, uint32_t type, uint64_t value);
/* Left out where it is empty. */
void draft_text(struct writer *writer, const char *key, struct text text);

/* annotations.c */

/* Adds a row's values to the draft. `title` takes the place of its own, unless its data is NULL. */
void draft_row(struct writer *writer, enum row_kind kind, const struct row *row, int64_t time,
	       struct text title);

#define OWN_TITLE ((struct text){ NULL, 0 })

/* tracks.c */

void tracks_init(struct writer *writer);
/* Describes the threads that had to wait, and frees the tracks. */
void tracks_finish(struct writer *writer);
struct thread_track *thread_track_slowly(struct writer *writer, const struct thread *thread,
					 int64_t time);

/* The thread is about to be named in an event at that time. The result is never NULL, and moves. */
static inline struct thread_track *thread_track(struct writer *writer, const struct thread *thread,
						int64_t time)
{
	struct thread_track *track = thread->index < writer->threads.count
					     ? &writer->threads.items[thread->index]
					     : NULL;

	return track && track->uuid && time >= track->first_use
		       ? track
		       : thread_track_slowly(writer, thread, time);
}

/* For a process of which no thread is known. */
uint32_t process_uuid(struct writer *writer, int32_t pid);
uint32_t group_uuid(struct writer *writer, enum track_group group);
/* NULL on failure. A new one has no name yet. */
struct track *track_find(struct writer *writer, enum track_kind kind, uint32_t a, uint64_t b);
/* Gives a new track the label that was written, and empties that. */
void track_describe(struct writer *writer, struct track *track, uint32_t parent, int32_t rank);
/* `more` has further fields for its descriptor. NULL on failure. */
struct lane *track_add_lane(struct writer *writer, struct track *track, struct text more);
/* Of its first lane. */
uint32_t track_uuid(struct writer *writer, struct track *track);
/* These two find a track, and describe it if it is new. NULL on failure. */
struct track *track_under_thread(struct writer *writer, enum track_kind kind,
				 const struct thread *thread, int64_t time, const char *name);
struct track *track_of_recording(struct writer *writer, enum track_kind kind, const char *name);

/* lanes.c */

/* For slices that may overlap, or come in any order. It takes the draft. `track` may be NULL. */
void place_drafted_slice(struct writer *writer, int64_t start, int64_t end, struct track *track);
void lanes_flush(struct writer *writer);

/* Each of the others sets its callbacks in the sink. */

void zones_subscribe(struct sink *sink);
void zones_flush(struct writer *writer);
void graphics_subscribe(struct sink *sink);
void resources_subscribe(struct sink *sink);
void recording_subscribe(struct sink *sink);
void recording_put_header(struct writer *writer);
void recording_put_trailer(struct writer *writer);
void scheduling_subscribe(struct sink *sink);
void scheduling_finish_export(struct writer *writer);
void samples_subscribe(struct sink *sink);
void samples_finish_export(struct writer *writer);
void put_judged_frame(void *context, const struct frame *frame);
