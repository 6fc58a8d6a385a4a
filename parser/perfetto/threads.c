/* Processes, threads and tracks: process trees, and descriptors. */
#include "format/perfetto_extensions.h"
#include "parser/perfetto/reader.h"

#define KERNEL_NAME_LENGTH 15
/* Tracks may be each other's parents in a damaged file. */
#define DEEPEST_TRACK 64
#define MOST_LIVES_BACK 256

enum {
	NAMES_PROCESS = 1, /* the name is that of the thread's process */
	IS_LATER_LIFE = 2,
	IS_COMMAND = 4,
};

/* `detail` has those bits. */
struct thread_item {
	struct item item;
	const struct name *name; /* or NULL */
	int32_t tid, pid;
	/* Only our own export has these. */
	int32_t creator;
	int64_t left, last_seen;
};

struct long_name {
	struct thread *leader;
	const struct name *name;
};

struct birth {
	int64_t time;
	const struct thread *earlier; /* that had its id, or NULL */
};

static int32_t id_of(struct wire_field field)
{
	return field.value && field.value <= INT32_MAX ? (int32_t)field.value : NO_ID;
}

static struct thread_item *add_thread(struct reader *reader, const struct packet *packet,
				      int32_t tid, int32_t pid, struct text name)
{
	const int64_t time = packet->time != NO_TIME ? packet->time : reader->latest_time;
	struct thread_item *item =
		tid != NO_ID ? items_add(&reader->items, time, ITEM_THREAD, sizeof(*item)) : NULL;

	if (item)
		*item = (struct thread_item){
			item->item, name.length ? catalog_name(reader->catalog, name) : NULL,
			tid,	    pid,
			NO_ID,	    NO_TIME,
			NO_TIME
		};
	return item;
}

/* A kernel thread's name may have a '/' too, but does not begin with one. */
static struct text program_name(struct text command)
{
	if (text_starts_with(command, TEXT("/")) || text_starts_with(command, TEXT(".")))
		for (struct text folder; text_take_until(&command, '/', &folder);)
			continue;
	return command;
}

static void add_process(struct reader *reader, const struct packet *packet, int32_t pid,
			struct text name)
{
	struct thread_item *item = add_thread(reader, packet, pid, pid, name);

	if (item)
		item->item.detail = NAMES_PROCESS;
}

void scan_process_tree(struct reader *reader, const struct packet *packet)
{
	struct cursor tree = packet->payload;

	for (struct wire_field entry; wire_next(&tree, &entry);) {
		const struct cursor bytes = entry.bytes;

		if (entry.number == TREE_PROCESS)
			add_process(
				reader, packet, id_of(wire_find(bytes, TREE_PROCESS_PID)),
				program_name(clipped_text(wire_find(bytes, TREE_PROCESS_CMDLINE))));
		else if (entry.number == TREE_THREAD)
			add_thread(reader, packet, id_of(wire_find(bytes, TREE_THREAD_TID)),
				   id_of(wire_find(bytes, TREE_THREAD_TGID)),
				   clipped_text(wire_find(bytes, TREE_THREAD_NAME)));
	}
}

static int32_t describe_process(struct reader *reader, const struct packet *packet,
				struct cursor descriptor)
{
	const int32_t pid = id_of(wire_find(descriptor, PROCESS_PID));
	const struct text name = clipped_text(wire_find(descriptor, PROCESS_NAME));

	/* Our own export describes each process's first thread, and some of its pids are made up.
	 */
	if (!reader->is_own)
		add_process(reader, packet, pid,
			    name.length ? name
					: program_name(clipped_text(
						  wire_find(descriptor, PROCESS_CMDLINE))));
	return pid;
}

static int64_t own_time(struct wire_field field)
{
	return field.number && field.value < (uint64_t)TIME_LIMIT ? (int64_t)field.value : NO_TIME;
}

static void describe_thread(struct reader *reader, const struct packet *packet,
			    struct cursor descriptor, struct cursor own)
{
	struct wire_field fields[THREAD_REFERENCE_US + 1], ours[OWN_IS_COMMAND + 1];
	struct sequence *sequence = packet->sequence;
	struct thread_item *item;

