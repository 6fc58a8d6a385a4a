#include "viewer/html/detail.h"

#include "common/units.h"

#define EXACT (-1)
#define OVERVIEW_STEPS 4000
#define FEWEST_OVERVIEW_STEPS 100
#define MAX_WINDOWS 2000
#define USUAL_WINDOWS 4
/* Of the budget. */
#define OVERVIEW_SHARE 3
#define VERDICT_SHARE 60
#define FRAME_SHARE 4
#define WINDOW_SHARE 6
/* A frame's image takes the room of this many entries. */
#define IMAGE_COST 400
#define LEAST_IMAGE_SIZE 2048

struct span {
	int64_t from, to;
};

/* The longest few of many spans. */
struct longest_spans {
	ARRAY(struct span) spans;
	size_t most;
};

struct chooser {
	const struct index *index;
	struct detail *detail;
	struct error *error;
	uint64_t budget, spent;
	ARRAY(const struct lane *) lanes; /* of the tracks that are shown */
	ARRAY(struct piece) windows;
};

static int compare_lengths(const void *a, const void *b)
{
	const struct span *left = a, *right = b;
	const int64_t excess = (right->to - right->from) - (left->to - left->from);

	return excess ? (excess > 0) - (excess < 0)
		      : (left->from > right->from) - (left->from < right->from);
}

static void keep_longest(struct longest_spans *longest)
{
	array_sort(&longest->spans, compare_lengths);
	longest->spans.count = MIN(longest->spans.count, longest->most);
}

static void offer_lane(struct chooser *chooser, struct longest_spans *longest,
		       const struct lane *lane)
{
	struct lane_cursor cursor = lane_cursor_open(lane, &chooser->index->file, -TIME_LIMIT,
						     TIME_LIMIT, chooser->error);

	while (lane_cursor_next(&cursor) && array_extend(&longest->spans, chooser->error)) {
		longest->spans.items[longest->spans.count - 1] =
			(struct span){ cursor.item.start, cursor.item.end };
		if (longest->spans.count > 2 * longest->most) {
			keep_longest(longest);
			cursor.shortest = longest->spans.items[longest->most - 1].to -
					  longest->spans.items[longest->most - 1].from;
		}
	}
	lane_cursor_close(&cursor);
}

/* The longest items in the lanes of one kind, the longest first. */
static struct longest_spans longest_of_kind(struct chooser *chooser, enum lane_kind kind,
					    size_t most)
{
	struct longest_spans longest = { .most = MAX(most, 1) };

	for (size_t i = 0; i < chooser->lanes.count; i++)
		if (chooser->lanes.items[i]->kind == kind)
			offer_lane(chooser, &longest, chooser->lanes.items[i]);
	keep_longest(&longest);
	return longest;
}

static void count_box(void *context, const struct box *box, const struct item *item)
{
	(void)box;
	*(uint64_t *)context += item && item->more.length >= LEAST_IMAGE_SIZE ? IMAGE_COST : 1;
}

/* How many entries the piece takes. It stops counting soon after `most`. */
static uint64_t cost_of(struct chooser *chooser, struct piece piece, uint64_t most)
{
	uint64_t cost = 0;
	const struct lane_view view = { piece.from, piece.to, piece.step, true, count_box, &cost };

	for (size_t i = 0; i < chooser->lanes.count && cost <= most; i++)
		lane_view(chooser->lanes.items[i], &chooser->index->file, &view, chooser->error);
	return cost;
}

/* Takes the first tracks, as many as the coarsest overview has room for. */
static void choose_tracks(struct chooser *chooser, bool takes_all)
{
	struct detail *detail = chooser->detail;
	uint64_t cost = 0;

	for (; detail->shown < detail->order.tracks.count; detail->shown++) {
		const struct track *track = detail->order.tracks.items[detail->shown];

		if (!takes_all && cost > chooser->budget / OVERVIEW_SHARE)
			break;
		for (size_t kind = 0; kind < LANE_KIND_COUNT; kind++) {
			for (size_t i = 0; i < track->lanes[kind].by_depth.count; i++) {
				const struct lane *lane = track->lanes[kind].by_depth.items[i];

				if (lane && array_extend(&chooser->lanes, chooser->error)) {
					chooser->lanes.items[chooser->lanes.count - 1] = lane;
					cost += 4 + MIN(lane->count, FEWEST_OVERVIEW_STEPS);
				}
			}
		}
	}
}

