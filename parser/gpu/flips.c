/*
 * A vblank's handler delivers every wait that is due, and only then logs the vblank. So a delivery
 * that comes after its vblank is a flip. An early one is a wait, or a flip of a driver that leaves
 * its flips to that handler.
 */
#include "parser/gpu/flips.h"

#include "parser/timeline/displays.h"

/* Keys of the catalog's findings. */
#define OF_DISPLAY JOB_FAMILY('f', 'l', 'd')
#define OF_CLIENT JOB_FAMILY('f', 'l', 'c')

/* So many odd deliveries prove nothing: their waits may be from before the trace. */
#define FEW 2
#define START_OF_TRACE_NS (50 * NS_PER_MS)

/* What an early delivery is. */
enum rule {
	EARLY_IS_FLIP,
	EARLY_IS_WAIT,
	EARLY_NEEDS_COMMIT,
	EARLY_IS_UNKNOWN,
};

/* What the survey learns of one display. */
struct evidence {
	enum rule rule;
	bool has_vblanks, is_shared, has_commits, has_announced_waits;
	uint64_t early;	      /* deliveries before their vblank, or of one that is not logged */
	uint64_t in_handler;  /* those of them whose vblank then came */
	uint64_t beside_flip; /* those of them whose vblank had a later delivery too */
	uint64_t crowded;     /* vblanks with several early deliveries, and no later one */
};

/* Where a pass is on one display. */
struct progress {
	const struct name *display;
	struct evidence *evidence;
	bool has_vblank;
	bool knows_interrupts; /* Perfetto's text shows every event as a thread's */
	uint32_t vblank_seq, early_seq;
	uint64_t early;	     /* deliveries for `early_seq`, whose vblank is yet to come */
	uint64_t in_handler; /* of the latest vblank, until a later delivery comes */
};

static struct evidence *evidence_of(struct catalog *catalog, const struct name *display)
{
	struct evidence *evidence = map_get(&catalog->findings, OF_DISPLAY, display->index);

	if (!evidence &&
	    (evidence = arena_allocate(&catalog->arena, sizeof(*evidence), catalog->error)))
		map_put(&catalog->findings, OF_DISPLAY, display->index, evidence, catalog->error);
	return evidence;
}

/* NULL if memory runs out. */
static struct progress *progress_of(struct flips *flips, const struct event *event,
				    const struct name *display)
{
	struct timeline *timeline = flips->timeline = event->timeline;
	struct progress *progress = map_get(&flips->by_display, display->index, 0);

	if (progress)
		return progress;
	progress = arena_allocate(&flips->arena, sizeof(*progress), timeline->error);
	if (!progress || !(progress->evidence = evidence_of(timeline->catalog, display)))
		return NULL;
	progress->display = display;
	map_put(&flips->by_display, display->index, 0, progress, timeline->error);
	return progress;
}

/* A vblank shows one new picture at most, so a second delivery gives a wait away. */
static bool has_hidden_waits(const struct evidence *evidence, const struct catalog *catalog,
			     bool has_x_server)
{
	const bool has_doubles = evidence->beside_flip + evidence->crowded > FEW;

	/* Where events were lost, announcements may be among them. */
	if (evidence->has_announced_waits)
		return has_doubles && !catalog->facts.gaps;
	return has_doubles || has_x_server;
}

static enum rule choose_rule(const struct evidence *evidence, const struct catalog *catalog,
			     bool has_x_server)
{
	if (!evidence->early || !has_hidden_waits(evidence, catalog, has_x_server))
		return EARLY_IS_FLIP;
	/* Without their vblanks, deliveries that came later cannot be told from early ones. */
	if (evidence->early - evidence->in_handler > FEW + evidence->early / 100)
		return EARLY_IS_UNKNOWN;
	/* Commits name a device, but vblanks do not. */
	if (evidence->has_commits && !evidence->is_shared)
		return EARLY_NEEDS_COMMIT;
	/* Most early ones are proven to be waits, and no flip seems ever to come beside them. */
	if (evidence->beside_flip > evidence->early / 2 && evidence->crowded <= FEW)
		return EARLY_IS_WAIT;
	return EARLY_IS_UNKNOWN;
}

/* A growing trace goes by the evidence so far, and never gives up. */
static void update_rule(struct evidence *evidence, const struct catalog *catalog)
{
	const enum rule rule = choose_rule(evidence, catalog, false);

	evidence->rule = rule == EARLY_IS_UNKNOWN ? EARLY_IS_FLIP : rule;
}

void flips_note_vblank(struct flips *flips, const struct event *event, const struct name *display,
		       const struct name *shared, uint32_t seq)
{
	struct progress *progress = progress_of(flips, event, display), *other;

	if (!progress)
		return;
	if (event->timeline->catalog->surveying) {
		struct evidence *evidence = progress->evidence;

		evidence->has_vblanks = true;
		evidence->crowded += progress->in_handler > 1;
		progress->in_handler = progress->early_seq == seq ? progress->early : 0;
		evidence->in_handler += progress->in_handler;
		progress->early = 0;
		if (shared && (other = progress_of(flips, event, shared)))
			other->evidence->is_shared = true;
		update_rule(evidence, event->timeline->catalog);
	}
	progress->has_vblank = true;
	progress->knows_interrupts = event->context != WAKE_THREAD;
	progress->vblank_seq = seq;
}

