/* A lane's summaries and cursors, against the plain list of its items. */
#include "tests/support/test.h"
#include "viewer/index/lane.h"

#define ITEM_COUNT 100000
#define SPIKE (ITEM_COUNT / 3)
#define TIME_BOUND (INT64_C(1) << 61)

struct fixture {
	struct error error;
	struct spill_buffer file;
	struct lane lane;
	struct item *items;
	size_t count;
};

struct sums {
	int64_t step, busy, longest, end;
	uint64_t boxes, count;
	double high;
};

/* Bursts of short items, with pauses between them and one long item. */
static void grow(struct fixture *fixture, size_t count, uint64_t *seed)
{
	int64_t time = fixture->count ? fixture->lane.end : -5000;

	for (; fixture->count < count; fixture->count++) {
		struct item *item = &fixture->items[fixture->count];

		time += (int64_t)random_below(seed, random_below(seed, 100) ? 50 : 100000);
		item->start = time;
		item->end = time +=
			fixture->count == SPIKE ? 900 : (int64_t)random_below(seed, 200);
		item->name = (uint32_t)random_below(seed, 1000);
		item->value = value_of_real(fixture->count == SPIKE ? 1e9 : (double)item->name);
		item->text = fixture->count % 1000 ? TEXT("") : TEXT("text");
		lane_add(&fixture->lane, &fixture->file, item);
	}
}

static void open_fixture(struct fixture *fixture)
{
	*fixture = (struct fixture){ .lane.kind = LANE_PLOT,
				     .items = keep(calloc(ITEM_COUNT, sizeof(struct item))) };
	spill_init(&fixture->file, &fixture->error);
}

static void close_fixture(struct fixture *fixture)
{
	ck_assert_msg(!fixture->error.failed, "%s", fixture->error.message);
	lane_finish(&fixture->lane);
	spill_finish(&fixture->file);
}

static void add_box(void *context, const struct box *box, const struct item *item)
{
	struct sums *sums = context;

	(void)item;
	if ((box->count > 1 && box->end - box->start > sums->step) ||
	    (sums->boxes && box->start < sums->end))
		ck_abort_msg("a box is too wide, or overlaps the one before");
	sums->boxes++;
	sums->end = box->end;
	sums->count += box->count;
	sums->busy += box->busy;
	sums->longest = MAX(sums->longest, box->longest);
	sums->high = MAX(sums->high, box->high);
}

static void check_view(struct fixture *fixture, int64_t from, int64_t to, int64_t steps)
{
	struct sums viewed = { .step = (to - from) / steps }, listed = { .step = INT64_MAX };

	lane_view(&fixture->lane, &fixture->file,
		  &(struct lane_view){ from, to, viewed.step, false, add_box, &viewed },
		  &fixture->error);
	for (const struct item *item = fixture->items; item < fixture->items + fixture->count;
	     item++) {
		const int64_t length = item->end - item->start;

		if (item->start <= to && item->end >= from)
			add_box(&listed,
				&(struct box){ item->start, item->end, length, length,
					       .high = real_of_value(item->value), .count = 1 },
				item);
	}
	ck_assert_uint_eq(viewed.count, listed.count);
	ck_assert_int_eq(viewed.busy, listed.busy);
	ck_assert_int_eq(viewed.longest, listed.longest);
	ck_assert_double_eq(viewed.high, listed.high);
	ck_assert_uint_le(viewed.boxes, 3 * (uint64_t)steps);
}

TEST(a_view_has_every_item_and_spike_in_few_boxes_while_the_lane_grows)
{
	struct fixture fixture;
	uint64_t seed = 1;

	open_fixture(&fixture);
	for (size_t count = 1; count <= ITEM_COUNT; count += ITEM_COUNT / 7) {
		grow(&fixture, count, &seed);
		check_view(&fixture, -5000, fixture.lane.end, 500);
		for (int64_t span = fixture.lane.end + 5000; span > 10; span /= 3) {
			const int64_t from =
				(int64_t)random_below(&seed,
						      (uint64_t)(fixture.lane.end + 5001 - span)) -
				5000;

			check_view(&fixture, from, from + span, 100);
		}
	}
	ck_assert_uint_gt(fixture.file.written, 0);
	close_fixture(&fixture);
}
END_TEST

TEST(a_lane_that_forgets_its_past_stays_small_and_exact)
{
	struct fixture fixture;
	uint64_t seed = 4;

	open_fixture(&fixture);
	for (size_t count = 5000; count <= ITEM_COUNT; count += 1900) {
		struct lane_cursor cursor;
		int64_t horizon;

		grow(&fixture, count, &seed);
		horizon = fixture.items[count - 5000].start;
		lane_forget(&fixture.lane, horizon);
		check_view(&fixture, horizon, fixture.lane.end, 20);
		ck_assert_uint_le(fixture.lane.levels.items[0].nodes.count, 11);
		cursor = lane_cursor_open(&fixture.lane, &fixture.file, horizon, horizon,
					  &fixture.error);
		ck_assert(lane_cursor_next(&cursor));
		lane_cursor_close(&cursor);
	}
	close_fixture(&fixture);
}
END_TEST

TEST(a_cursor_gives_each_item_back_and_finds_it_again)
{
	struct lane_cursor cursor, again;
	struct fixture fixture;
	uint64_t seed = 2;
	size_t count = 0;

	open_fixture(&fixture);
	grow(&fixture, ITEM_COUNT, &seed);
	cursor = lane_cursor_open(&fixture.lane, &fixture.file, INT64_MIN, INT64_MAX,
				  &fixture.error);
	again = cursor;
	for (; lane_cursor_next(&cursor); count++) {
		const struct item *item = &fixture.items[count];

		if (cursor.item.start != item->start || cursor.item.end != item->end ||
		    cursor.item.name != item->name || cursor.item.value != item->value ||
		    !text_equals(cursor.item.text, item->text))
			ck_abort_msg("item %zu differs", count);
		if (count % 511 == 0)
			ck_assert(lane_cursor_seek(&again, cursor.position) &&
				  again.item.start == item->start);
	}
	ck_assert_uint_eq(count, ITEM_COUNT);
	lane_cursor_close(&cursor);
	lane_cursor_close(&again);
	close_fixture(&fixture);
}
END_TEST

static void count_items(void *context, const struct box *box, const struct item *item)
{
	(void)item;
	*(uint64_t *)context += box->count;
}

TEST(items_in_any_order_are_all_kept)
{
	struct fixture fixture;
	uint64_t seed = 3, count = 0;

	open_fixture(&fixture);
	for (size_t i = 0; i < 20000; i++) {
		const int64_t start =
			(int64_t)random_below(&seed, 1 << 30) * (1 << 30) - TIME_BOUND;

		lane_add(&fixture.lane, &fixture.file,
			 &(struct item){ .start = start, .end = i % 2 ? start : TIME_BOUND });
	}
	lane_view(&fixture.lane, &fixture.file,
		  &(struct lane_view){ -TIME_BOUND, TIME_BOUND, TIME_BOUND, false, count_items,
				       &count },
		  &fixture.error);
	ck_assert_uint_eq(count, 20000);
	close_fixture(&fixture);
}
END_TEST
