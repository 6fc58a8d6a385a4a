#include "analysis/frames/verdicts/hot_function.h"

/* With fewer added samples than this, a majority of them may well be chance. */
#define FEWEST_SAMPLES 4
#define MOST_USUAL_WEIGHTS (256 * 1024)
/* A weight's subject is a function's index, or one of these. */
#define ALL_SAMPLES (UINT64_C(1) << 32)
#define SAMPLES_OF_WORK(work) (ALL_SAMPLES + (work))

struct usual_weight {
	double total;
	uint64_t last_sample; /* so that a recursive function counts once */
};

/* A function, a kind of work or a call in the late frame. */
struct tally {
	const struct call_node *node;
	double weight, growth;
	double as_deepest; /* in how much of its weight no candidate lies below it */
	size_t last_sample;
};

struct search {
	const struct breakdown *breakdown;
	const struct usual_frame *usual;
	uint64_t group;
	struct map tallies;
	ARRAY(struct tally *) in_order;
	struct arena arena;
	double growth; /* of all samples */
};

static uint64_t group_of(const struct share *detail)
{
	const uint64_t rival =
		detail->cause == CAUSE_PREEMPTED ? thread_key(detail->reason.rival) : 0;

	return hash_pair(detail->parent->key + rival, detail_runs(detail));
}

static void learn(struct usual_frame *usual, const struct detail_sample *sample, uint64_t subject,
		  uint64_t number, struct error *error)
{
	const uint64_t group = group_of(sample->detail);
	struct usual_weight *weight = map_get(&usual->weights, group, subject);

	if (!weight && usual->weights.count < MOST_USUAL_WEIGHTS &&
	    (weight = allocate(1, sizeof(*weight), error)) &&
	    !map_put(&usual->weights, group, subject, weight, error)) {
		free(weight);
		return;
	}
	if (weight && weight->last_sample != number)
		*weight = (struct usual_weight){ weight->total + (double)sample->weight, number };
}

void usual_frame_learn_stacks(struct usual_frame *usual, const struct breakdown *breakdown)
{
	for (size_t i = 0; i < breakdown->samples.count; i++) {
		const struct detail_sample *sample = &breakdown->samples.items[i];
		const uint64_t number = (uint64_t)usual->frames << 32 | (i + 1);

		learn(usual, sample, ALL_SAMPLES, number, breakdown->error);
		for (enum work_kind work = WORK_UNKNOWN + 1; work < WORK_KIND_COUNT; work++)
			if (sample->stack->traits & WORK_BIT(work))
				learn(usual, sample, SAMPLES_OF_WORK(work), number,
				      breakdown->error);
		for (const struct call_node *node = sample->stack; node; node = node->caller)
			learn(usual, sample, node->function->index, number, breakdown->error);
	}
}

/* In as many usual frames as the breakdown holds. */
static double usual_weight(const struct search *search, uint64_t subject)
{
	const struct usual_weight *weight =
		map_get(&search->usual->weights, search->group, subject);

	return weight ? weight->total * (double)search->breakdown->frames /
				(double)search->usual->frames
		      : 0;
}

/* Steps `*at`, which starts at 0, to just past the next sample that counts. */
static const struct detail_sample *next_sample(const struct search *search, size_t *at)
{
	while (*at < search->breakdown->samples.count) {
		const struct detail_sample *sample = &search->breakdown->samples.items[(*at)++];

		if (group_of(sample->detail) == search->group)
			return sample;
	}
	return NULL;
}

static struct tally *tally_of(struct search *search, uint64_t subject, uint64_t detail,
			      const struct call_node *node)
{
	struct error *error = search->breakdown->error;
	struct tally *tally = map_get(&search->tallies, subject, detail);

	if (tally)
		return tally;
	tally = arena_allocate(&search->arena, sizeof(*tally), error);
	if (!tally || !array_extend(&search->in_order, error))
		return NULL;
	tally->node = node;
	map_put(&search->tallies, subject, detail, tally, error);
	return search->in_order.items[search->in_order.count - 1] = tally;
}

/* Returns the kind of work that holds most of the growth. */
static enum work_kind count_samples(struct search *search)
{
	double by_work[WORK_KIND_COUNT] = { 0 }, all = 0;
	const struct detail_sample *sample;

	for (size_t at = 0; (sample = next_sample(search, &at));) {
		const struct call_node *leaf = sample->stack;

		all += (double)sample->weight;
		while (leaf->caller && leaf->function->is_kernel)
			leaf = leaf->caller;
		for (enum work_kind work = 0; work < WORK_KIND_COUNT; work++)
			by_work[work] +=
				sample->stack->traits & WORK_BIT(work) ? (double)sample->weight : 0;
		for (const struct call_node *node = leaf; node; node = node->caller) {
			struct tally *tally = tally_of(search, node->function->index, 0, node);

			if (tally && tally->last_sample != at)
				tally->weight += (double)sample->weight;
			if (tally)
				tally->last_sample = at;
		}
	}
	search->growth = all - usual_weight(search, ALL_SAMPLES);
	for (size_t i = 0; i < search->in_order.count; i++) {
		struct tally *tally = search->in_order.items[i];

		tally->growth = tally->weight - usual_weight(search, tally->node->function->index);
	}
	for (enum work_kind work = WORK_UNKNOWN + 1; work < WORK_KIND_COUNT; work++)
		if (by_work[work] - usual_weight(search, SAMPLES_OF_WORK(work)) >
		    search->growth / 2)
			return work;
	return WORK_UNKNOWN;
}

