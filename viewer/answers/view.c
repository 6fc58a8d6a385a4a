/* Some lanes at one zoom, in about as many boxes as there are pixels. */
#include "viewer/answers/answer.h"

#define MAX_STEPS 8192

void answer_view(struct answer *answer, const struct question *question)
{
	const struct index *index = answer->index;
	const int64_t span = MIN(question->to, index->to) - MAX(question->from, index->from);
	const struct lane *lane;

	put_open(answer->out, "lanes", '{');
	for (size_t place = 0;
	     question->lanes.count && (lane = next_lane(index, question, &place));) {
		struct entry_writer writer = { .answer = answer, .lane = lane };
		const struct lane_view view = { question->from, question->to,
						MAX(MAX(question->step, span / MAX_STEPS), 0),
						.visit = put_entry, .context = &writer };

		buffer_printf(answer->out, "\"%u\":[", lane->id);
		lane_view(lane, &index->file, &view, answer->error);
		put_close(answer->out, ']');
	}
	put_close(answer->out, '}');
}
