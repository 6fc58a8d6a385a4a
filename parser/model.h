/*
 * What a trace means, whatever file it came from. Times are nanoseconds on the trace's clock.
 * Threads and names live as long as the trace; a row lasts only for the call that hands it over.
 */
#pragma once

#include "common/buffer.h"
#include "common/names.h"
#include "common/units.h"
#include "format/trigger.h"

#define NO_TIME INT64_MIN
/* Times and lengths stay within this of zero, so that sums of a few cannot overflow. */
#define TIME_LIMIT (INT64_C(1) << 61)
#define NO_CPU UINT32_MAX /* of a batched marker */
#define NO_ID (-1)

/* One life of a thread id: an id that is used again is another thread. */
struct thread {
	uint32_t index;		      /* counts from 0, for arrays that hold something per thread */
	int32_t tid;		      /* 0 is every CPU's idle thread */
	int32_t pid;		      /* or NO_ID */
	const struct name *name;      /* the last that it had, or NULL */
	const struct thread *leader;  /* whose name is the process's, or NULL */
	const struct thread *creator; /* or NULL */
	/* Unless NULL, this is no thread but a fiber: it has only zones, and a made-up `tid`. */
	const struct name *fiber_name;
	/* Each of these may be NO_TIME. */
	int64_t left;	   /* its latest exit or exec */
	int64_t killed;	   /* when the signal came that ended its process, or made it exit */
	int64_t last_seen; /* the latest record that it wrote; for a leader, that its process wrote
			    */
};

/* Root first, joined by ';'. Both are NULL where there is none. */
struct call_stack {
	const struct name *functions;
	const struct name *lines; /* FILE:LINE for each frame, for a sink that has `needs_lines` */
};

/* What a program added to a zone while it was open. */
struct zone_notes {
	struct text text;
	struct call_stack stack;
	int64_t value;
	uint32_t color; /* 0xRRGGBB */
	bool has_value, has_color;
	const struct thread *began_on; /* of a fiber's zone; else NULL */
	int64_t time_away; /* its fiber was switched out or, for a thread's zone, a fiber was in */
};

struct zone {
	int64_t start, end;
	const struct thread *thread;
	const struct name *name;
	const struct name *file;	/* or NULL */
	const struct zone_notes *notes; /* or NULL; part of the row */
	uint32_t line;
	/* How many zone edges of the thread came earlier at the very same time. */
	uint16_t start_order, end_order;
	bool complete;
	bool is_gpu_wait;   /* the kernel's own, around a wait for a fence */
	bool states_length; /* it was one marker, not two */
	bool overlaps;	    /* it does not nest with its thread's zones: no parent, no children */
	bool is_unfinished; /* it was still going on when the trace ended or its process was killed
			     */
	bool in_atrace_zone;
	bool is_recursive;     /* it lies in a zone of its own name; only with `needs_nesting` */
	bool is_in_unfinished; /* it is complete, and an unfinished one of its name holds it */
	uint32_t calls;	       /* in a run of counted calls; else 0 */
	/* These two are set only for a sink that has `needs_nesting`. */
	uint32_t depth;
	int64_t self;
};

/* A real one: for a fiber's zone, the thread that it began on. */
static inline const struct thread *zone_thread(const struct zone *zone)
{
	return zone->notes && zone->notes->began_on ? zone->notes->began_on : zone->thread;
}

/* A thread ran a fiber. */
struct fiber_run {
	int64_t start, end;
	const struct thread *thread, *fiber;
};

struct message {
	int64_t time;
	const struct thread *thread;
	struct text text;
	struct call_stack stack;
	uint32_t color;
	bool has_color;
};

/* What a counter of the machine tells a verdict. */
enum counter_role {
	COUNTER_PLAIN,
	COUNTER_CPU_CLOCK, /* in kHz */
	COUNTER_GPU_CLOCK, /* in MHz */
	COUNTER_THROTTLED, /* all the microseconds for which a cgroup's quota has held it back */
	COUNTER_TOO_HOT,   /* it rises whenever a temperature limit slows the subject down */
};

