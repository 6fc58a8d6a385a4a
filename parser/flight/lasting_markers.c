#include "parser/flight/lasting_markers.h"

#include "common/marker_text.h"
#include "common/private_option.h"

/* Far more than programs have reason to keep. Beyond it the oldest go. */
#define MOST_LASTING 4096
#define FOR_EVER INT64_MAX

struct lasting_marker {
	int64_t time, until;
	int32_t tid;
	int32_t holder; /* the thread, or for a fact the process, that it ends with */
	size_t tag_offset, length;
	char text[];
};

void lasting_markers_finish(struct lasting_markers *lasting)
{
	for (size_t i = 0; i < lasting->markers.count; i++)
		free(lasting->markers.items[i]);
	free(lasting->markers.items);
}

static struct text tag_of(const struct lasting_marker *marker)
{
	return text_skip((struct text){ marker->text, marker->length }, marker->tag_offset);
}

static void drop(struct lasting_markers *lasting, size_t index)
{
	struct lasting_marker **at = &lasting->markers.items[index];

	free(*at);
	memmove(at, at + 1, (--lasting->markers.count - index) * sizeof(struct lasting_marker *));
}

/* One that a program writes again and again must not push the others out. */
static void make_room(struct lasting_markers *lasting)
{
	size_t victim = 0;

	while (victim < lasting->markers.count && lasting->markers.items[victim]->until == FOR_EVER)
		victim++;
	drop(lasting, victim < lasting->markers.count ? victim : 0);
}

void lasting_markers_take(struct lasting_markers *lasting, const struct message *marker,
			  struct error *error)
{
	const struct thread *thread = marker->thread;
	struct text tag = marker->text, before;
	struct lasting_marker *kept;
	int32_t holder = thread->tid;

	if (!text_take_until(&tag, '\t', &before))
		return;
	if (marker_tag(marker->text) == TRACEMARK_TAG_FACT)
		holder = thread->pid == NO_ID ? thread->tid : thread->pid;
	else if (marker_tag(marker->text) != TRACEMARK_TAG_THREAD_NAME)
		return;

	for (size_t i = lasting->markers.count; i-- > 0;) {
		kept = lasting->markers.items[i];
		if (kept->until != FOR_EVER || kept->holder != holder ||
		    !text_equals(tag_of(kept), tag))
			continue;
		if (text_equals((struct text){ kept->text, kept->length }, marker->text))
			return;
		kept->until = marker->time;
		break;
	}
	if (lasting->markers.count == MOST_LASTING)
		make_room(lasting);
	kept = allocate(1, sizeof(*kept) + marker->text.length, error);
	if (!kept || !array_extend(&lasting->markers, error)) {
		free(kept);
		return;
	}
	*kept = (struct lasting_marker){ marker->time, FOR_EVER,	  thread->tid,
					 holder,       before.length + 1, marker->text.length };
	memcpy(kept->text, marker->text.data, kept->length);
	lasting->markers.items[lasting->markers.count - 1] = kept;
}

void lasting_markers_note_exit(struct lasting_markers *lasting, int32_t tid, int64_t time)
{
	for (size_t i = 0; i < lasting->markers.count; i++)
		if (lasting->markers.items[i]->holder == tid)
			lasting->markers.items[i]->until =
				MIN(lasting->markers.items[i]->until, time);
}

void lasting_markers_forget(struct lasting_markers *lasting, int64_t time)
{
	for (size_t i = lasting->markers.count; i-- > 0;)
		if (lasting->markers.items[i]->until < time)
			drop(lasting, i);
}

void lasting_markers_put_parts(const struct lasting_markers *lasting, int64_t time,
			       struct buffer *out)
{
	for (size_t i = 0; i < lasting->markers.count; i++) {
		const struct lasting_marker *marker = lasting->markers.items[i];

		if (marker->until < time)
			continue;
		part_begin(out, PART_EARLIER_MARKER, sizeof(marker->tid) + marker->length);
		buffer_put_bytes(out, &marker->tid, sizeof(marker->tid));
		buffer_put_bytes(out, marker->text, marker->length);
	}
}
