/* The tree of calls in a range, under each thread: from an event's samples, or else from zones. */
#include "viewer/answers/answer.h"

#define MAX_CALLS 200000

struct weight {
	int64_t self, total;
	uint32_t written; /* its call's number in the answer, or 0 */
};

struct function {
	uint32_t name;
	int64_t self, total;
	uint32_t last_stack; /* that `total` includes */
};

struct flame {
	const struct index *index;
	const struct question *question;
	struct error *error;
	struct call_tree tree;	      /* its top calls are threads' names */
	ARRAY(struct weight) weights; /* by call; the first is the whole's */
	struct map copies;	      /* of the index's calls, by their thread's call */
	ARRAY(uint32_t) path;
	uint64_t count;
	ARRAY(struct function) functions;
	struct map function_places; /* one more than each */
};

static void add_weight(struct flame *flame, uint32_t call, int64_t self)
{
	struct weight *weight = array_at(&flame->weights, call, flame->error);

	if (weight)
		weight->self =
			self < 0 ? MAX(weight->self + self, 0) : saturating_add(weight->self, self);
}

static uint32_t thread_call(struct flame *flame, const struct track *track)
{
	return call_tree_add(&flame->tree, (struct tree_call){ .name = track->title },
			     flame->error);
}

/* Our call for one of the index's. */
static uint32_t copy_call(struct flame *flame, uint32_t thread, uint32_t call)
{
	const struct tree_call *calls = flame->index->calls.calls.items;
	uint32_t copy = 0;

	flame->path.count = 0;
	for (; call && !(copy = map_get_number(&flame->copies, thread, call));
	     call = calls[call].parent)
		if (array_extend(&flame->path, flame->error))
			flame->path.items[flame->path.count - 1] = call;
	for (copy = copy ? copy : thread; flame->path.count;) {
		const uint32_t next = flame->path.items[--flame->path.count];
		struct tree_call own = calls[next];

		own.parent = copy;
		copy = call_tree_add(&flame->tree, own, flame->error);
		map_put_number(&flame->copies, thread, next, copy, flame->error);
	}
	return copy;
}

static struct lane_cursor open_cursor(struct flame *flame, const struct lane *lane)
{
	return lane_cursor_open(lane, &flame->index->file, flame->question->from,
				flame->question->to, flame->error);
}

static void add_samples(struct flame *flame, const struct track *track, const struct lane *lane)
{
	struct lane_cursor cursor = open_cursor(flame, lane);

	for (uint32_t thread = 0; lane_cursor_next(&cursor); flame->count++) {
		thread = thread ? thread : thread_call(flame, track);
		add_weight(flame, copy_call(flame, thread, cursor.item.place), cursor.item.value);
	}
	lane_cursor_close(&cursor);
}

struct depth {
	struct lane_cursor cursor;
	bool has_item;
	uint32_t call; /* of the latest zone here, or 0 */
	int64_t end;
};

/* The depth whose next zone begins first, the outer one of equals; or `count`. */
static size_t earliest_depth(const struct depth *depths, size_t count)
{
	size_t earliest = count;

	for (size_t i = 0; i < count; i++)
		if (depths[i].has_item &&
		    (earliest == count ||
		     depths[i].cursor.item.start < depths[earliest].cursor.item.start))
			earliest = i;
	return earliest;
}

/* Only a zone's time within the range counts. */
static void add_zone(struct flame *flame, const struct track *track, struct depth *depths,
		     size_t depth)
{
	const struct item *zone = &depths[depth].cursor.item;
	const int64_t within =
		MIN(zone->end, flame->question->to) - MAX(zone->start, flame->question->from);
	size_t above = depth;
	uint32_t parent;

	while (above && !(depths[above - 1].call && depths[above - 1].end >= zone->end))
		above--;
	parent = above ? depths[above - 1].call : thread_call(flame, track);
	depths[depth].call = call_tree_add(
		&flame->tree, (struct tree_call){ parent, zone->name, zone->place, false },
		flame->error);
	depths[depth].end = zone->end;
	add_weight(flame, depths[depth].call, within);
	if (above)
		add_weight(flame, parent, -within);
	flame->count++;
}

static void add_zones(struct flame *flame, const struct track *track, const struct lane_list *lanes)
{
	const size_t count = lanes->by_depth.count;
	struct depth *depths = count ? allocate(count, sizeof(*depths), flame->error) : NULL;

	if (!depths)
		return;
	for (size_t i = 0; i < count; i++) {
		if (lanes->by_depth.items[i]) {
			depths[i].cursor = open_cursor(flame, lanes->by_depth.items[i]);
			depths[i].has_item = lane_cursor_next(&depths[i].cursor);
		}
	}
	for (size_t depth; (depth = earliest_depth(depths, count)) < count;) {
		add_zone(flame, track, depths, depth);
		depths[depth].has_item = lane_cursor_next(&depths[depth].cursor);
	}
	for (size_t i = 0; i < count; i++)
		lane_cursor_close(&depths[i].cursor);
	free(depths);
}

static void add_track(struct flame *flame, const struct track *track)
{
	const struct lane_list *samples = &track->lanes[LANE_SAMPLES];
	const uint32_t event = flame->question->event;

	if (event == ANY_NUMBER) {
		add_zones(flame, track, &track->lanes[LANE_ZONES]);
		add_zones(flame, track, &track->lanes[LANE_GPU_ZONES]);
	} else if (event < samples->by_depth.count && samples->by_depth.items[event]) {
		add_samples(flame, track, samples->by_depth.items[event]);
	}
}

