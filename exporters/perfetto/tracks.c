/* Descriptors of processes, threads and the other tracks. Each is written when it is first used. */
#include "exporters/perfetto/writer.h"
#include "format/perfetto_extensions.h"

struct descriptor {
	size_t packet, message;
};

static struct descriptor descriptor_open(struct writer *writer, int64_t time, uint32_t uuid,
					 uint32_t parent)
{
	struct descriptor opened = { .packet = packet_open(writer, SEQUENCE_OF_EVENTS, time) };

	opened.message = proto_open(&writer->packets, PACKET_TRACK_DESCRIPTOR);
	proto_number(&writer->packets, TRACK_UUID, uuid);
	if (parent)
		proto_number(&writer->packets, TRACK_PARENT_UUID, parent);
	return opened;
}

static void descriptor_close(struct writer *writer, struct descriptor opened)
{
	proto_close(&writer->packets, opened.message);
	packet_close(writer, opened.packet);
}

static int64_t beginning(const struct writer *writer)
{
	return writer->facts->events ? writer->facts->earliest : 0;
}

void tracks_init(struct writer *writer)
{
	const struct trace_facts *facts = writer->facts;
	struct id_table tids = { 0 };
	struct descriptor root;

	if (array_reserve(&writer->threads, facts->threads.count, writer->error))
		writer->threads.count = facts->threads.count;
	for (size_t i = 0; i < writer->threads.count; i++) {
		bool is_new;

		id_table_find(&tids, (uint32_t)facts->threads.items[i]->tid, 0, &is_new,
			      writer->error);
		writer->threads.items[i].is_later_life = !is_new;
	}
	id_table_finish(&tids);

	root = descriptor_open(writer, beginning(writer), 0, 0);
	proto_number(&writer->packets, TRACK_CHILD_ORDERING, EXPLICIT_CHILD_ORDER);
	proto_number(&writer->packets, TRACK_PROCESS_ORDERING, EXPLICIT_PROCESS_ORDER);
	descriptor_close(writer, root);
}

static const struct thread *leader_of(const struct thread *thread)
{
	return thread->leader ? thread->leader : thread;
}

static int32_t pid_of(const struct thread *thread)
{
	return thread->pid == NO_ID ? thread->tid : thread->pid;
}

static void describe_process(struct writer *writer, int64_t time, uint32_t uuid, int32_t pid,
			     const struct name *name)
{
	const bool comes_first = writer->program && pid_of(writer->program) == pid;
	const struct descriptor opened = descriptor_open(writer, time, uuid, 0);
	struct buffer *out = &writer->packets;
	const size_t process = proto_open(out, TRACK_PROCESS);

	proto_signed(out, PROCESS_PID, pid);
	if (name)
		proto_text(out, PROCESS_NAME, name_text(name));
	if (comes_first)
		proto_signed(out, PROCESS_SORT_INDEX, -1);
	proto_close(out, process);
	if (comes_first)
		proto_signed(out, TRACK_SIBLING_RANK, -1);
	descriptor_close(writer, opened);
}

/* Of the first process to have that id. `name` may be NULL. */
static uint32_t first_process_uuid(struct writer *writer, int32_t pid, const struct name *name)
{
	bool is_new;
	const uint32_t id =
		id_table_find(&writer->processes, (uint32_t)pid, 0, &is_new, writer->error);
	uint32_t *uuid = array_at(&writer->process_uuids, id, writer->error);

	if (!uuid)
		return 0;
	if (is_new)
		*uuid = ++writer->last_uuid;
	if (is_new || name)
		describe_process(writer, beginning(writer), *uuid, pid, name);
	return *uuid;
}

uint32_t process_uuid(struct writer *writer, int32_t pid)
{
	return first_process_uuid(writer, pid, NULL);
}

static void put_time_if_known(struct buffer *out, uint32_t number, int64_t time)
{
	if (time != NO_TIME)
		proto_number(out, number, timestamp_of(time));
}

