#include "cli/watch.h"

#include <errno.h>
#include <signal.h>

#include "common/units.h"
#include "format/marker_text.h"
#include "recorder/threads.h"

#define HEAVIEST_BURDEN 8192
/* Beyond the longest limit, so that the successor has met each program's main frame set. */
#define HANDOVER_MARGIN NS_PER_S

static struct trigger_watch *watch_of(struct page_observer *observer)
{
	return container_of(observer, struct trigger_watch, observer);
}

static struct trigger_watch *watch_if_in_charge(struct evaluator_client *client,
						const struct evaluator *evaluator)
{
	struct trigger_watch *watch = container_of(client, struct trigger_watch, client);

	return evaluator == watch->evaluator ? watch : NULL;
}

static void on_trigger(struct evaluator_client *client, const struct evaluator *evaluator,
		       const struct trigger *trigger)
{
	const struct trigger_watch *watch = watch_if_in_charge(client, evaluator);

	if (watch)
		flight_trigger(watch->flight, trigger);
}

static void on_marker(struct evaluator_client *client, const struct evaluator *evaluator,
		      const struct message *marker)
{
	struct trigger_watch *watch = watch_if_in_charge(client, evaluator);

	if (!watch)
		return;
	earlier_markers_take(&watch->earlier, marker, watch->error);
	if (!watch->has_presents)
		watch->has_presents = marker_tag(marker->text) == TRACEMARK_TAG_PRESENT;
}

static void on_thread_exit(struct evaluator_client *client, const struct evaluator *evaluator,
			   const struct thread *thread, int64_t time)
{
	struct trigger_watch *watch = watch_if_in_charge(client, evaluator);

	if (watch)
		earlier_markers_note_exit(&watch->earlier, thread->tid, time);
}

static void on_last_frame(struct evaluator_client *client, const struct evaluator *evaluator,
			  int64_t start, int64_t time)
{
	const struct trigger_watch *watch = watch_if_in_charge(client, evaluator);

	if (watch)
		flight_excuse_frame(watch->flight, start, time);
}

static bool has_vanished(struct evaluator_client *client, int32_t tid)
{
	const struct trigger_watch *watch = container_of(client, struct trigger_watch, client);

	return !flight_has_kernel_events(watch->flight) && kill(tid, 0) != 0 && errno == ESRCH;
}

static void on_new_thread(struct evaluator_client *client, struct live *live, int32_t tid)
{
	struct recorded_thread thread = { .tid = (uint32_t)tid };

	(void)client;
	recorded_thread_ask_kernel(&thread);
	live_name_thread(live, tid, (int32_t)thread.pid, text_of(thread.name));
}

static void on_open_zone(struct evaluator_client *client, const struct evaluator *evaluator,
			 const struct zone *zone, struct zone_place place)
{
	struct trigger_watch *watch = watch_if_in_charge(client, evaluator);

	if (watch)
		earlier_zones_take(&watch->zones, zone, place, watch->error);
}

static void on_dump(struct evaluator_client *client, const struct evaluator *evaluator,
		    int64_t start, int64_t time)
{
	const struct trigger_watch *watch = watch_if_in_charge(client, evaluator);

	if (watch)
		flight_note_dump(watch->flight, start, time);
}

static struct evaluator *create_evaluator(struct trigger_watch *watch)
{
	return evaluator_create(watch->rules, buffer_text(&watch->front), &watch->client,
				watch->error);
}

static bool begin(struct page_observer *observer, struct flight *flight, struct text front,
		  struct error *error)
{
	struct trigger_watch *watch = watch_of(observer);

	watch->flight = flight;
	watch->error = error;
	buffer_init(&watch->front, error);
	buffer_put(&watch->front, front);
	watch->evaluator = error->failed ? NULL : create_evaluator(watch);
	return watch->evaluator;
}

static void take_page(struct page_observer *observer, uint32_t cpu, struct text page)
{
	const struct trigger_watch *watch = watch_of(observer);

	live_add_page(evaluator_live(watch->evaluator), cpu, page);
	if (watch->successor)
		live_add_page(evaluator_live(watch->successor), cpu, page);
}

static void take_marker(struct page_observer *observer, int64_t time, uint32_t tid,
			struct text text)
{
	const struct trigger_watch *watch = watch_of(observer);

	live_add_marker(evaluator_live(watch->evaluator), time, (int32_t)tid, text);
	if (watch->successor)
		live_add_marker(evaluator_live(watch->successor), time, (int32_t)tid, text);
}

static void advance(struct page_observer *observer, int64_t time, int64_t horizon)
{
	struct trigger_watch *watch = watch_of(observer);

	evaluator_advance(watch->evaluator, time);
	watch->zones.latest_cut = time;
	earlier_zones_forget(&watch->zones, horizon);
	earlier_markers_forget(&watch->earlier, horizon);
	if (watch->successor) {
		evaluator_advance(watch->successor, time);
		if (time >= watch->handover) {
			evaluator_destroy(watch->evaluator);
			watch->evaluator = watch->successor;
			watch->successor = NULL;
		}
	} else if (evaluator_size(watch->evaluator) > HEAVIEST_BURDEN) {
		watch->successor = create_evaluator(watch);
		watch->handover = time + observer->reach + HANDOVER_MARGIN;
	}
}

static void put_parts(struct page_observer *observer, int64_t from, struct buffer *out)
{
	earlier_zones_put_parts(&watch_of(observer)->zones, from, out);
	earlier_markers_put_parts(&watch_of(observer)->earlier, from, out);
}

void trigger_watch_init(struct trigger_watch *watch, const struct trigger_rules *rules)
{
	*watch = (struct trigger_watch){
		.observer = { begin, take_page, take_marker, advance, put_parts,
			      trigger_rules_longest_limit(rules) },
		.client = { on_trigger, on_marker, on_thread_exit, on_last_frame, has_vanished,
			    on_new_thread, on_open_zone, on_dump },
		.rules = rules,
	};
}

void trigger_watch_finish(struct trigger_watch *watch)
{
	evaluator_destroy(watch->successor);
	evaluator_destroy(watch->evaluator);
	earlier_zones_finish(&watch->zones);
	earlier_markers_finish(&watch->earlier);
	buffer_finish(&watch->front);
}