/* ---- Functions ---- */

static struct function *function_named(struct flame *flame, uint32_t name)
{
	uint32_t place = map_get_number(&flame->function_places, name, 0);

	if (!place) {
		if (!array_extend(&flame->functions, flame->error))
			return NULL;
		place = (uint32_t)flame->functions.count;
		flame->functions.items[place - 1].name = name;
		map_put_number(&flame->function_places, name, 0, place, flame->error);
	}
	return &flame->functions.items[place - 1];
}

/* A function that recurses counts once. */
static void add_stack(struct flame *flame, uint32_t stack)
{
	const struct tree_call *calls = flame->tree.calls.items;
	const int64_t weight = flame->weights.items[stack].self;
	bool has_self = false;

	for (uint32_t call = stack; calls[call].parent; call = calls[call].parent) {
		struct function *function = function_named(flame, calls[call].name);

		if (!function)
			return;
		if (!has_self && !calls[call].passes_self) {
			function->self = saturating_add(function->self, weight);
			has_self = true;
		}
		if (function->last_stack != stack)
			function->total = saturating_add(function->total, weight);
		function->last_stack = stack;
	}
}

static int compare_functions(const void *a, const void *b)
{
	const struct function *left = a, *right = b;

	if (left->total != right->total)
		return left->total > right->total ? -1 : 1;
	return (left->name > right->name) - (left->name < right->name);
}

static void add_up(struct flame *flame)
{
	for (size_t call = flame->tree.calls.count; call-- > 1;) {
		struct weight *weight = &flame->weights.items[call];
		struct weight *parent = &flame->weights.items[flame->tree.calls.items[call].parent];

		weight->total = saturating_add(weight->total, weight->self);
		parent->total = saturating_add(parent->total, weight->total);
		if (weight->self)
			add_stack(flame, (uint32_t)call);
	}
	array_sort(&flame->functions, compare_functions);
}

/* ---- Writing ---- */

static int compare_weights(const void *a, const void *b)
{
	const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;

	return (left < right) - (left > right);
}

/* At most `most` calls are heavier than this. */
static int64_t heaviest_left_out(struct flame *flame, size_t most)
{
	const size_t count = flame->weights.count - 1;
	int64_t *totals = count > most ? allocate(count, sizeof(*totals), flame->error) : NULL;
	int64_t bound = 0;

	if (totals) {
		for (size_t i = 0; i < count; i++)
			totals[i] = flame->weights.items[i + 1].total;
		qsort(totals, count, sizeof(*totals), compare_weights);
		bound = totals[most];
	}
	free(totals);
	return bound;
}

static void put_calls(struct answer *answer, struct flame *flame, int64_t bound)
{
	struct buffer *out = answer->out;
	uint32_t written = 0;

	put_open(out, "nodes", '[');
	for (size_t number = 1; number < flame->tree.calls.count; number++) {
		const struct tree_call *call = &flame->tree.calls.items[number];
		struct weight *weight = &flame->weights.items[number];

		if (weight->total <= bound)
			continue;
		weight->written = ++written;
		put_open(out, NULL, '[');
		put_number(out, flame->weights.items[call->parent].written);
		put_label(answer, NULL, call->name);
		put_label(answer, NULL, call->line);
		put_number(out, call->passes_self);
		put_number(out, weight->self);
		put_number(out, weight->total);
		put_close(out, ']');
	}
	put_close(out, ']');
}

static void put_functions(struct answer *answer, const struct flame *flame, size_t most)
{
	put_open(answer->out, "functions", '[');
	for (size_t i = 0; i < MIN(flame->functions.count, most); i++) {
		put_open(answer->out, NULL, '[');
		put_label(answer, NULL, flame->functions.items[i].name);
		put_number(answer->out, flame->functions.items[i].self);
		put_number(answer->out, flame->functions.items[i].total);
		put_close(answer->out, ']');
	}
	put_close(answer->out, ']');
}

bool put_flame(struct answer *answer, const struct question *question, size_t most_calls)
{
	const struct index *index = answer->index;
	struct flame flame = { index, question, .error = answer->error };
	int64_t bound = 0;

	for (size_t id = 0; id < index->tracks.count; id++)
		if (question->track == ANY_NUMBER || question->track == id)
			add_track(&flame, index->tracks.items[id]);
	if (array_at(&flame.weights, MAX(flame.tree.calls.count, 1) - 1, flame.error) &&
	    !flame.error->failed) {
		add_up(&flame);
		bound = heaviest_left_out(&flame, most_calls);
		put_number_member(answer->out, "weight", flame.weights.items[0].total);
		put_number_member(answer->out, "count", (int64_t)flame.count);
		put_flag_member(answer->out, "is_cut", bound);
		put_calls(answer, &flame, bound);
		put_functions(answer, &flame, most_calls);
	}
	call_tree_finish(&flame.tree);
	map_finish(&flame.copies);
	map_finish(&flame.function_places);
	free(flame.weights.items);
	free(flame.path.items);
	free(flame.functions.items);
	return !bound;
}

void answer_flame(struct answer *answer, const struct question *question)
{
	put_flame(answer, question, MAX_CALLS);
}