struct counter {
	int64_t time;
	int32_t pid;		     /* or NO_ID */
	const struct thread *thread; /* that wrote it; NULL for a counter of the machine */
	const struct name *name;
	const struct name *unit; /* or NULL */
	bool is_integer;
	uint64_t magnitude; /* of an integer, whose sign is `real`'s */
	double real;	    /* always set, and finite */
	enum counter_role role;
	uint32_t cpu;		      /* of a CPU's clock */
	const struct name *subject;   /* the cgroup, or "CPU" or "GPU"; else NULL */
	const struct thread *process; /* in that cgroup; NULL if the recording cannot tell */
};

/* The set that TRACEMARK_FRAME marks. */
#define MAIN_FRAME_SET "frame"

enum frame_edge {
	FRAME_BOUNDARY, /* one frame ends and the next begins */
	FRAME_BEGIN,
	FRAME_END,
	FRAME_PRESENT, /* a boundary that the program did not mark itself */
};

struct frame_mark {
	int64_t time;
	const struct thread *thread;
	const struct name *set; /* for a present, the call */
	enum frame_edge edge;
	uint32_t surface;    /* counts a process's swap chains and drawables from 1; 0 if unknown */
	bool is_from_kernel; /* a present that no call of the program shows */
	int64_t deadline;    /* in Android's frame timeline, how long the frame may take; else 0 */
};

/* A thumbnail of the frame that was under way at `time`, or of an earlier one. */
struct frame_image {
	int64_t time;
	const struct thread *thread;
	uint32_t width, height, frames_ago;
	struct text blocks; /* in the digits of docs/optional-headers.md, which are checked */
};

/* Where in a program something happened. Either part may be NULL. */
struct site {
	const struct name *zone; /* the thread's innermost at the time */
	const struct name *file;
	uint32_t line;
};

/* One attempt to take a lock, and the hold that followed. */
struct acquisition {
	int64_t start;
	int64_t acquired; /* NO_TIME if the thread never got it */
	int64_t end;	  /* of the hold, or of a wait that failed */
	const struct thread *thread;
	const struct name *name;
	uint64_t address;
	struct site site;
	/* Who stood in the way for the largest part of the wait, or NULL; and where it took it. */
	const struct thread *holder;
	struct site holder_site;
	bool shared;
	bool contended;
	bool stuck;	 /* the wait lasted to the end of its thread or of the trace */
	bool recursive;	 /* the thread held it already */
	bool hides_wait; /* it came back with a condition, so the wait for it is unknown */
	bool complete;
};

/* A process's named pool. It lives as long as the pass, and its figures are final at the end. */
struct memory_pool {
	uint32_t index;
	const struct name *name;
	const struct thread *thread; /* the first to use it */
	/* These keep to the filter's times. */
	int64_t peak, peak_time; /* the time may be NO_TIME */
	uint64_t unmatched_frees;
};

struct allocation {
	int64_t start, end; /* the end is NO_TIME if it was never freed */
	const struct thread *thread;
	const struct thread *freer; /* or NULL */
	const struct memory_pool *pool;
	uint64_t address;
	int64_t size;
	struct site site;
	struct call_stack stack;
	bool complete; /* no gap can hide its free */
};

/* A GPU queue as a program names it. It lives as long as the pass. */
struct program_queue {
	uint32_t index;
	const struct name *name;
};

/* What a program measured with timestamp queries. These come after their children. */
struct gpu_zone {
	int64_t start, end, self; /* all NO_TIME if the queue was never calibrated */
	int64_t reported;
	const struct thread *thread; /* that reported it */
	const struct program_queue *queue;
	const struct name *name;
	const struct name *file; /* or NULL */
	uint32_t line, depth;
	bool interpolated; /* calibrations lie before and after it */
	bool is_recursive; /* it lies in a zone of its own name */
};

