/*
 * The statistics of a range. As in `report --from --to`, a zone that touches the range counts
 * whole, and time in a state, on a CPU or on a queue counts only within it.
 */
#include "viewer/answers/answer.h"

#define MAX_ROWS 2000

/* The items of one kind of lane that have one name, or lie on one track, or both. */
struct total {
	enum lane_kind kind;
	uint32_t track, name;
	uint64_t count, flagged; /* late frames; else the incomplete, which `count` leaves out */
	int64_t total, self, longest;
};

struct unfinished {
	size_t row;
	struct item zone; /* without its texts */
};

struct totals {
	const struct question *question;
	struct error *error;
	ARRAY(struct total) rows;
	struct map places; /* one more than a row's */
	ARRAY(struct unfinished) unfinished;
};

static struct total *row_of(struct totals *totals, enum lane_kind kind, uint32_t track,
			    uint32_t name)
{
	const uint64_t key = (uint64_t)track << 32 | name;
	uint32_t place = map_get_number(&totals->places, kind, key);

	if (!place) {
		if (!array_extend(&totals->rows, totals->error))
			return NULL;
		place = (uint32_t)totals->rows.count;
		totals->rows.items[place - 1] = (struct total){ kind, track, .name = name };
		map_put_number(&totals->places, kind, key, place, totals->error);
	}
	return &totals->rows.items[place - 1];
}

static void add_length(struct total *row, int64_t total, int64_t self, int64_t length)
{
	row->total = saturating_add(row->total, total);
	row->self = saturating_add(row->self, self);
	row->longest = MAX(row->longest, length);
}

static void add_zone_length(struct total *row, const struct item *zone)
{
	const int64_t length = zone->end - zone->start;

	add_length(row, zone->flags & ITEM_RECURSIVE ? 0 : length, length - zone->value, length);
}

static void add_zone(struct totals *totals, enum lane_kind kind, const struct item *zone)
{
	struct total *row = row_of(totals, kind, 0, zone->name);

	if (!row)
		return;
	if (!(zone->flags & ITEM_INCOMPLETE)) {
		row->count++;
		add_zone_length(row, zone);
		return;
	}
	row->flagged++;
	if (zone->flags & ITEM_UNFINISHED && array_extend(&totals->unfinished, totals->error))
		totals->unfinished.items[totals->unfinished.count - 1] =
			(struct unfinished){ (size_t)(row - totals->rows.items), *zone };
}

/* As in the report, one counts if it has lasted longer than every complete zone of its name. */
static void add_unfinished(struct totals *totals)
{
	struct unfinished *all = totals->unfinished.items;
	size_t kept = 0;

	for (size_t i = 0; i < totals->unfinished.count; i++)
		if (all[i].zone.end - all[i].zone.start > totals->rows.items[all[i].row].longest)
			all[kept++] = all[i];
	for (size_t i = 0; i < kept; i++)
		add_zone_length(&totals->rows.items[all[i].row], &all[i].zone);
}

static void add_item(struct totals *totals, const struct lane *lane, const struct item *item)
{
	const int64_t length = item->end - item->start;
	int64_t within =
		MIN(item->end, totals->question->to) - MAX(item->start, totals->question->from);
	struct total *row;

	switch (lane->kind) {
	case LANE_ZONES:
	case LANE_OVERLAPS:
		add_zone(totals, LANE_ZONES, item);
		return;
	case LANE_GPU_ZONES:
		add_zone(totals, LANE_GPU_ZONES, item);
		return;
	case LANE_STATES:
		within = MIN(within, length - item->value);
		row = row_of(totals, lane->kind, lane->track, item->name);
		break;
	case LANE_LOCKS:
		row = row_of(totals, lane->kind, 0, item->name);
		break;
	default:
		row = row_of(totals, lane->kind, lane->track, 0);
	}
	if (!row)
		return;
	row->flagged += (item->flags & ITEM_LATE) != 0;
	/* A lock's total is the waits for it, and its self time the holds. */
	if (lane->kind == LANE_LOCKS && !(item->flags & ITEM_WAITS)) {
		row->count++;
		add_length(row, 0, within, 0);
	} else {
		row->count += lane->kind != LANE_LOCKS;
		add_length(row, within, 0, length);
	}
}

