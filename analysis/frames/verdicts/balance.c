#include "analysis/frames/verdicts/balance.h"

#include "analysis/frames/verdicts/evidence.h"

#define SORT_MEMORY (4 * 1024 * 1024)
/* A picture that no flip follows for this long was not on that display. */
#define LONGEST_WAY_TO_DISPLAY (250 * NS_PER_MS)
#define NO_DISPLAY UINT32_MAX
#define LEAST_UNEVENNESS (2 * NS_PER_MS)

enum zone_kind {
	ZONE_UNTRIED,
	ZONE_WAITS,
	ZONE_WORKS,
};

struct frame_load {
	int64_t gpu_busy;
	int64_t gpu_end;     /* of its last job, once it has one */
	int64_t last_submit; /* likewise */
	int64_t waited;	     /* by its thread, in calls that wait for the GPU or the display */
	bool has_job, lacks_job, has_gaps;
};

struct shown_flip {
	int64_t time, request;
	const struct thread *requester;
	uint32_t display;
};

struct shown_frame {
	int64_t presented, shown;
	int64_t interval; /* since the one before was shown, or NO_TIME */
};

struct set_balance {
	const struct set_evidence *frames;
	const struct thread *thread;
	struct set_balance *next;	   /* of the same process */
	ARRAY(struct frame_load) loads;	   /* by frame, as far as any has one */
	int64_t first_submit, last_submit; /* of its process */
	bool has_waits, ends_at_presents;

	uint32_t display; /* its index, or NO_DISPLAY */
	size_t next_flip;
	struct shown_frame latest; /* `shown` is NO_TIME after a frame that breaks the series */
};

struct sorted_job {
	int64_t start, end, submit;
	struct set_balance *sets;
	bool has_gaps;
};

const char *frame_bound_name(enum frame_bound bound)
{
	static const char *const names[] = { [BOUND_UNKNOWN] = "",
					     [BOUND_CPU] = "cpu",
					     [BOUND_GPU] = "gpu",
					     [BOUND_PACED] = "paced" };

	return names[bound];
}

void balance_open(struct balance *balance, const struct evidence *evidence, struct error *error)
{
	*balance = (struct balance){ .error = error };
	sorter_init(&balance->jobs, SORT_MEMORY, error);
	if (!array_reserve(&balance->sets, evidence->sets.count, error))
		return;
	for (size_t i = 0; i < evidence->sets.count; i++) {
		const struct set_evidence *frames = &evidence->sets.items[i];
		struct set_balance *set = &balance->sets.items[balance->sets.count++];

		*set = (struct set_balance){
			.frames = frames,
			.thread = frames->frames.count
					  ? frames->frames.items[frames->frames.count - 1].thread
					  : NULL,
			.first_submit = INT64_MAX,
			.last_submit = INT64_MIN,
			.display = NO_DISPLAY,
			.latest.shown = NO_TIME,
		};
		if (!set->thread)
			continue;
		set->next = map_get(&balance->sets_of_process, process_key(set->thread), 0);
		map_put(&balance->sets_of_process, process_key(set->thread), 0, set, error);
	}
}

static struct set_balance *sets_of(const struct balance *balance, const struct thread *thread)
{
	return thread ? map_get(&balance->sets_of_process, process_key(thread), 0) : NULL;
}