enum thread_state {
	STATE_UNKNOWN,
	STATE_RUNNING,
	STATE_RUNNABLE,
	STATE_SLEEPING,
	STATE_UNINTERRUPTIBLE,
	STATE_DEAD,
	STATE_COUNT,
};

/* What the CPU was doing when it woke a thread. */
enum wake_source {
	WAKE_UNKNOWN,
	WAKE_THREAD,
	WAKE_SOFT_INTERRUPT,
	WAKE_HARD_INTERRUPT,
};

/* The event behind a wakeup, where the trace shows one. */
enum wake_reason {
	REASON_NONE,
	REASON_TIMER,
	REASON_DISK,
	REASON_NETWORK,
	REASON_FENCE,
	REASON_DISPLAY,
	REASON_GPU,    /* its interrupt, for a fence or a vblank that has no event */
	REASON_DEVICE, /* some other device's interrupt */
};

struct context_switch {
	int64_t time;
	uint32_t cpu;
	enum thread_state previous_state;
	const struct thread *previous, *next;
	int32_t previous_priority, next_priority;
	enum wake_reason waits_for; /* where the switch itself says */
};

struct wakeup {
	int64_t time;
	uint32_t cpu, target_cpu;
	const struct thread *thread;
	const struct thread *current; /* on the CPU; an interrupt is not its doing */
	int32_t priority;
	enum wake_source source;
	bool is_birth;
	/* These are set only for a sink that has `needs_wake_reasons`. */
	enum wake_reason reason;
	const struct name *handler; /* of the interrupt behind it, or NULL */
	bool wakes_helper;	    /* one of the kernel's own threads */
};

/* A thread's stay on a CPU. */
struct stay {
	int64_t start, end; /* the end may be NO_TIME */
	const struct thread *thread;
	uint32_t cpu;
	int32_t priority;
	enum thread_state end_state;
	bool complete;
};

/* Why a stretch is not complete. */
enum stretch_flaw {
	FLAW_NONE,
	FLAW_START,  /* it began before the trace */
	FLAW_END,    /* it went on past the trace's end */
	FLAW_GAP,    /* lost events may hide other states */
	FLAW_SWITCH, /* the trace lacks the switch that put its thread on the CPU */
};

/* A stretch that a thread spent in one state. */
struct stretch {
	int64_t start, end;
	const struct thread *thread;
	enum thread_state state;
	/* The wakeup that ended a sleep, or that began a runnable stretch. */
	enum wake_source wake_source;
	const struct thread *waker;	 /* NULL if an interrupt is known to have done it */
	enum wake_reason wake_reason;	 /* only for a sink that has `needs_wake_reasons` */
	const struct name *wake_handler; /* likewise */
	uint32_t cpu;			 /* that it ran on, or waited for */
	enum stretch_flaw flaw;
};

/* A thread slept outside all zones. In a trace without switches: it was outside all zones. */
struct idle_time {
	int64_t start, end;
	const struct thread *thread;
};

enum stall_kind {
	STALL_RECLAIM,
	STALL_COMPACTION,
	STALL_BUFFER_MOVE, /* only its moment is known */
	STALL_INTERRUPT,   /* only for a sink that has `needs_wake_reasons` */
};

/* The kernel took a running thread's time: to find room for its memory, or for an interrupt. */
struct stall {
	int64_t start, end;
	const struct thread *thread;
	enum stall_kind kind;
	const struct name *handler; /* of an interrupt */
};

/* An engine of a GPU, or a software queue in front of one. It lives as long as the pass. */
struct gpu_queue {
	uint32_t index;
	const struct name *device; /* NULL where the events name none */
	const struct name *name;
	/* Several of these share an engine, so their jobs' times are not time on the GPU. */
	bool is_software;
	const char *advice; /* how to record better times, or NULL */
};

enum job_status {
	JOB_DONE,
	JOB_PREEMPTED,
	JOB_INCOMPLETE,
};

