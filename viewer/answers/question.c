#include "viewer/answers/question.h"

#define MAX_ITEMS 2000
#define MAX_LANES 1000

const char *lane_kind_name(enum lane_kind kind)
{
	static const char *const names[LANE_KIND_COUNT] = {
		[LANE_FRAMES] = "frames",	[LANE_VERDICTS] = "verdicts",
		[LANE_STATES] = "states",	[LANE_ZONES] = "zones",
		[LANE_OVERLAPS] = "overlaps",	[LANE_STALLS] = "stalls",
		[LANE_LOCKS] = "locks",		[LANE_SAMPLES] = "samples",
		[LANE_MESSAGES] = "messages",	[LANE_IMAGES] = "images",
		[LANE_STAYS] = "stays",		[LANE_JOBS] = "jobs",
		[LANE_GPU_ZONES] = "gpu_zones", [LANE_VBLANKS] = "vblanks",
		[LANE_FLIPS] = "flips",		[LANE_PLOT] = "plot",
		[LANE_GAPS] = "gaps",		[LANE_UNRECORDED] = "unrecorded",
	};

	return names[kind];
}

struct question question_of_all(void)
{
	return (struct question){
		.from = -TIME_LIMIT,
		.to = TIME_LIMIT,
		.kinds = UINT32_MAX,
		.track = ANY_NUMBER,
		.event = ANY_NUMBER,
		.name = ANY_NUMBER,
		.place = ANY_NUMBER,
		.other = ANY_NUMBER,
		.longest = INT64_MAX,
		.least_value = INT64_MIN,
		.most_value = INT64_MAX,
		.limit = 1,
	};
}

/* These take an element of a list, and the comma after it. */

static bool take_time(struct text *list, int64_t *time)
{
	if (!text_take_i64(list, time))
		return false;
	*time = MIN(MAX(*time, -TIME_LIMIT), TIME_LIMIT);
	return !list->length || text_take(list, TEXT(","));
}

static bool take_number(struct text *list, uint32_t *number)
{
	int64_t wide;

	if (!take_time(list, &wide) || wide < 0 || wide >= ANY_NUMBER)
		return false;
	*number = (uint32_t)wide;
	return true;
}

static bool take_word(struct text *list, const char *word)
{
	struct text rest = *list;

	if (!text_take(&rest, text_of(word)) || (rest.length && !text_take(&rest, TEXT(","))))
		return false;
	*list = rest;
	return true;
}

static bool take_lanes(struct question *question, struct text *list, struct error *error)
{
	while (list->length && question->lanes.count < MAX_LANES)
		if (!array_extend(&question->lanes, error) ||
		    !take_number(list, &question->lanes.items[question->lanes.count - 1]))
			return false;
	return true;
}

static bool take_kinds(struct question *question, struct text *list)
{
	question->kinds = 0;
	while (list->length) {
		enum lane_kind kind = 0;

		while (kind < LANE_KIND_COUNT && !take_word(list, lane_kind_name(kind)))
			kind++;
		if (kind == LANE_KIND_COUNT)
			return false;
		question->kinds |= KIND_OF_LANE(kind);
	}
	return true;
}

static bool take_order(struct question *question, struct text *list)
{
	static const char *const orders[] = { "next", "previous", "longest" };

	for (question->order = ORDER_NEXT; question->order < ARRAY_SIZE(orders); question->order++)
		if (take_word(list, orders[question->order]))
			return true;
	return false;
}

static bool take_after(struct question *question, struct text *list)
{
	int64_t position;

	question->has_after = take_time(list, &question->after.start) &&
			      take_number(list, &question->after.lane) &&
			      take_time(list, &position) && position >= 0;
	if (question->has_after)
		question->after.position = (uint64_t)position;
	return question->has_after;
}

static bool take_value(struct question *question, const char *key, struct text *value,
		       struct error *error)
{
	const struct {
		const char *key;
		int64_t *time;
		uint32_t *number;
	} plain[] = {
		{ "from", &question->from, NULL },
		{ "to", &question->to, NULL },
		{ "step", &question->step, NULL },
		{ "shortest", &question->shortest, NULL },
		{ "longest", &question->longest, NULL },
		{ "least_value", &question->least_value, NULL },
		{ "most_value", &question->most_value, NULL },
		{ "track", NULL, &question->track },
		{ "event", NULL, &question->event },
		{ "name", NULL, &question->name },
		{ "place", NULL, &question->place },
		{ "other", NULL, &question->other },
		{ "flags", NULL, &question->flags },
	};
	uint32_t limit;

	for (size_t i = 0; i < ARRAY_SIZE(plain); i++)
		if (strcmp(key, plain[i].key) == 0)
			return plain[i].number ? take_number(value, plain[i].number)
					       : plain[i].time && take_time(value, plain[i].time);
	if (strcmp(key, "limit") == 0 && take_number(value, &limit) && limit) {
		question->limit = MIN(limit, MAX_ITEMS);
		return true;
	}
	return (strcmp(key, "lanes") == 0 && take_lanes(question, value, error)) ||
	       (strcmp(key, "kinds") == 0 && take_kinds(question, value)) ||
	       (strcmp(key, "order") == 0 && take_order(question, value)) ||
	       (strcmp(key, "after") == 0 && take_after(question, value));
}

bool question_set(struct question *question, const char *key, const char *value,
		  struct error *error)
{
	struct text rest = text_of(value);

	if (strcmp(key, "text") == 0) {
		question->text = rest;
		return true;
	}
	return (take_value(question, key, &rest, error) && !rest.length) ||
	       error_set(error, "a parameter is unknown, or has a value that it cannot take");
}

void question_finish(struct question *question)
{
	free(question->lanes.items);
}
