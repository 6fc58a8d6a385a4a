/* What the trace is, and its tracks in the order in which they are shown. */
#include "viewer/answers/answer.h"

enum section {
	SECTION_FRAMES,
	SECTION_DRAWS, /* the process that makes the frames */
	SECTION_PROGRAM,
	SECTION_GPU,
	SECTION_DISPLAYS,
	SECTION_MARKED, /* other processes that wrote markers */
	SECTION_DESCENDANTS,
	SECTION_CPUS,
	SECTION_MACHINE,
	SECTION_GAPS,
	SECTION_OTHERS,
};

/* What a process's tracks have between them. */
struct process {
	enum kinship kinship;
	bool has_markers;
	int64_t busy;
};

struct ranked_track {
	const struct track *track;
	enum section section;
	int64_t process_busy;
	bool has_markers;
	struct text title;
};

static bool has_markers(const struct track *track)
{
	return track->kind == TRACK_PLOT || track->lanes[LANE_ZONES].by_depth.count ||
	       track->lanes[LANE_OVERLAPS].by_depth.count ||
	       track->lanes[LANE_LOCKS].by_depth.count ||
	       track->lanes[LANE_MESSAGES].by_depth.count;
}

static void add_to_process(struct process *process, const struct track *track)
{
	process->kinship = MAX(process->kinship, track->kinship);
	process->has_markers |= has_markers(track);
	process->busy = saturating_add(process->busy, track->busy);
}

static enum section section_of(const struct track *track, const struct process *process)
{
	switch (track->kind) {
	case TRACK_GAPS:
		return SECTION_GAPS;
	case TRACK_FRAMES:
		return SECTION_FRAMES;
	case TRACK_QUEUE:
		return SECTION_GPU;
	case TRACK_DISPLAY:
		return SECTION_DISPLAYS;
	case TRACK_CPU:
		return SECTION_CPUS;
	default:
		break;
	}
	if (process->kinship == KIN_DRAWS)
		return SECTION_DRAWS;
	if (process->kinship == KIN_COMMAND || (process->kinship && process->has_markers))
		return SECTION_PROGRAM;
	if (track->kind == TRACK_PLOT && !track->process)
		return SECTION_MACHINE;
	return process->has_markers ? SECTION_MARKED
	       : process->kinship   ? SECTION_DESCENDANTS
				    : SECTION_OTHERS;
}

/* Shorter titles first, so that "CPU 10" follows "CPU 9". */
static int compare_titles(struct text left, struct text right)
{
	if (left.length != right.length)
		return left.length < right.length ? -1 : 1;
	return memcmp(left.data, right.data, left.length);
}

static int compare_tracks(const void *a, const void *b)
{
	const struct ranked_track *left = a, *right = b;
	const int64_t keys[][2] = {
		{ left->section, right->section },
		{ !left->track->process, !right->track->process },
		{ right->process_busy, left->process_busy },
		{ left->track->process, right->track->process },
		{ right->track->kinship == KIN_DRAWS, left->track->kinship == KIN_DRAWS },
		{ right->has_markers, left->has_markers },
		{ left->track->kind, right->track->kind },
		{ right->track->busy, left->track->busy },
		{ left->section == SECTION_FRAMES ? 0 : compare_titles(left->title, right->title),
		  0 },
		{ left->track->id, right->track->id },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i][0] != keys[i][1])
			return keys[i][0] < keys[i][1] ? -1 : 1;
	return 0;
}

/* Returns one for each track, in order; or NULL. */
static struct ranked_track *rank_tracks(const struct index *index, struct error *error)
{
	const size_t count = index->tracks.count;
	struct ranked_track *ranked = allocate(count, sizeof(*ranked), error);
	struct process *processes = allocate(count, sizeof(*processes), error);
	struct map by_label = { 0 };

	/* A thread whose process is unknown counts as a process. */
	for (size_t i = 0; i < count && !error->failed; i++) {
		const struct track *track = index->tracks.items[i];
		struct process *process = map_get(&by_label, track->process, 0);

		if (!process && track->process)
			map_put(&by_label, track->process, 0, &processes[i], error);
		add_to_process(process ? process : &processes[i], track);
	}
	for (size_t i = 0; i < count && !error->failed; i++) {
		const struct track *track = index->tracks.items[i];
		const struct process *process =
			track->process ? map_get(&by_label, track->process, 0) : &processes[i];

		ranked[i] = (struct ranked_track){ track, section_of(track, process), process->busy,
						   has_markers(track),
						   index_label_text(index, track->title) };
	}
	map_finish(&by_label);
	free(processes);
	if (error->failed) {
		free(ranked);
		return NULL;
	}
	qsort(ranked, count, sizeof(*ranked), compare_tracks);
	return ranked;
}

struct track_list tracks_in_order(const struct index *index, struct error *error)
{
	struct ranked_track *ranked = rank_tracks(index, error);
	struct track_list list = { 0 };

	if (ranked && array_reserve(&list.tracks, index->tracks.count, error))
		for (; list.tracks.count < index->tracks.count; list.tracks.count++)
			list.tracks.items[list.tracks.count] = ranked[list.tracks.count].track;
	free(ranked);
	return list;
}

static void put_lanes(struct buffer *out, const struct track *track)
{
	for (enum lane_kind kind = 0; kind < LANE_KIND_COUNT; kind++) {
		for (size_t i = 0; i < track->lanes[kind].by_depth.count; i++) {
			const struct lane *lane = track->lanes[kind].by_depth.items[i];

			if (!lane)
				continue;
			put_open(out, NULL, '{');
			put_number_member(out, "id", lane->id);
			put_text_member(out, "kind", text_of(lane_kind_name(kind)));
			put_number_member(out, "depth", lane->depth);
			put_close(out, '}');
		}
	}
}