enum job_timing {
	TIMING_INFERRED, /* it began when it was handed over, or when the job before it ended */
	TIMING_MEASURED,
	TIMING_ESTIMATED,
};

/* One stay of a job on its queue. Any of the times may be NO_TIME. */
struct job {
	int64_t start, end; /* both unknown if it is incomplete */
	int64_t submit;	    /* by its owner */
	int64_t run;	    /* when the kernel handed it to the hardware */
	int64_t ready;	    /* the same, or an estimate where the trace does not show that */
	const struct gpu_queue *queue;
	const struct thread *owner; /* or NULL */
	uint64_t context, seqno;
	bool has_context, has_seqno;
	bool has_gaps; /* a GL frame: the GPU may have waited for the CPU within it */
	bool resumed;  /* this is not its first stay */
	enum job_status status;
	enum job_timing timing;
};

/* It lives as long as the pass. */
struct display {
	uint32_t index;
	const struct name *name;
};

struct vblank {
	int64_t time;
	const struct display *display;
	uint32_t seq;
	bool from_hardware; /* the time is the driver's, not the record's */
	/* Since the display's previous vblank: how many refreshes, and their mean length. */
	uint32_t refreshes; /* 0 if unknown */
	int64_t period;	    /* or NO_TIME */
};

/* A new picture went on screen. */
struct flip {
	int64_t time;
	int64_t request; /* or NO_TIME */
	const struct display *display;
	const struct thread *requester; /* or NULL */
	uint32_t seq;			/* of its vblank */
	bool has_seq;
};

/* One frame of a stack. An inlined function has one too. */
struct call {
	struct text
		function; /* without a name: MODULE+0xOFFSET of its start, where that is known */
	struct text module, file; /* each may be empty */
	uint32_t line;
	bool is_kernel;
};

typedef void call_visit(void *context, const struct call *call);

struct sample {
	int64_t time;
	uint32_t cpu;
	const struct thread *thread;
	const struct name *event;
	int64_t weight;		  /* in the event's unit: ns for a clock or a wait */
	const struct name *stack; /* root first, joined by ';' */
	/* These may be NULL. `lines` is as in struct call_stack. */
	const struct name *lines, *module;
	size_t user_length; /* of the part of `stack` that stands before the kernel's; or 0 */
	bool truncated;	    /* the stack lacks its outer frames */
	bool is_count;	    /* the weight is no time */
	bool is_wait; /* the thread was off the CPU from `time` on, for as long as the weight */
	/* Where the file knows more than `stack` says, this visits the frames, root first. */
	void (*list_calls)(const struct sample *sample, call_visit *visit, void *context);
	const void *source;
	uint32_t stack_id; /* for `list_calls`: samples with the same id have the same frames */
};

struct gap {
	int64_t start, end; /* both NO_TIME if the file does not say when */
	int32_t cpu;	    /* or NO_ID */
	uint64_t lost;	    /* 0 if unknown */
	const char *reason;
};

/* Samples alone are missing, so every other row is whole. */
static inline bool gap_is_of_samples(const struct gap *gap)
{
	return text_starts_with(text_of(gap->reason), TEXT("samples-"));
}

/* A CPU's records begin later than the others', and the file does not say that events were lost. */
#define GAP_LATE_START "late-start"

/* Time in which some CPU was not recorded. */
struct unrecorded_time {
	int64_t start, end;
	int64_t before; /* how much of it the earlier ones hold */
};

/* A process died of a signal. */
struct death {
	int64_t time;
	const struct thread *thread; /* that took the signal, or that it was sent to */
	uint32_t signal;	     /* by Linux's numbers on x86 and Arm */
	bool knows_thread;	     /* else `thread` stands for the process */
	bool is_command;	     /* that the recorder ran */
	/* These come from our recorder, for the programs that it follows. */
	bool has_address, is_truncated;
	uint64_t address;	 /* of the fault */
	struct call_stack stack; /* always with its lines */
};