/* The first that ends after `time`, or their count. */
static size_t frame_after(const struct set_balance *set, int64_t time)
{
	size_t low = 0, high = set->frames->frames.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (set->frames->frames.items[middle].end > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

void balance_add_job(struct balance *balance, const struct job *job)
{
	struct sorted_job row = { job->start, job->end, job->submit, sets_of(balance, job->owner),
				  job->has_gaps };

	if (row.submit == NO_TIME)
		row.submit = job->run != NO_TIME ? job->run : job->start;
	if (row.sets && row.submit != NO_TIME)
		sorter_add(&balance->jobs, row.start, 0, &row, sizeof(row));
}

void balance_add_zone(struct balance *balance, const struct zone *zone)
{
	uint8_t *kind = array_at(&balance->zone_kinds, zone->name->index, balance->error);

	if (kind && *kind == ZONE_UNTRIED)
		*kind = name_traits(NAME_OF_ZONE, zone->name) & (IS_GPU_WAIT | IS_DISPLAY_WAIT)
				? ZONE_WAITS
				: ZONE_WORKS;
	if (!kind || *kind != ZONE_WAITS)
		return;
	for (struct set_balance *set = sets_of(balance, zone->thread); set; set = set->next) {
		const size_t count = set->frames->frames.count;

		for (size_t at = frame_after(set, zone->start); at < count; at++) {
			const struct frame_parts *frame = &set->frames->frames.items[at];
			struct frame_load *load;

			if (frame->start >= zone->end)
				break;
			if (frame->thread != zone->thread ||
			    !(load = array_at(&set->loads, at, balance->error)))
				continue;
			load->waited = saturating_add(load->waited,
						      MIN(zone->end, frame->end) -
							      MAX(zone->start, frame->start));
			set->has_waits = true;
		}
	}
}

void balance_add_flip(struct balance *balance, const struct flip *flip)
{
	bool is_near = false;

	for (size_t i = 0; !is_near && i < balance->sets.count; i++) {
		const struct set_evidence *set = balance->sets.items[i].frames;

		is_near = set->frames.count && flip->time >= set->frames.items[0].start &&
			  flip->time - LONGEST_WAY_TO_DISPLAY <=
				  set->frames.items[set->frames.count - 1].end;
	}
	if (is_near && array_extend(&balance->flips, balance->error))
		balance->flips.items[balance->flips.count - 1] =
			(struct shown_flip){ flip->time, flip->request, flip->requester,
					     flip->display->index };
}

/* Jobs on several queues overlap, and that time counts once. */
static void charge_job(void *context, const void *record, size_t size)
{
	const struct balance *balance = context;
	const struct sorted_job *job = record;

	(void)size;
	for (struct set_balance *set = job->sets; set; set = set->next) {
		const size_t at = frame_after(set, job->submit);
		struct frame_load *load;

		set->first_submit = MIN(set->first_submit, job->submit);
		set->last_submit = MAX(set->last_submit, job->submit);
		if (at == set->frames->frames.count ||
		    set->frames->frames.items[at].start > job->submit ||
		    !(load = array_at(&set->loads, at, balance->error)))
			continue;
		load->lacks_job |= job->start == NO_TIME;
		if (job->start == NO_TIME)
			continue;
		if (!load->has_job || job->start > load->gpu_end)
			load->gpu_end = job->start;
		load->gpu_busy += MAX(job->end - load->gpu_end, 0);
		load->gpu_end = MAX(load->gpu_end, job->end);
		load->last_submit =
			load->has_job ? MAX(load->last_submit, job->submit) : job->submit;
		load->has_job = true;
		load->has_gaps |= job->has_gaps;
	}
}

/* The display that the process flips itself, or else the only one that flips. */
static void choose_displays(struct balance *balance)
{
	bool is_only = true;

	for (size_t i = 0; i < balance->flips.count; i++) {
		const struct shown_flip *flip = &balance->flips.items[i];

		is_only &= flip->display == balance->flips.items[0].display;
		for (struct set_balance *set = sets_of(balance, flip->requester); set;
		     set = set->next)
			if (set->display == NO_DISPLAY)
				set->display = flip->display;
	}
	for (size_t i = 0; is_only && balance->flips.count && i < balance->sets.count; i++)
		balance->sets.items[i].display = balance->flips.items[0].display;
}

void balance_close(struct balance *balance)
{
	sorter_drain(&balance->jobs, charge_job, balance);
	choose_displays(balance);
}

/* ---- What set a frame's length ---- */

static bool fills(int64_t time, int64_t length)
{
	return time >= length - length / 7;
}

/* What is left of the frame without its waits for the GPU, the display and timers; or NO_TIME. */
static int64_t cpu_time(const struct set_balance *set, const struct frame_load *load,
			const struct frame *frame)
{
	const int64_t length = frame->span.end - frame->span.start, *parts = frame->parts;
	const int64_t waited = MIN(load->waited, length);
	const int64_t idle = MIN(parts[PART_SLEEP] + MAX(parts[PART_GPU], waited), length);

	if (!set->has_waits && parts[PART_UNKNOWN] > length / 2)
		return NO_TIME;
	/* A sleep may lie within one of those calls, and then `idle` has it twice. */
	return MAX(length - idle, parts[PART_RUNNING] + parts[PART_RUNNABLE] - waited);
}

static enum frame_bound bound_of(const struct frame *frame, const struct frame_load *load,
				 int64_t cpu)
{
	const int64_t length = frame->span.end - frame->span.start, gpu = frame->gpu_busy;
	const bool follows_display = frame->summary->budget_origin == BUDGET_DISPLAY;
	const enum frame_bound greater = gpu >= cpu ? BOUND_GPU : BOUND_CPU;
	const int64_t on_cpu = frame->parts[PART_RUNNING] + frame->parts[PART_RUNNABLE];
	const int64_t waited = MIN(load->waited, length);

	/* A thread that never waited was not held up by the GPU, however busy that looks. */
	if (fills(on_cpu - waited, length))
		return BOUND_CPU;
	if (fills(gpu, length) &&
	    !(load->has_gaps && fills(on_cpu + frame->parts[PART_SLEEP] - waited, length)))
		return BOUND_GPU;
	if (follows_display && !frame->late)
		return BOUND_PACED;
	/* One that missed its refresh was held up by what did not fit, and then waited for the
	 * next. */
	if (frame->late && MAX(gpu, cpu) > frame->summary->budget)
		return greater;
	if (cpu == NO_TIME)
		return BOUND_UNKNOWN;
	if (fills(cpu, length))
		return BOUND_CPU;
	/* They may take turns, each waiting for the other. */
	if (fills(cpu + gpu, length) && fills(length - frame->parts[PART_SLEEP], length))
		return greater;
	return frame->late ? BOUND_UNKNOWN : BOUND_PACED;
}

/* ---- When it was shown ---- */

/* The first flip that was asked for after the present, and came after the GPU's work; or NO_TIME.
 */
static int64_t shown_at(const struct balance *balance, struct set_balance *set, int64_t presented,
			int64_t ready)
{
	for (; set->display != NO_DISPLAY && set->next_flip < balance->flips.count;
	     set->next_flip++) {
		const struct shown_flip *flip = &balance->flips.items[set->next_flip];

		if (flip->display == set->display && flip->time >= ready &&
		    (flip->request == NO_TIME || flip->request >= presented))
			return flip->time - ready <= LONGEST_WAY_TO_DISPLAY ? flip->time : NO_TIME;
	}
	return NO_TIME;
}

static struct frame_load load_of(const struct set_balance *set, size_t index)
{
	return index < set->loads.count ? set->loads.items[index] : (struct frame_load){ 0 };
}

/* A program may mark a frame's end after it has waited for the flip. NO_TIME if nothing tells. */
static int64_t presented_at(const struct set_balance *set, size_t index)
{
	const struct frame_load load = load_of(set, index);

	if (set->ends_at_presents)
		return set->frames->frames.items[index].end;
	return load.has_job ? load.last_submit : NO_TIME;
}

static int64_t frame_shown_at(const struct balance *balance, struct set_balance *set, size_t index)
{
	const int64_t presented = presented_at(set, index);
	const struct frame_load load = load_of(set, index);

	if (presented == NO_TIME)
		return NO_TIME;
	return shown_at(balance, set, presented,
			load.has_job ? MAX(presented, load.gpu_end) : presented);
}

/* The picture before it stayed for longer than its predecessor, and than the presents were apart.
 */
static bool is_uneven(const struct shown_frame *before, const struct shown_frame *now)
{
	const int64_t least = MAX(now->interval / 4, LEAST_UNEVENNESS);

	return before->interval != NO_TIME && now->interval - before->interval > least &&
	       now->interval - (now->presented - before->presented) > least;
}

static void follow_to_display(const struct balance *balance, struct set_balance *set, size_t index,
			      struct frame *frame)
{
	struct shown_frame now = { presented_at(set, index), frame_shown_at(balance, set, index),
				   NO_TIME };

	/* Of the frames that are ready for one flip, it shows the last. */
	if (now.shown != NO_TIME && index + 1 < set->frames->frames.count) {
		const size_t flip = set->next_flip;

		frame->is_dropped = frame_shown_at(balance, set, index + 1) == now.shown;
		set->next_flip = flip;
	}
	if (frame->late || now.shown == NO_TIME)
		set->latest.shown = NO_TIME;
	if (frame->is_dropped || now.shown == NO_TIME)
		return;
	frame->until_displayed = now.shown - now.presented;
	if (set->latest.shown != NO_TIME) {
		now.interval = now.shown - set->latest.shown;
		frame->is_shown_unevenly = is_uneven(&set->latest, &now);
	}
	set->latest = now;
}

void balance_fill(struct balance *balance, size_t index, struct frame *frame)
{
	const struct frame_span *span = &frame->span;
	struct set_balance *set;
	struct frame_load load;

	if (frame->summary->place >= balance->sets.count)
		return;
	set = &balance->sets.items[frame->summary->place];
	load = load_of(set, index);
	if (!frame_is_complete(span)) {
		set->latest.shown = NO_TIME;
		return;
	}
	if (!load.lacks_job && span->end > set->first_submit && span->start <= set->last_submit) {
		frame->gpu_busy = load.gpu_busy;
		frame->bound = bound_of(frame, &load, cpu_time(set, &load, frame));
	}
	set->ends_at_presents = span->set->kind == SOURCE_PRESENTS;
	if (span->set->kind != SOURCE_FLIPS)
		follow_to_display(balance, set, index, frame);
}

void balance_finish(struct balance *balance)
{
	for (size_t i = 0; i < balance->sets.count; i++)
		free(balance->sets.items[i].loads.items);
	free(balance->sets.items);
	free(balance->flips.items);
	free(balance->zone_kinds.items);
	map_finish(&balance->sets_of_process);
	if (balance->error)
		sorter_finish(&balance->jobs);
}