static void describe_thread(struct writer *writer, int64_t time, const struct thread *thread)
{
	const struct thread_track *track = &writer->threads.items[thread->index];
	const struct descriptor opened =
		descriptor_open(writer, time, track->uuid, track->process_uuid);
	struct buffer *out = &writer->packets;
	size_t message = proto_open(out, TRACK_THREAD);

	proto_signed(out, THREAD_PID, pid_of(thread));
	proto_signed(out, THREAD_TID, thread->tid);
	if (thread->name)
		proto_text(out, THREAD_NAME, name_text(thread->name));
	proto_close(out, message);

	message = proto_open(out, OWN_FIELD);
	proto_flag(out, OWN_LACKS_PROCESS, thread->pid == NO_ID);
	proto_flag(out, OWN_IS_LATER_LIFE, track->is_later_life);
	proto_flag(out, OWN_IS_COMMAND, thread == writer->facts->command);
	if (thread->creator)
		proto_signed(out, OWN_CREATOR, thread->creator->tid);
	put_time_if_known(out, OWN_LEFT, thread->left);
	put_time_if_known(out, OWN_LAST_SEEN, thread->last_seen);
	proto_close(out, message);
	descriptor_close(writer, opened);
}

static bool waits_for_end(const struct writer *writer, const struct thread *thread)
{
	return writer->threads.items[thread->index].is_later_life ||
	       writer->threads.items[leader_of(thread)->index].is_later_life;
}

/*
 * Perfetto takes a second descriptor of an id for a new thread from its time on. That time must be
 * just before the thread's first event, which is known only at the end.
 */
static void use_thread(struct writer *writer, const struct thread *thread, int64_t time)
{
	const struct thread *leader = leader_of(thread);
	struct thread_track *track = &writer->threads.items[thread->index],
			    *process = &writer->threads.items[leader->index];

	if (track->uuid) {
		track->first_use = MIN(track->first_use, time);
		return;
	}
	if (!process->process_uuid)
		process->process_uuid =
			process->is_later_life
				? ++writer->last_uuid
				: first_process_uuid(writer, pid_of(thread), leader->name);
	track->uuid = ++writer->last_uuid;
	track->process_uuid = process->process_uuid;
	track->first_use = waits_for_end(writer, thread) ? time : INT64_MIN;
	track->scheduling_time = NO_TIME;
	if (!waits_for_end(writer, thread))
		describe_thread(writer, beginning(writer), thread);
}

struct thread_track *thread_track_slowly(struct writer *writer, const struct thread *thread,
					 int64_t time)
{
	const struct thread *leader = leader_of(thread);
	const uint32_t greatest = MAX(MAX(thread->index, leader->index), leader_of(leader)->index);

	if (!array_reserve(&writer->threads, (size_t)greatest + 1, writer->error))
		return &writer->spare_thread;
	writer->threads.count = MAX(writer->threads.count, (size_t)greatest + 1);
	use_thread(writer, leader, time);
	use_thread(writer, thread, time);
	return &writer->threads.items[thread->index];
}

uint32_t group_uuid(struct writer *writer, enum track_group group)
{
	static const char *const names[] = {
		[GROUP_FRAMES] = "Frames",	 [GROUP_GPU] = "GPU",
		[GROUP_DISPLAYS] = "Displays",	 [GROUP_COUNTERS] = "Machine",
		[GROUP_RECORDING] = "Recording",
	};
	struct descriptor opened;

	if (!writer->groups[group]) {
		writer->groups[group] = ++writer->last_uuid;
		opened = descriptor_open(writer, beginning(writer), writer->groups[group], 0);
		proto_text(&writer->packets, TRACK_NAME, text_of(names[group]));
		proto_number(&writer->packets, TRACK_CHILD_ORDERING, EXPLICIT_CHILD_ORDER);
		proto_signed(&writer->packets, TRACK_SIBLING_RANK, (int64_t)group - GROUP_COUNT);
		descriptor_close(writer, opened);
	}
	return writer->groups[group];
}