/* About the host, or from a program about itself. */
struct fact {
	const struct name *key, *value;
	const struct thread *thread; /* that last set it; NULL for the host's */
};

struct event_kind {
	const struct name *name; /* "system:event", or "event" */
	uint64_t count;
};

/* Any record of the file, understood or not. */
struct record {
	int64_t time;
	uint32_t cpu;
	const struct thread *thread; /* or NULL */
	struct event_kind *kind;
	/* Appends the fields as "name=value name=value". Nothing is formatted until then. */
	void (*describe)(void *source, struct buffer *out);
	void *source;
};

/* Receives rows as they finish. The parser skips the work for callbacks that are NULL. */
struct sink {
	void (*zone)(struct sink *sink, const struct zone *zone);
	void (*message)(struct sink *sink, const struct message *message);
	/* Each marker's text as it was written, before its dialect makes rows of it. Unfiltered. */
	void (*marker)(struct sink *sink, const struct message *marker);
	void (*counter)(struct sink *sink, const struct counter *counter);
	void (*frame_mark)(struct sink *sink, const struct frame_mark *mark);
	void (*frame_image)(struct sink *sink, const struct frame_image *image);
	void (*fiber_run)(struct sink *sink, const struct fiber_run *run); /* only with `zone` */
	/* The first comes when a contended wait ends, before any `end` of a hold is known. */
	void (*lock_wait)(struct sink *sink, const struct acquisition *lock);
	void (*lock)(struct sink *sink, const struct acquisition *lock);
	void (*allocation)(struct sink *sink, const struct allocation *block);
	void (*memory_pool)(struct sink *sink, const struct memory_pool *pool);
	void (*gpu_zone)(struct sink *sink, const struct gpu_zone *zone);
	void (*context_switch)(struct sink *sink, const struct context_switch *change);
	void (*wakeup)(struct sink *sink, const struct wakeup *wakeup);
	void (*stay)(struct sink *sink, const struct stay *stay);
	void (*stretch)(struct sink *sink, const struct stretch *stretch);
	void (*idle)(struct sink *sink, const struct idle_time *idle);
	void (*stall)(struct sink *sink, const struct stall *stall);
	void (*job)(struct sink *sink, const struct job *job);
	void (*vblank)(struct sink *sink, const struct vblank *vblank);
	void (*flip)(struct sink *sink, const struct flip *flip);
	/* At the trace's end, which is its `time`: one that was asked for and never came. */
	void (*pending_flip)(struct sink *sink, const struct flip *flip);
	void (*sample)(struct sink *sink, const struct sample *sample);
	void (*death)(struct sink *sink, const struct death *death);
	void (*gap)(struct sink *sink, const struct gap *gap);
	void (*record)(struct sink *sink, const struct record *record);
	/* A hint that rows of these threads are near; see timeline/prefetch.h. */
	void (*prefetch)(struct sink *sink, const struct thread *const *threads, size_t count);
	/* Zones get their depth and self time, and so come after all other rows. */
	bool needs_nesting;
	bool needs_lines;
	bool borrows_stacks; /* a sample's `stack` and `lines` may be lent; see name_is_lent() */
	bool needs_wake_reasons;
	/* It reads nothing of what woke a thread, so it can share a pass with any other sink. */
	bool ignores_wakers;
};

/* What is known of the whole trace before any row is handed over. */
struct trace_facts {
	const char *format;
	const struct name *detail, *clock, *host; /* each may be NULL */
	uint32_t cpus;
	int64_t start, end; /* the first and last record; NO_TIME if there is none */
	int64_t earliest;   /* a zone that states its length may begin before the first record */
	int64_t lossless_until; /* from then on some full buffer took no more; else INT64_MAX */
	uint64_t events, lost_events, gaps;
	uint64_t samples;
	bool has_optional_markers; /* of locks, memory, GPU zones or counted calls */
	bool has_measured_jobs;	   /* from `record --graphics` */
	bool is_from_windows;	   /* so advice on recording must name its tools */
	bool has_switches;
	bool shows_exits; /* else a program that has exited looks like one that is silent */
	const struct thread *command;		  /* the process that was recorded, or NULL */
	ARRAY(struct unrecorded_time) unrecorded; /* in order, and apart */
	ARRAY(struct event_kind *) kinds;
	ARRAY(struct thread *) threads;
	ARRAY(const struct name *) warnings;
	ARRAY(struct fact) stated;
	ARRAY(struct trigger) triggers; /* of a flight recorder's snapshot */
	ARRAY(struct death) deaths;	/* in time order */
};

