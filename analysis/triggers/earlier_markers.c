#include "analysis/triggers/earlier_markers.h"

#include "format/marker_text.h"
#include "format/private_option.h"

/* Far more than programs have reason to keep. Beyond it the oldest go. */
#define MOST_EARLIER 4096
#define FOR_EVER INT64_MAX

struct earlier_marker {
	int64_t time, until;
	int32_t tid;
	int32_t holder; /* the thread, or for a fact the process, that it ends with */
	size_t tag_offset, length;
	char text[];
};

void earlier_markers_finish(struct earlier_markers *earlier)
{
	for (size_t i = 0; i < earlier->markers.count; i++)
		free(earlier->markers.items[i]);
	free(earlier->markers.items);
}

static struct text tag_of(const struct earlier_marker *marker)
{
	return text_skip((struct text){ marker->text, marker->length }, marker->tag_offset);
}

static void drop(struct earlier_markers *earlier, size_t index)
{
	struct earlier_marker **at = &earlier->markers.items[index];

	free(*at);
	memmove(at, at + 1, (--earlier->markers.count - index) * sizeof(struct earlier_marker *));
}

/* One that a program writes again and again must not push the others out. */
static void make_room(struct earlier_markers *earlier)
{
	size_t victim = 0;

	while (victim < earlier->markers.count && earlier->markers.items[victim]->until == FOR_EVER)
		victim++;
	drop(earlier, victim < earlier->markers.count ? victim : 0);
}

void earlier_markers_take(struct earlier_markers *earlier, const struct message *marker,
			  struct error *error)
{
	const struct thread *thread = marker->thread;
	struct text tag = marker->text, before;
	struct earlier_marker *kept;
	int32_t holder = thread->tid;

	if (!text_take_until(&tag, '\t', &before))
		return;
	if (marker_tag(marker->text) == TRACEMARK_TAG_FACT)
		holder = thread->pid == NO_ID ? thread->tid : thread->pid;
	else if (marker_tag(marker->text) != TRACEMARK_TAG_THREAD_NAME)
		return;

	for (size_t i = earlier->markers.count; i-- > 0;) {
		kept = earlier->markers.items[i];
		if (kept->until != FOR_EVER || kept->holder != holder ||
		    !text_equals(tag_of(kept), tag))
			continue;
		if (text_equals((struct text){ kept->text, kept->length }, marker->text))
			return;
		kept->until = marker->time;
		break;
	}
	if (earlier->markers.count == MOST_EARLIER)
		make_room(earlier);
	kept = allocate(1, sizeof(*kept) + marker->text.length, error);
	if (!kept || !array_extend(&earlier->markers, error)) {
		free(kept);
		return;
	}
	*kept = (struct earlier_marker){ marker->time, FOR_EVER,	  thread->tid,
					 holder,       before.length + 1, marker->text.length };
	memcpy(kept->text, marker->text.data, kept->length);
	earlier->markers.items[earlier->markers.count - 1] = kept;
}

void earlier_markers_note_exit(struct earlier_markers *earlier, int32_t tid, int64_t time)
{
	for (size_t i = 0; i < earlier->markers.count; i++)
		if (earlier->markers.items[i]->holder == tid)
			earlier->markers.items[i]->until =
				MIN(earlier->markers.items[i]->until, time);
}

void earlier_markers_forget(struct earlier_markers *earlier, int64_t time)
{
	for (size_t i = earlier->markers.count; i-- > 0;)
		if (earlier->markers.items[i]->until < time)
			drop(earlier, i);
}

void earlier_markers_put_parts(const struct earlier_markers *earlier, int64_t time,
			       struct buffer *out)
{
	for (size_t i = 0; i < earlier->markers.count; i++) {
		const struct earlier_marker *marker = earlier->markers.items[i];

		if (marker->until < time)
			continue;
		part_begin(out, PART_EARLIER_MARKER, sizeof(marker->tid) + marker->length);
		buffer_put_bytes(out, &marker->tid, sizeof(marker->tid));
		buffer_put_bytes(out, marker->text, marker->length);
	}
}