struct track *track_find(struct writer *writer, enum track_kind kind, uint32_t a, uint64_t b)
{
	const uint64_t key = (uint64_t)kind << 32 | a;
	struct track *track = map_get(&writer->tracks, key, b);

	if (!track && (track = arena_allocate(&writer->arena, sizeof(*track), writer->error)) &&
	    !map_put(&writer->tracks, key, b, track, writer->error))
		return NULL;
	return track;
}

void track_describe(struct writer *writer, struct track *track, uint32_t parent, int32_t rank)
{
	const struct text label = buffer_text(&writer->label);
	char *name = arena_allocate(&writer->arena, label.length, writer->error);

	track->name = name ? (struct text){ memcpy(name, label.data, label.length), label.length }
			   : TEXT("");
	track->parent = parent;
	track->rank = rank;
	buffer_clear(&writer->label);
}

struct lane *track_add_lane(struct writer *writer, struct track *track, struct text more)
{
	const struct thread_track *lender =
		track->borrows_from && !track->lanes.count
			? &writer->threads.items[track->borrows_from->index]
			: NULL;
	struct lane *lane = array_push(&track->lanes, writer->error);
	struct descriptor opened;

	if (lane && lender && !lender->has_nested_zones) {
		lane->uuid = lender->uuid;
		lane->is_borrowed = true;
	} else if (lane) {
		lane->uuid = ++writer->last_uuid;
		/* An earlier time would make Perfetto begin its parent, which may be a later life.
		 */
		opened = descriptor_open(writer, writer->facts->events ? writer->facts->end : 0,
					 lane->uuid, track->parent);
		proto_text(&writer->packets, TRACK_NAME, track->name);
		proto_signed(&writer->packets, TRACK_SIBLING_RANK, track->rank);
		buffer_put(&writer->packets, more);
		descriptor_close(writer, opened);
	}
	return lane;
}

uint32_t track_uuid(struct writer *writer, struct track *track)
{
	return track && (track->lanes.count || track_add_lane(writer, track, TEXT("")))
		       ? track->lanes.items[0].uuid
		       : 0;
}

struct track *track_under_thread(struct writer *writer, enum track_kind kind,
				 const struct thread *thread, int64_t time, const char *name)
{
	const uint32_t parent = thread_track(writer, thread, time)->uuid;
	struct track *track = track_find(writer, kind, thread->index, 0);

	if (track && !track->name.data) {
		buffer_put(&writer->label, text_of(name));
		track_describe(writer, track, parent, (int32_t)kind);
		track->borrows_from = kind == TRACK_OF_ZONES ? thread : NULL;
	}
	return track;
}

struct track *track_of_recording(struct writer *writer, enum track_kind kind, const char *name)
{
	struct track *track = track_find(writer, kind, 0, 0);

	if (track && !track->name.data) {
		buffer_put(&writer->label, text_of(name));
		track_describe(writer, track, group_uuid(writer, GROUP_RECORDING), (int32_t)kind);
	}
	return track;
}

static void describe_later_lives(struct writer *writer)
{
	const size_t count = MIN(writer->facts->threads.count, writer->threads.count);

	for (size_t i = 0; i < count; i++) {
		const struct thread *thread = writer->facts->threads.items[i];
		const struct thread_track *track = &writer->threads.items[i];

		if (!track->uuid || !waits_for_end(writer, thread))
			continue;
		if (thread == leader_of(thread))
			describe_process(writer, track->first_use - 1, track->process_uuid,
					 pid_of(thread), thread->name);
		describe_thread(writer, track->first_use - 1, thread);
	}
}

void tracks_finish(struct writer *writer)
{
	struct track *track;

	if (!writer->error->failed)
		describe_later_lives(writer);
	for (size_t at = 0; (track = map_next(&writer->tracks, &at));) {
		for (size_t i = 0; i < track->lanes.count; i++)
			free(track->lanes.items[i].ends.items);
		free(track->lanes.items);
	}
	map_finish(&writer->tracks);
	id_table_finish(&writer->processes);
	free(writer->process_uuids.items);
	free(writer->threads.items);
}