/* Rows that touch the time from `from` to `to` are kept, whole. */
struct filter {
	int64_t from, to;
	int32_t pid;		  /* or NO_ID */
	const char *zone_pattern; /* a shell pattern, or NULL */
};

#define KEEP_EVERYTHING ((struct filter){ INT64_MIN, INT64_MAX, NO_ID, NULL })

/* A thread whose process is unknown answers to its own id. */
static inline bool filter_keeps_thread(const struct filter *filter, const struct thread *thread)
{
	return filter->pid == NO_ID ||
	       (thread && filter->pid == (thread->pid == NO_ID ? thread->tid : thread->pid));
}

static inline bool filter_keeps_time(const struct filter *filter, int64_t start, int64_t end)
{
	return start <= filter->to && MAX(start, end) >= filter->from;
}

static inline bool filter_keeps_counter(const struct filter *filter, const struct counter *counter)
{
	return filter_keeps_time(filter, counter->time, counter->time) &&
	       (counter->pid == filter->pid || filter_keeps_thread(filter, counter->thread));
}

static inline bool filter_keeps_switch(const struct filter *filter,
				       const struct context_switch *change)
{
	return filter_keeps_time(filter, change->time, change->time) &&
	       (filter_keeps_thread(filter, change->previous) ||
		filter_keeps_thread(filter, change->next));
}

static inline const struct name *process_name(const struct thread *thread)
{
	return thread->leader ? thread->leader->name : NULL;
}

/* How much of the time from `start` to `end` lies within the filter, and was recorded on all CPUs.
 */
int64_t recorded_time(const struct trace_facts *facts, const struct filter *filter, int64_t start,
		      int64_t end);
/* The same for all of the trace. */
int64_t recorded_span(const struct trace_facts *facts, const struct filter *filter);

/*
 * For something that a thread began at `start` and never ended: until when it went on. NO_TIME if
 * the thread gave it up by an orderly exit or an exec.
 */
int64_t unfinished_until(const struct trace_facts *facts, const struct thread *thread,
			 int64_t start);
/* Leaves out what it took the process to die, such as a core dump. */
int64_t unfinished_zone_length(const struct zone *zone);

bool filter_keeps_death(const struct filter *filter, const struct death *death);

/* "SIGSEGV", or "signal 40". */
struct label signal_name(uint32_t signal);
bool signal_dumps_core(uint32_t signal);

/* Tells processes apart. Threads whose process is unknown all count as one. */
static inline uint64_t process_number(const struct thread *thread)
{
	return thread->leader ? thread->leader->index : UINT32_MAX;
}

/* The same, but each of those threads counts as a process of its own. */
static inline uint32_t process_index(const struct thread *thread)
{
	return (thread->leader ? thread->leader : thread)->index;
}

/* Either is NO_TIME where it is unknown, or did not happen. */
int64_t acquisition_wait(const struct acquisition *lock);
int64_t acquisition_hold(const struct acquisition *lock);

/* "" for the unknown value. */
const char *thread_state_name(enum thread_state state);
const char *wake_source_name(enum wake_source source);
const char *job_status_name(enum job_status status);
const char *job_timing_name(enum job_timing timing);

/* From its submit until the kernel handed it over, and from then until it began; or NO_TIME. */
int64_t job_software_wait(const struct job *job);
int64_t job_ring_wait(const struct job *job);
