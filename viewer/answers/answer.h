/*
 * The index's answers, as JSON. They only read the index, so any number may be written at once by
 * those who hold its lock to read.
 */
#pragma once

#include "exporters/exporter.h"
#include "viewer/answers/question.h"
#include "viewer/index/members.h"

/* Numbers of labels, calls or tracks. */
struct number_set {
	ARRAY(uint64_t) words;
};

/* One JSON object. The labels and calls that it mentions are spelled out at its end. */
struct answer {
	const struct index *index;
	struct buffer *out; /* one that grows */
	struct error *error;
	size_t longest_text; /* longer names and texts are cut */
	bool has_cut_text;
	struct number_set labels, calls, tracks;
};

struct answer answer_open(const struct index *index, struct buffer *out, size_t longest_text);
void answer_close(struct answer *answer);

/* Each of these adds members to the object. */
typedef void answer_writer(struct answer *answer, const struct question *question);

answer_writer answer_status, answer_overview, answer_view, answer_marks, answer_items, answer_count,
	answer_histogram, answer_totals, answer_flame, answer_report;
/* `folder` is a real path. The question's name is a label that reads FILE:LINE. */
void answer_source(struct answer *answer, const struct question *question, const char *folder);

/*
 * Reads the trace again, for answer_report(). Tables keep their first `most_rows`. Frames that the
 * request has found must not have been judged.
 */
bool index_add_report(struct index *index, const struct export_request *request, size_t most_rows);

/* ---- For a page that holds its answers ---- */

struct track_list {
	ARRAY(const struct track *) tracks;
};

/* In the order in which they are shown: the recorded program's first. free() the tracks. */
struct track_list tracks_in_order(const struct index *index, struct error *error);
/*
 * The overview, in which only the first `shown` tracks and that of the gaps have lanes. Of the rest
 * it has those that the answer has mentioned.
 */
void put_overview(struct answer *answer, const struct track_list *list, size_t shown);
/* A histogram for each of these names of zones, by its label. */
void put_histograms(struct answer *answer, const struct question *question, const uint32_t *names,
		    size_t count);
/* Keeps the rows of the greatest totals, and returns how many it left out. */
size_t put_totals(struct answer *answer, const struct question *question, size_t most_rows,
		  uint32_t *zone_names, size_t *zone_count);
/* Keeps the widest calls, and the functions of the greatest totals. False if that left some out. */
bool put_flame(struct answer *answer, const struct question *question, size_t most_calls);

/* Writes a lane's boxes and items as elements of an array, each start counted from the last. */
struct entry_writer {
	struct answer *answer;
	const struct lane *lane;
	bool has_details;
	int64_t start;
	uint64_t count;
};

box_visit put_entry;

/* ---- For the answers ---- */

void number_set_add(struct number_set *set, uint32_t number, struct error *error);

static inline bool number_set_has(const struct number_set *set, uint32_t number)
{
	return number / 64 < set->words.count && set->words.items[number / 64] >> number % 64 & 1;
}

/* An element of an array, or with a key a member. */
void put_label(struct answer *answer, const char *key, uint32_t label);
void put_real(struct buffer *out, const char *key, double real);

/* The question's lanes, one after another, from `*place` 0 until it gives NULL. */
const struct lane *next_lane(const struct index *index, const struct question *question,
			     size_t *place);