	WIRE_SORT(descriptor, fields);
	WIRE_SORT(own, ours);
	/* Our own export also describes the idle thread. */
	sequence->tid =
		reader->is_own ? (int32_t)fields[THREAD_TID].value : id_of(fields[THREAD_TID]);
	sequence->pid = ours[OWN_LACKS_PROCESS].value ? NO_ID : id_of(fields[THREAD_PID]);
	if (fields[THREAD_REFERENCE_US].number)
		sequence->legacy_time = fields[THREAD_REFERENCE_US].value * NS_PER_US;
	item = add_thread(reader, packet, sequence->tid, sequence->pid,
			  clipped_text(fields[THREAD_NAME]));
	if (item && reader->is_own) {
		item->item.detail = (uint8_t)((ours[OWN_IS_LATER_LIFE].value ? IS_LATER_LIFE : 0) |
					      (ours[OWN_IS_COMMAND].value ? IS_COMMAND : 0));
		item->creator = ours[OWN_CREATOR].number ? (int32_t)ours[OWN_CREATOR].value : NO_ID;
		item->left = own_time(ours[OWN_LEFT]);
		item->last_seen = own_time(ours[OWN_LAST_SEEN]);
	}
}

void scan_process_descriptor(struct reader *reader, const struct packet *packet)
{
	describe_process(reader, packet, packet->payload);
}

void scan_thread_descriptor(struct reader *reader, const struct packet *packet)
{
	describe_thread(reader, packet, packet->payload, (struct cursor){ 0 });
}

static void describe_counter(struct reader *reader, struct track *track, struct cursor descriptor)
{
	static const char *const units[] = { "", "ns", "count", "bytes" };
	struct wire_field fields[COUNTER_UNIT_NAME + 1];
	struct text unit;

	WIRE_SORT(descriptor, fields);
	unit = clipped_text(fields[COUNTER_UNIT_NAME]);
	if (!unit.length && fields[COUNTER_UNIT].value < ARRAY_SIZE(units))
		unit = text_of(units[fields[COUNTER_UNIT].value]);
	track->unit = unit.length ? catalog_name(reader->catalog, unit) : NULL;
	track->multiplier = (int64_t)fields[COUNTER_MULTIPLIER].value;
	track->is_builtin_counter = fields[COUNTER_BUILTIN_TYPE].value;
	track->is_incremental = fields[COUNTER_IS_INCREMENTAL].value;
}

static void read_meaning(struct reader *reader, struct track *track, struct cursor own)
{
	struct counter_meaning *meaning =
		arena_allocate(&reader->arena, sizeof(*meaning), reader->error);
	struct wire_field fields[OWN_COUNTER_PROCESS + 1];

	WIRE_SORT(own, fields);
	if (!meaning || fields[OWN_COUNTER_ROLE].value > COUNTER_TOO_HOT)
		return;
	*meaning = (struct counter_meaning){
		.role = (enum counter_role)fields[OWN_COUNTER_ROLE].value,
		.cpu = (uint32_t)fields[OWN_COUNTER_CPU].value,
		.subject = catalog_name(reader->catalog, clipped_text(fields[OWN_COUNTER_SUBJECT])),
		.process = id_of(fields[OWN_COUNTER_PROCESS]),
	};
	track->meaning = meaning;
}

static struct track *track_of(struct reader *reader, uint64_t uuid)
{
	struct track *track = map_get(&reader->tracks, uuid, 0);

	if (track)
		return track;
	if (reader->tracks.count == MAX_PERFETTO_TRACKS) {
		error_set(reader->error, "it has more than %d tracks, which is the limit",
			  MAX_PERFETTO_TRACKS);
		return NULL;
	}
	track = arena_allocate(&reader->arena, sizeof(*track), reader->error);
	if (!track || !map_put(&reader->tracks, uuid, 0, track, reader->error))
		return NULL;
	track->pid = track->tid = NO_ID;
	return track;
}