static void choose_overview(struct chooser *chooser)
{
	const int64_t span = chooser->index->to - chooser->index->from;
	const uint64_t most = chooser->budget / OVERVIEW_SHARE;
	struct piece all = { -TIME_LIMIT, TIME_LIMIT, span / OVERVIEW_STEPS };

	while ((chooser->spent = cost_of(chooser, all, most)) > most &&
	       all.step < span / FEWEST_OVERVIEW_STEPS)
		all.step += all.step / 2 + 1;
	chooser->detail->overview_step = all.step;
}

/* A window around the span, exact if that is not too dear. False once the budget is spent. */
static bool add_window(struct chooser *chooser, struct span span, int64_t margin)
{
	const uint64_t most = chooser->budget / WINDOW_SHARE;
	struct piece window = { MAX(span.from - margin, -TIME_LIMIT),
				MIN(span.to + margin, TIME_LIMIT), EXACT };
	uint64_t cost;

	for (size_t i = 0; i < chooser->windows.count; i++)
		if (chooser->windows.items[i].from <= span.from &&
		    chooser->windows.items[i].to >= span.to &&
		    chooser->windows.items[i].step == EXACT)
			return true;
	while ((cost = cost_of(chooser, window, most)) > most &&
	       window.step < chooser->detail->overview_step)
		window.step =
			MAX(4 * window.step, (window.to - window.from) / (8 * OVERVIEW_STEPS) + 1);
	if (chooser->spent + cost > chooser->budget ||
	    !array_extend(&chooser->windows, chooser->error))
		return false;
	chooser->windows.items[chooser->windows.count - 1] = window;
	chooser->spent += cost;
	chooser->detail->crowded += window.step != EXACT;
	return true;
}

/* The frame that late ones are set beside, and a few stretches spread over the trace. */
static void add_usual_windows(struct chooser *chooser, int64_t length)
{
	const struct index *index = chooser->index;

	for (size_t i = 0; i < MIN(index->sets.count, USUAL_WINDOWS); i++)
		if (index->sets.items[i].usual_start != NO_TIME)
			add_window(chooser,
				   (struct span){ index->sets.items[i].usual_start,
						  index->sets.items[i].usual_end },
				   length);
	for (int64_t i = 0; i < USUAL_WINDOWS && chooser->spent < chooser->budget * 2 / 3; i++) {
		const int64_t at =
			index->from + (index->to - index->from) / (2 * USUAL_WINDOWS) * (2 * i + 1);

		add_window(chooser, (struct span){ at, at }, length);
	}
}

static void choose_windows(struct chooser *chooser)
{
	const struct index *index = chooser->index;
	const int64_t frame = MIN(index->sets.count ? index->sets.items[0].budget : 16 * NS_PER_MS,
				  index->to - index->from);
	struct longest_spans late =
		longest_of_kind(chooser, LANE_VERDICTS, chooser->budget / VERDICT_SHARE);
	const struct span *spans = late.spans.items;
	size_t *taken = &chooser->detail->late_frames;

	if (late.spans.count == late.most)
		chooser->detail->shortest_verdict =
			spans[late.most - 1].to - spans[late.most - 1].from;
	if (late.spans.count && add_window(chooser, spans[0], frame))
		++*taken;
	add_usual_windows(chooser, frame);
	while (*taken < MIN(late.spans.count, MAX_WINDOWS) &&
	       add_window(chooser, spans[*taken], frame))
		++*taken;
	free(late.spans.items);

	/* What room is left goes to the longest frames that were on time, or else zones. */
	late = longest_of_kind(chooser, index->sets.count ? LANE_FRAMES : LANE_ZONES,
			       MAX_WINDOWS / 4);
	for (size_t i = 0; i < late.spans.count && add_window(chooser, late.spans.items[i], frame);)
		i++;
	free(late.spans.items);
}

static int compare_windows(const void *a, const void *b)
{
	const struct piece *left = a, *right = b;

	return (left->from > right->from) - (left->from < right->from);
}

static void add_piece(struct chooser *chooser, struct piece piece)
{
	struct detail *detail = chooser->detail;
	struct piece *last =
		detail->pieces.count ? &detail->pieces.items[detail->pieces.count - 1] : NULL;

	if (last && last->step == piece.step)
		last->to = piece.to;
	else if ((last = array_push(&detail->pieces, chooser->error)))
		*last = piece;
}