static void put_track(struct answer *answer, const struct track *track, bool is_shown)
{
	static const char *const kinds[] = {
		[TRACK_GAPS] = "gaps", [TRACK_FRAMES] = "frames", [TRACK_THREAD] = "thread",
		[TRACK_PLOT] = "plot", [TRACK_QUEUE] = "queue",	  [TRACK_DISPLAY] = "display",
		[TRACK_CPU] = "cpu",
	};
	struct buffer *out = answer->out;

	put_open(out, NULL, '{');
	put_number_member(out, "id", track->id);
	put_text_member(out, "kind", text_of(kinds[track->kind]));
	put_label(answer, "title", track->title);
	put_label(answer, "note", track->note);
	put_label(answer, "process", track->process);
	if (track->kind == TRACK_PLOT) {
		put_real(out, "low", track->low);
		put_real(out, "high", track->high);
	}
	put_open(out, "lanes", '[');
	if (is_shown)
		put_lanes(out, track);
	put_close(out, ']');
	put_close(out, '}');
}

static void put_cause(struct answer *answer, const struct indexed_cause *cause)
{
	put_open(answer->out, NULL, '{');
	put_number_member(answer->out, "place", cause->place);
	put_label(answer, "sentence", cause->sentence);
	put_label(answer, "cause", cause->cause);
	put_number_member(answer->out, "count", (int64_t)cause->count);
	put_number_member(answer->out, "cost", cause->cost);
	put_number_member(answer->out, "from", cause->from);
	put_number_member(answer->out, "to", cause->to);
	put_close(answer->out, '}');
}

static void put_set(struct answer *answer, const struct indexed_set *set)
{
	struct buffer *out = answer->out;

	put_open(out, NULL, '{');
	put_number_member(out, "track", set->track->id);
	put_label(answer, "source", set->source);
	put_number_member(out, "count", (int64_t)set->count);
	put_number_member(out, "late", (int64_t)set->late);
	put_number_member(out, "budget", set->budget);
	put_number_member(out, "late_after", set->late_after);
	put_number_member(out, "median", set->median);
	put_number_member(out, "p99", set->p99);
	put_number_member(out, "worst", set->worst);
	put_number_member(out, "usual_start", set->usual_start);
	put_number_member(out, "cost", set->cost);
	put_number_member(out, "cause_count", (int64_t)set->cause_count);
	put_open(out, "causes", '[');
	for (size_t i = 0; i < set->causes.count; i++)
		put_cause(answer, &set->causes.items[i]);
	put_close(out, ']');
	put_close(out, '}');
}

void answer_status(struct answer *answer, const struct question *question)
{
	static const char *const live_states[] = { [LIVE_NEVER] = "",
						   [LIVE_FOLLOWING] = "following",
						   [LIVE_PAUSED] = "paused",
						   [LIVE_ENDED] = "ended" };

	(void)question;
	put_text_member(answer->out, "live", text_of(live_states[answer->index->live_state]));
	put_flag_member(answer->out, "is_full", answer->index->is_full);
	put_number_member(answer->out, "generation", (int64_t)answer->index->generation);
	put_number_member(answer->out, "revision", (int64_t)answer->index->revision);
	put_flag_member(answer->out, "is_final", answer->index->is_final);
	put_flag_member(answer->out, "has_verdicts", answer->index->has_verdicts);
}

void put_overview(struct answer *answer, const struct track_list *list, size_t shown)
{
	const struct index *index = answer->index;
	struct buffer *out = answer->out;

	answer_status(answer, NULL);
	put_label(answer, "title", index->title);
	put_label(answer, "host", index->host);
	put_number_member(out, "from", index->from);
	put_number_member(out, "to", index->to);
	put_number_member(out, "cpus", index->cpus);
	put_number_member(out, "events", (int64_t)index->events);
	put_number_member(out, "lost_events",
			  (int64_t)MIN(index->lost_events, (uint64_t)INT64_MAX));
	put_open(out, "warnings", '[');
	for (size_t i = 0; i < index->warnings.count; i++)
		put_label(answer, NULL, index->warnings.items[i]);
	put_close(out, ']');
	put_open(out, "sample_events", '[');
	for (size_t i = 0; i < index->sample_events.count; i++) {
		put_open(out, NULL, '{');
		put_label(answer, "name", index->sample_events.items[i].name);
		put_flag_member(out, "is_count", index->sample_events.items[i].is_count);
		put_flag_member(out, "is_wait", index->sample_events.items[i].is_wait);
		put_close(out, '}');
	}
	put_close(out, ']');
	put_open(out, "sets", '[');
	for (size_t i = 0; i < index->sets.count; i++)
		put_set(answer, &index->sets.items[i]);
	put_close(out, ']');
	put_open(out, "tracks", '[');
	for (size_t i = 0; i < list->tracks.count; i++) {
		const struct track *track = list->tracks.items[i];
		const bool is_shown =
			(i < shown && !track->is_forgotten) || track->kind == TRACK_GAPS;

		if (is_shown || number_set_has(&answer->tracks, track->id))
			put_track(answer, track, is_shown);
	}
	put_close(out, ']');
}

void answer_overview(struct answer *answer, const struct question *question)
{
	const struct track_list list = tracks_in_order(answer->index, answer->error);

	(void)question;
	put_overview(answer, &list, SIZE_MAX);
	free(list.tracks.items);
}