static int compare_totals(const void *a, const void *b)
{
	const struct total *left = a, *right = b;

	if (left->kind != right->kind)
		return left->kind < right->kind ? -1 : 1;
	if (left->total != right->total)
		return left->total > right->total ? -1 : 1;
	if (left->track != right->track)
		return left->track < right->track ? -1 : 1;
	return (left->name > right->name) - (left->name < right->name);
}

static void gather(struct totals *totals, const struct index *index)
{
	const uint32_t kinds = KIND_OF_LANE(LANE_FRAMES) | KIND_OF_LANE(LANE_STATES) |
			       KIND_OF_LANE(LANE_ZONES) | KIND_OF_LANE(LANE_OVERLAPS) |
			       KIND_OF_LANE(LANE_LOCKS) | KIND_OF_LANE(LANE_STAYS) |
			       KIND_OF_LANE(LANE_JOBS) | KIND_OF_LANE(LANE_GPU_ZONES);
	const struct question *question = totals->question;
	const struct lane *lane;

	for (size_t place = 0; (lane = next_lane(index, question, &place));) {
		struct lane_cursor cursor = lane_cursor_open(lane, &index->file, question->from,
							     question->to, totals->error);

		while (kinds & KIND_OF_LANE(lane->kind) && lane_cursor_next(&cursor))
			add_item(totals, lane, &cursor.item);
		lane_cursor_close(&cursor);
	}
	add_unfinished(totals);
	array_sort(&totals->rows, compare_totals);
}

static void put_row(struct answer *answer, const struct total *row)
{
	struct buffer *out = answer->out;

	put_open(out, NULL, '{');
	put_text_member(out, "kind", text_of(lane_kind_name(row->kind)));
	put_number_member(out, "track", row->track);
	number_set_add(&answer->tracks, row->track, answer->error);
	put_label(answer, "name", row->name);
	put_number_member(out, "count", (int64_t)row->count);
	put_number_member(out, "flagged", (int64_t)row->flagged);
	put_number_member(out, "total", row->total);
	put_number_member(out, "self", row->self);
	put_number_member(out, "longest", row->longest);
	put_close(out, '}');
}

/* Of threads, those that ran longest; a thread's states are kept or left out together. */
static struct number_set choose_threads(const struct totals *totals, const struct index *index,
					size_t most)
{
	struct number_set tracks = { 0 };

	for (int wants_running = 1; wants_running >= 0; wants_running--) {
		for (size_t i = 0; i < totals->rows.count && most; i++) {
			const struct total *row = &totals->rows.items[i];

			if (row->kind == LANE_STATES && !number_set_has(&tracks, row->track) &&
			    (!wants_running ||
			     text_equals(index_label_text(index, row->name),
					 text_of(thread_state_name(STATE_RUNNING))))) {
				number_set_add(&tracks, row->track, totals->error);
				most--;
			}
		}
	}
	return tracks;
}

size_t put_totals(struct answer *answer, const struct question *question, size_t most_rows,
		  uint32_t *zone_names, size_t *zone_count)
{
	struct totals totals = { .question = question, .error = answer->error };
	size_t counts[LANE_KIND_COUNT] = { 0 }, omitted = 0;
	struct number_set threads;

	gather(&totals, answer->index);
	threads = choose_threads(&totals, answer->index, most_rows);
	put_open(answer->out, "totals", '[');
	for (size_t i = 0; i < totals.rows.count; i++) {
		const struct total *row = &totals.rows.items[i];

		if (row->kind == LANE_STATES ? !number_set_has(&threads, row->track)
					     : counts[row->kind] == most_rows) {
			omitted++;
			continue;
		}
		if (zone_names && row->kind == LANE_ZONES)
			zone_names[counts[LANE_ZONES]] = row->name;
		counts[row->kind]++;
		put_row(answer, row);
	}
	put_close(answer->out, ']');
	put_number_member(answer->out, "omitted", (int64_t)omitted);
	if (zone_count)
		*zone_count = counts[LANE_ZONES];
	free(threads.words.items);
	free(totals.rows.items);
	free(totals.unfinished.items);
	map_finish(&totals.places);
	return omitted;
}

void answer_totals(struct answer *answer, const struct question *question)
{
	put_totals(answer, question, MAX_ROWS, NULL, NULL);
}