/* Where windows overlap, the finest holds. */
static void cut_pieces(struct chooser *chooser)
{
	array_sort(&chooser->windows, compare_windows);
	for (int64_t from = -TIME_LIMIT; from <= TIME_LIMIT;) {
		struct piece piece = { from, TIME_LIMIT, chooser->detail->overview_step };

		for (size_t i = 0; i < chooser->windows.count; i++) {
			const struct piece *window = &chooser->windows.items[i];

			if (window->from > from) {
				piece.to = MIN(piece.to, window->from - 1);
				break;
			}
			if (window->to >= from) {
				piece.to = MIN(piece.to, window->to);
				piece.step = MIN(piece.step, window->step);
			}
		}
		add_piece(chooser, piece);
		from = piece.to + 1;
	}
}

struct detail detail_choose(const struct index *index, uint64_t budget, struct error *error)
{
	struct detail detail = { .order = tracks_in_order(index, error), .overview_step = EXACT };
	struct chooser chooser = { index, &detail, error, .budget = budget };
	uint64_t items = 0;

	for (size_t i = 0; i < index->lanes.count; i++)
		items += index->lanes.items[i]->count *
			 (index->lanes.items[i]->kind == LANE_IMAGES ? IMAGE_COST : 1);
	detail.is_whole = items <= budget;
	detail.most_frames = detail.is_whole ? UINT64_MAX : budget / FRAME_SHARE;
	choose_tracks(&chooser, detail.is_whole);
	if (!detail.is_whole) {
		choose_overview(&chooser);
		choose_windows(&chooser);
	}
	cut_pieces(&chooser);
	free(chooser.lanes.items);
	free(chooser.windows.items);
	return detail;
}

void detail_finish(struct detail *detail)
{
	free(detail->order.tracks.items);
	free(detail->pieces.items);
}

/* ---- Writing ---- */

struct lane_writer {
	struct entry_writer entries;
	int64_t shortest_verdict;
	uint64_t omitted;
};

/* A verdict that is left out still marks its frame with its cause. */
static void put_verdict(void *context, const struct box *box, const struct item *item)
{
	struct lane_writer *writer = context;
	const bool is_kept = item && item->end - item->start > writer->shortest_verdict;

	writer->omitted += is_kept ? 0 : box->count;
	put_entry(&writer->entries, box, is_kept ? item : NULL);
}

static uint64_t put_lane(struct answer *answer, const struct detail *detail,
			 const struct lane *lane)
{
	const struct piece whole = { -TIME_LIMIT, TIME_LIMIT, EXACT };
	const bool is_whole = (lane->kind <= LANE_VERDICTS || lane->kind >= LANE_GAPS) &&
			      lane->count <= detail->most_frames;
	struct lane_writer writer = { { answer, lane, .has_details = true },
				      .shortest_verdict = detail->shortest_verdict };

	buffer_printf(answer->out, "\"%u\":[", lane->id);
	for (size_t i = 0; i < (is_whole ? 1 : detail->pieces.count); i++) {
		const struct piece *piece = is_whole ? &whole : &detail->pieces.items[i];
		const bool are_verdicts = lane->kind == LANE_VERDICTS;
		const struct lane_view view = { piece->from,
						piece->to,
						piece->step,
						true,
						are_verdicts ? put_verdict : put_entry,
						are_verdicts ? (void *)&writer : &writer.entries };

		lane_view(lane, &answer->index->file, &view, answer->error);
	}
	put_close(answer->out, ']');
	return writer.omitted;
}

uint64_t put_detail(struct answer *answer, const struct detail *detail)
{
	uint64_t omitted = 0;

	put_open(answer->out, "lanes", '{');
	for (size_t place = 0; place < detail->order.tracks.count; place++) {
		const struct track *track = detail->order.tracks.items[place];
		const struct lane_list *lanes = track->lanes;

		if (place >= detail->shown && track->kind != TRACK_GAPS)
			continue;
		for (size_t kind = 0; kind < LANE_KIND_COUNT; kind++)
			for (size_t i = 0; i < lanes[kind].by_depth.count; i++)
				if (lanes[kind].by_depth.items[i])
					omitted += put_lane(answer, detail,
							    lanes[kind].by_depth.items[i]);
	}
	put_close(answer->out, '}');
	put_open(answer->out, "pieces", '[');
	for (size_t i = 0; i < detail->pieces.count; i++) {
		put_open(answer->out, NULL, '{');
		put_number_member(answer->out, "from", detail->pieces.items[i].from);
		put_number_member(answer->out, "to", detail->pieces.items[i].to);
		put_number_member(answer->out, "step", detail->pieces.items[i].step);
		put_close(answer->out, '}');
	}
	put_close(answer->out, ']');
	return omitted;
}