static struct tally *candidate_at(const struct search *search, const struct call_node *node,
				  bool needs_name)
{
	struct tally *tally = map_get(&search->tallies, node->function->index, 0);

	if (!tally || node->function->traits & IS_ENTRY_POINT ||
	    (needs_name && !node->function->is_named))
		return NULL;
	return tally->growth > search->growth / 2 ? tally : NULL;
}

/* Functions that each hold most of the growth share samples, and so lie one below another. */
static const struct tally *deepest_candidate(struct search *search, bool needs_name)
{
	const struct tally *best = NULL;
	const struct detail_sample *sample;

	for (size_t i = 0; i < search->in_order.count; i++)
		search->in_order.items[i]->as_deepest = 0;
	for (size_t at = 0; (sample = next_sample(search, &at));) {
		struct tally *tally = NULL;

		for (const struct call_node *node = sample->stack; node && !tally;
		     node = node->caller)
			tally = candidate_at(search, node, needs_name);
		if (tally)
			tally->as_deepest += (double)sample->weight / tally->weight;
	}
	for (size_t i = 0; i < search->in_order.count; i++)
		if (search->in_order.items[i]->as_deepest > (best ? best->as_deepest : 0))
			best = search->in_order.items[i];
	return best;
}

/* A name that most usual samples have too, such as the main loop's, says less than an address. */
static const struct tally *choose_function(struct search *search)
{
	const struct tally *named = deepest_candidate(search, true),
			   *any = deepest_candidate(search, false);

	if (!named ||
	    (any && named->weight - named->growth > usual_weight(search, ALL_SAMPLES) / 2 &&
	     any->weight - any->growth < (named->weight - named->growth) / 2))
		return any;
	return named;
}

/* Adds to the node's tally of that kind, and keeps the heaviest. */
static void vote(struct search *search, const struct tally **best, const struct call_node *node,
		 uint64_t kind, int64_t weight)
{
	struct tally *tally =
		tally_of(search, node->function->index, kind << 32 | node->line, node);

	if (tally) {
		tally->weight += (double)weight;
		if (!*best || tally->weight > (*best)->weight)
			*best = tally;
	}
}

static bool is_caller(const struct search *search, const struct call_node *node,
		      const struct tally *chosen)
{
	const struct tally *tally = map_get(&search->tallies, node->function->index, 0);

	return node->is_programs && node->function != chosen->node->function &&
	       !(node->function->traits & IS_ENTRY_POINT) && tally &&
	       tally->growth > chosen->growth / 2;
}

/* Every wait ends deep inside the C library. What the program called there says more. */
static const struct tally *entry_into_library(const struct search *search,
					      const struct tally *chosen)
{
	const struct function *inner = chosen->node->function;

	for (const struct call_node *node = chosen->node->caller;
	     node && inner->in_library && node->function->module == inner->module;
	     node = node->caller) {
		const struct tally *tally = candidate_at(search, node, true);

		chosen = tally ? tally : chosen;
	}
	return chosen;
}

static void find_lines(struct search *search, const struct tally *chosen, struct hot_function *hot)
{
	const struct tally *own = NULL, *caller = NULL;
	const struct detail_sample *sample;

	for (size_t at = 0; (sample = next_sample(search, &at));) {
		const struct call_node *node = sample->stack;

		while (node && node->function != chosen->node->function)
			node = node->caller;
		if (node)
			vote(search, &own, node, 1, sample->weight);
		while (node && !is_caller(search, node, chosen))
			node = node->caller;
		if (node)
			vote(search, &caller, node, 2, sample->weight);
	}
	hot->function = own ? own->node : NULL;
	hot->caller = caller ? caller->node : NULL;
}

struct hot_function hot_function_find(const struct breakdown *breakdown,
				      const struct usual_frame *usual, const struct share *detail)
{
	struct search search = { .breakdown = breakdown,
				 .usual = usual,
				 .group = group_of(detail) };
	struct hot_function hot = { 0 };
	const struct tally *chosen;
	const enum work_kind work = count_samples(&search);

	if (search.growth >= (detail_runs(detail) ? FEWEST_SAMPLES : (double)detail->growth / 2) &&
	    search.growth > 0) {
		hot.work = work;
		if ((chosen = choose_function(&search))) {
			if (!detail_runs(detail))
				chosen = entry_into_library(&search, chosen);
			hot.share = MIN(chosen->growth / search.growth, 1);
			find_lines(&search, chosen, &hot);
		}
	}
	map_finish(&search.tallies);
	free(search.in_order.items);
	arena_finish(&search.arena);
	return hot;
}
