/* Which parts of the timeline a page of limited size holds, and how finely. */
#pragma once

#include "viewer/answers/answer.h"

/* What starts from `from` to `to`, at this step of lane_view(). */
struct piece {
	int64_t from, to, step;
};

struct detail {
	struct track_list order;
	size_t shown;		    /* the first of those tracks; the rest have no lanes */
	ARRAY(struct piece) pieces; /* in order, and covering all time */
	bool is_whole;
	int64_t overview_step;
	size_t late_frames,
		crowded; /* that have a piece; and of all pieces, those that are not exact */
	int64_t shortest_verdict; /* the verdicts of frames that are no longer are left out */
	uint64_t most_frames;	  /* a lane of frames or gaps is kept whole if it has no more */
};

/* For about `budget` boxes and items in all. */
struct detail detail_choose(const struct index *index, uint64_t budget, struct error *error);
/* Adds "lanes" and "pieces". Returns how many verdicts it left out. */
uint64_t put_detail(struct answer *answer, const struct detail *detail);
void detail_finish(struct detail *detail);
