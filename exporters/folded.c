/* Folded stacks, for flame graphs and speedscope: lines of "THREAD;ROOT;...;LEAF WEIGHT". */
#include "analysis/totals/profile.h"
#include "common/escape.h"
#include "common/suggest.h"
#include "exporters/exporter.h"

static const struct profile *choose_profile(const struct profiles *profiles, const char *event)
{
	for (size_t i = 0; i < profiles->events.count; i++) {
		const struct profile *profile = &profiles->events.items[i];

		if (event ? text_equals(name_text(profile->event), text_of(event))
			  : !profile->is_wait)
			return profile;
	}
	return NULL;
}

static void report_missing(const struct profiles *profiles, const char *event, struct error *error)
{
	struct suggestion suggestion = { .typed = text_of(event) };
	struct buffer known;

	buffer_init(&known, error);
	for (size_t i = 0; i < profiles->events.count; i++) {
		buffer_put(&known, i ? TEXT(", ") : TEXT(""));
		buffer_put(&known, name_text(profiles->events.items[i].event));
		suggestion_consider(&suggestion, name_text(profiles->events.items[i].event));
	}
	error_set(error, "there are no samples of '%s', only of %.*s%s", event,
		  TEXT_ARGS(buffer_text(&known)), suggestion.hint);
	buffer_finish(&known);
}

static void put_thread(struct buffer *out, const struct thread *thread)
{
	struct text name = name_text(thread->name), before;

	if (!name.length)
		buffer_put_i64(out, thread->tid);
	while (text_take_until(&name, ';', &before)) {
		escape_terminal(out, before);
		buffer_put_char(out, ',');
	}
	escape_terminal(out, name);
}

static void put_group(struct buffer *out, const struct sample_group *group)
{
	for (size_t i = 0; i < group->stacks.count; i++) {
		const struct stack_total *total = group->stacks.items[i];

		put_thread(out, group->thread);
		if (name_text(total->stack).length)
			buffer_put_char(out, ';');
		escape_terminal(out, name_text(total->stack));
		buffer_put_char(out, ' ');
		buffer_put_i64(out, total->weight);
		buffer_put_char(out, '\n');
	}
}

static void write_folded(const struct export_request *request)
{
	struct error *error = request->out->error;
	struct profiles profiles;

	if (profiles_gather(&profiles, request->trace, &request->filter, PROFILE_STACKS, error)) {
		const struct profile *profile = choose_profile(&profiles, request->event);

		if (!profile && request->event && profiles.events.count)
			report_missing(&profiles, request->event, error);
		for (size_t i = 0; profile && i < profile->threads.list.count; i++)
			put_group(request->out, profile->threads.list.items[i]);
	}
	profiles_finish(&profiles);
}

const struct exporter folded_exporter = { "folded", write_folded };
