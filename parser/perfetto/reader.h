/*
 * What the parts of the reader share. Each kind of packet has a scan_ function, which runs once
 * and adds items, and each kind of item a play_ function, which runs in every pass.
 */
#pragma once

#include "parser/decode/decoders.h"
#include "parser/input.h"
#include "parser/perfetto/items.h"
#include "parser/perfetto/layouts.h"
#include "parser/perfetto/rows.h"
#include "parser/perfetto/sequence.h"

/* What our own export says of a counter, as in struct counter. */
struct counter_meaning {
	enum counter_role role;
	uint32_t cpu;
	const struct name *subject;
	int32_t process; /* or NO_ID */
};

struct track {
	uint64_t parent;
	const struct name *name, *unit; /* or NULL */
	int32_t pid, tid;		/* of a process's or thread's own track, or NO_ID */
	int64_t multiplier;
	bool is_builtin_counter, is_incremental;
	const struct counter_meaning *meaning; /* or NULL */
};

/* One CPU's bundles, as far as the scan has come. */
struct cpu_scan {
	int64_t last_time;
	uint64_t last_reading;
	bool has_events;
	const char *loss; /* why events are missing before its next ones, or NULL */
	/* How many losses of packets its latest bundle had behind it. */
	const struct sequence *sequence;
	uint64_t sequence_losses, damages;
};

/* What the packets of statistics count. */
struct loss_counts {
	uint64_t events_at_start, events_at_end;
	bool has_start, has_overwritten, has_discarded;
};

struct reader {
	const struct input *input;
	struct catalog *catalog;
	struct error *error;
	struct items items;
	struct clocks clocks;
	struct layouts layouts;
	const struct layout *switch_layout, *waking_layout;
	struct arena arena;
	struct map sequences, tracks;
	struct map symbols; /* by module and address */
	ARRAY(struct cpu_scan) cpus;
	struct names comm_names;
	ARRAY(const struct name *) comms; /* of compact scheduling, by index */
	ARRAY(uint32_t) bundle_comms;
	struct map stack_frames, stacks;
	size_t stack_bytes;
	struct buffer text;
	int64_t latest_time;
	uint64_t damages, unplaced;
	bool is_cut;
	struct loss_counts loss_counts;

	/* Where the file is our own export. */
	bool is_own, has_atrace_zones;
	int64_t own_start, own_end; /* or NO_TIME */
};

struct packet {
	struct sequence *sequence;
	int64_t time; /* or NO_TIME */
	int32_t pid;  /* of its writer, or NO_ID */
	struct cursor payload;
};

enum slice_phase {
	SLICE_BEGIN,
	SLICE_END,
	SLICE_INSTANT,
	SLICE_WHOLE,
	SLICE_ASYNC_BEGIN, /* these two pair by an id, and have no track */
	SLICE_ASYNC_END,
	SLICE_PHASE_COUNT,
};

/* One pass. */
struct replay {
	struct reader *reader;
	struct timeline *timeline;
	struct catalog *catalog;
	struct arena arena;

	struct decoding decoding;
	ARRAY(struct bound_layout) layouts;
	ARRAY(struct cpu_state) cpus;
	ARRAY(struct long_name) long_names;
	ARRAY(struct birth) births; /* by thread */
	struct event_kind *slice_kinds[SLICE_PHASE_COUNT], *row_kinds[ROW_KIND_COUNT];
	struct event_kind *counter_kind, *sample_kind, *frame_kind, *skipped_kind;
	struct buffer functions, lines;
	struct lent_name lent_functions, lent_lines;
	struct map android_frames, android_layers;
	struct pool android_pool;
	struct map row_owners[ROW_KIND_COUNT];
	ARRAY(struct gap) late_starts;
};

typedef void packet_scanner(struct reader *reader, const struct packet *packet);
typedef void item_player(struct replay *replay, const struct item *item);

/* ftrace_scan.c and ftrace_play.c */
packet_scanner scan_ftrace_bundle;
item_player play_ftrace, play_compact_switch, play_compact_waking;
void forget_current_thread(struct replay *replay, uint32_t cpu);

/* threads.c */
packet_scanner scan_process_tree, scan_track_descriptor, scan_thread_descriptor,
	scan_process_descriptor;
item_player play_thread;
/* The thread that had the id then, which may be before the time that the pass has reached. */
const struct thread *thread_at_time(struct replay *replay, int32_t tid, int64_t time);
void threads_give_long_names(struct replay *replay);
/* The process's or thread's track that this one is, or lies under; or NULL. */
const struct track *track_owner(const struct reader *reader, uint64_t uuid);

/* track_event.c, slices.c and counters.c */
packet_scanner scan_track_event;
item_player play_slice, play_counter;

/* samples.c and stacks.c */
packet_scanner scan_perf_sample, scan_streaming_profile, scan_module_symbols;
item_player play_sample;

/* frame_timeline.c */
packet_scanner scan_frame_timeline;
item_player play_android_frame;

/* losses.c */
packet_scanner scan_ftrace_stats, scan_trace_stats;
/* A start of NO_TIME is the trace's; an end of NO_TIME says that the time is unknown. */
void add_gap(struct reader *reader, struct gap gap);
/* The sequence has an event at this time, which ends any gap that lost packets have left. */
void note_sequence_time(struct reader *reader, struct sequence *sequence, int64_t time);
/* Adds what is known only once every packet has been seen. */
void losses_end_scan(struct reader *reader);
item_player play_gap;
void replay_gap(struct replay *replay, const struct gap *gap);
void losses_end_survey(struct replay *replay);

/* own_scan.c and own_play.c */
packet_scanner scan_own_facts;
item_player play_row, play_edge_order;
void play_own_switch(const struct event *event, const struct layout *layout);
void play_own_waking(const struct event *event, const struct layout *layout, uint8_t own_bits);

/* Lists an item that is no kernel event. `kind` remembers the one that is named. */
void replay_record(struct replay *replay, struct event_kind **kind, const char *kind_name,
		   struct record record, struct text name);