void scan_track_descriptor(struct reader *reader, const struct packet *packet)
{
	static const uint32_t names[] = { TRACK_ATRACE_NAME, TRACK_STATIC_NAME, TRACK_NAME };
	const struct cursor own = wire_find(packet->payload, OWN_FIELD).bytes;
	struct wire_field fields[TRACK_ATRACE_NAME + 1];
	struct track *track;

	WIRE_SORT(packet->payload, fields);
	if (!(track = track_of(reader, fields[TRACK_UUID].value)))
		return;
	track->parent = fields[TRACK_PARENT_UUID].value;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (fields[names[i]].number)
			track->name = catalog_name(reader->catalog, clipped_text(fields[names[i]]));
	if (fields[TRACK_THREAD].number) {
		describe_thread(reader, packet, fields[TRACK_THREAD].bytes, own);
		track->tid = packet->sequence->tid;
		track->pid = packet->sequence->pid;
	} else if (fields[TRACK_PROCESS].number) {
		track->pid = describe_process(reader, packet, fields[TRACK_PROCESS].bytes);
	} else if (fields[TRACK_COUNTER].number) {
		describe_counter(reader, track, fields[TRACK_COUNTER].bytes);
		if (own.left && reader->is_own)
			read_meaning(reader, track, own);
	}
}

const struct track *track_owner(const struct reader *reader, uint64_t uuid)
{
	const struct track *track;

	for (int depth = 0;
	     uuid && depth < DEEPEST_TRACK && (track = map_get(&reader->tracks, uuid, 0));
	     depth++, uuid = track->parent)
		if (track->tid != NO_ID || track->pid != NO_ID)
			return track;
	return NULL;
}

static void keep_long_name(struct replay *replay, struct thread *leader, const struct name *name)
{
	struct long_name *kept =
		array_at(&replay->long_names, leader->index, replay->catalog->error);

	if (kept)
		*kept = (struct long_name){ leader, name };
}

static void begin_later_life(struct replay *replay, int32_t tid, int64_t time)
{
	const struct thread *earlier = thread_of(replay->catalog, tid),
			    *later = thread_born(replay->catalog, tid);
	struct birth *birth = array_at(&replay->births, later->index, replay->catalog->error);

	if (birth && later != earlier)
		*birth = (struct birth){ time, earlier };
}

const struct thread *thread_at_time(struct replay *replay, int32_t tid, int64_t time)
{
	const struct thread *thread = thread_of(replay->catalog, tid);

	for (int i = 0; i < MOST_LIVES_BACK && thread->index < replay->births.count; i++) {
		const struct birth *birth = &replay->births.items[thread->index];

		if (!birth->earlier || birth->time <= time)
			break;
		thread = birth->earlier;
	}
	return thread;
}

void play_thread(struct replay *replay, const struct item *item)
{
	const struct thread_item *described = (const void *)item;
	struct catalog *catalog = replay->catalog;
	struct thread *thread;

	if (item->detail & IS_LATER_LIFE)
		begin_later_life(replay, described->tid, item->time);
	if (!catalog->surveying)
		return;
	thread =
		thread_listed(catalog, described->tid, described->pid,
			      item->detail & NAMES_PROCESS ? TEXT("") : name_text(described->name));
	if (item->detail & NAMES_PROCESS && described->name)
		keep_long_name(replay, thread, described->name);
	if (item->detail & IS_COMMAND)
		catalog->facts.command = thread;
	if (described->creator != NO_ID)
		thread->creator = thread_listed(catalog, described->creator, NO_ID, TEXT(""));
	thread->left = MAX(thread->left, described->left);
	thread->last_seen = MAX(thread->last_seen, described->last_seen);
}

/* A process is named after its first thread. The kernel cuts that name, and Android its start. */
void threads_give_long_names(struct replay *replay)
{
	for (size_t i = 0; i < replay->long_names.count; i++) {
		const struct long_name *kept = &replay->long_names.items[i];
		const struct text short_name = name_text(kept->leader ? kept->leader->name : NULL);

		if (kept->leader &&
		    (!short_name.length || (short_name.length == KERNEL_NAME_LENGTH &&
					    text_find(name_text(kept->name), short_name))))
			thread_give_name(replay->catalog, kept->leader, name_text(kept->name));
	}
}