void flips_note_announced_wait(struct flips *flips, const struct event *event,
			       const struct name *display, uint64_t client)
{
	struct catalog *catalog = event->timeline->catalog;
	struct progress *progress = progress_of(flips, event, display);

	if (progress && event->timeline->catalog->surveying) {
		progress->evidence->has_announced_waits = true;
		map_put(&catalog->findings, OF_CLIENT, client, progress->evidence, catalog->error);
	}
}

void flips_note_commit(const struct event *event, const struct name *display)
{
	struct timeline *timeline = event->timeline;
	struct evidence *evidence = evidence_of(timeline->catalog, display);

	if (timeline->displays)
		display_commit(timeline->displays, display);
	if (evidence)
		evidence->has_commits = true;
}

static bool is_x_server(const struct thread *thread)
{
	const struct text name = name_text(thread->name);

	return text_equals(name, TEXT("X")) || text_equals(name, TEXT("Xorg")) ||
	       text_equals(name, TEXT("Xorg.bin"));
}

static void count_delivery(struct progress *progress, uint32_t seq, bool is_early)
{
	struct evidence *evidence = progress->evidence;

	if (is_early) {
		evidence->early++;
		progress->early = progress->early_seq == seq ? progress->early + 1 : 1;
		progress->early_seq = seq;
	} else {
		evidence->beside_flip += progress->in_handler;
		progress->in_handler = 0;
	}
}

/* A client that announces its waits may have announced this one just before the trace began. */
static bool may_answer_earlier_wait(const struct progress *progress, const struct event *event,
				    const struct delivery *delivery)
{
	const struct catalog *catalog = event->timeline->catalog;

	return progress->evidence->has_vblanks && !progress->has_vblank &&
	       event->time - catalog->facts.start < START_OF_TRACE_NS &&
	       map_get(&catalog->findings, OF_CLIENT, delivery->client);
}

static bool early_is_flip(const struct progress *progress, const struct event *event,
			  const struct delivery *delivery, bool was_committed)
{
	if (progress->evidence->rule == EARLY_NEEDS_COMMIT)
		return was_committed;
	return progress->evidence->rule == EARLY_IS_FLIP &&
	       !may_answer_earlier_wait(progress, event, delivery);
}

/* A wait for a vblank that has passed is answered at once, in the thread that asks. */
static bool is_answered_at_once(const struct progress *progress, const struct event *event)
{
	return progress->knows_interrupts && event->context == WAKE_THREAD &&
	       is_x_server(event->thread);
}

void flips_note_delivery(struct flips *flips, const struct event *event,
			 const struct delivery *delivery)
{
	struct displays *displays = event->timeline->displays;
	struct progress *progress = progress_of(flips, event, delivery->display);
	/* Drivers without vblanks give every flip the number 0, and take no waits. */
	const bool may_be_wait = delivery->seq && !delivery->is_kernels_own;
	bool is_early, was_committed;

	if (!progress)
		return;
	is_early = !progress->has_vblank || delivery->seq != progress->vblank_seq;
	if (may_be_wait && !is_early && is_answered_at_once(progress, event))
		return;
	if (may_be_wait && event->timeline->catalog->surveying)
		count_delivery(progress, delivery->seq, is_early);
	if (!displays || progress->evidence->rule == EARLY_IS_UNKNOWN)
		return;
	was_committed = display_take_commit(displays, delivery->display);
	if (!may_be_wait || !is_early || early_is_flip(progress, event, delivery, was_committed))
		display_flip(displays, delivery->display, event->time,
			     delivery->seq ? &delivery->seq : NULL);
}

/* An X server that does nothing, as on another console, asks for no vblanks. */
static bool x_server_is_active(const struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->facts.threads.count; i++) {
		struct thread *thread = catalog->facts.threads.items[i];

		if (is_x_server(thread) && container_of(thread, struct thread_life, thread)->active)
			return true;
	}
	return false;
}

static void choose_rules(struct flips *flips, struct catalog *catalog)
{
	const bool has_x_server = x_server_is_active(catalog);
	size_t position = 0;

	for (struct progress *progress; (progress = map_next(&flips->by_display, &position));) {
		progress->evidence->rule = choose_rule(progress->evidence, catalog, has_x_server);
		if (progress->evidence->rule == EARLY_IS_UNKNOWN)
			catalog_warn(
				catalog,
				"the flips of display %s cannot be told from waits for its vblanks, so none are listed",
				progress->display->data);
	}
}

void flips_finish(struct flips *flips)
{
	if (flips->timeline && flips->timeline->catalog->surveying)
		choose_rules(flips, flips->timeline->catalog);
	map_finish(&flips->by_display);
	arena_finish(&flips->arena);
}
