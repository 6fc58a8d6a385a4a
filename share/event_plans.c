#include "share/event_plans.h"

#include <stdio.h>

#include "parser/decode/decoders.h"

#define IS_IN(text, list) is_in(text, list, ARRAY_SIZE(list))

enum trust {
	TRUST_NONE,
	TRUST_NUMBERS,
	TRUST_DEVICES, /* its text names hardware */
	TRUST_ASKED,   /* --keep names it */
};

static const struct {
	const char *system, *name;
	enum event_fate fate;
} special_events[] = {
	{ "ftrace", "print", EVENT_MARKER },
	{ "ftrace", "kernel_stack", EVENT_KERNEL_STACK },
	{ "tracemark", "sample", EVENT_SAMPLE },
	{ "tracemark", "sample_gap", EVENT_COPIED },
	{ "tracemark", "batched_marker", EVENT_MARKER },
	{ "tracemark", "batched_zone", EVENT_BATCHED_ZONE },
	{ "tracemark", "batch_gap", EVENT_BATCH_GAP },
	{ NULL, "top_level_marker", EVENT_MARKER },
};

/* Their numbers tell when things happened. Those of others may be keys pressed, or addresses. */
static const char *const timing_systems[] = {
	"sched", "task", "timer", "power", "vmscan", "compaction", "workqueue", "ipi", "cpuhp",
};
/* So are those of the GPU drivers that have decoders. */
static const char *const device_systems[] = {
	"irq", "dma_fence", "fence", "drm", "gpu_scheduler", "thermal", "thermal_power_allocator",
};
static const char *const device_fields[] = {
	"name",
	"driver",
	"ring",
	"dev",
	"device_id",
	"thermal_zone",
	"type",
	"old_placement_name",
	"new_placement_name",
};
static const char *const code_fields[] = { "function", "func", "ip", "caller", "call_site" };

static bool is_in(struct text text, const char *const *list, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (text_equals(text, text_of(list[i])))
			return true;
	return false;
}

static bool ends_with(struct text text, struct text end)
{
	return text.length >= end.length &&
	       text_equals(text_skip(text, text.length - end.length), end);
}

static bool is_event(const struct format *format, const char *system, const char *name)
{
	return (!system || text_equals(format->system, text_of(system))) &&
	       text_equals(format->name, text_of(name));
}

static enum trust trust_by_decoders(const struct format *format, bool *is_decoded)
{
	enum trust trust = TRUST_NONE;

	for (const struct decoder_set *const *set = decoder_sets; *set; set++) {
		for (const struct event_decoder *decoder = (*set)->decoders; decoder->name;
		     decoder++) {
			*is_decoded |= is_event(format, decoder->system, decoder->name);
			if ((*set)->topic && decoder->system &&
			    text_equals(format->system, text_of(decoder->system)))
				trust = TRUST_DEVICES;
		}
	}
	return *is_decoded ? MAX(trust, TRUST_NUMBERS) : trust;
}

static enum trust trust_of(struct programs *programs, const struct format *format,
			   struct event_plan *plan)
{
	const enum trust trust = trust_by_decoders(format, &plan->is_decoded);

	/* trace_printk() and raw markers pack their text where no format shows it. */
	if (text_equals(format->system, TEXT("ftrace")))
		return TRUST_NONE;
	if (keep_rules_match(programs, plan->name->data, true))
		return TRUST_ASKED;
	/* A probe can be put in any system. */
	if (format_field(format, TEXT("__probe_ip")) || format_field(format, TEXT("__probe_func")))
		return TRUST_NONE;
	if (IS_IN(format->system, device_systems))
		return TRUST_DEVICES;
	return IS_IN(format->system, timing_systems) ? MAX(trust, TRUST_NUMBERS) : trust;
}

/* "prev_comm" goes with "prev_pid", and "newcomm" and "filename" with "pid". */
static const struct field *thread_id_for(const struct format *format, struct text name)
{
	const struct format_field *id;
	char wanted[64] = "pid";

	if (ends_with(name, TEXT("_comm")))
		snprintf(wanted, sizeof(wanted), "%.*spid", (int)(name.length - strlen("comm")),
			 name.data);
	id = format_field(format, text_of(wanted));
	return id ? &id->field : NULL;
}

static struct field_plan plan_text(const struct format *format, struct text name, enum trust trust)
{
	if (ends_with(name, TEXT("comm")) ||
	    (is_event(format, "sched", "sched_process_exec") && trust != TRUST_ASKED &&
	     text_equals(name, TEXT("filename"))))
		return (struct field_plan){ FIELD_THREAD_NAME, thread_id_for(format, name) };
	if (trust >= TRUST_DEVICES && text_equals(name, TEXT("timeline")))
		return (struct field_plan){ .treatment = FIELD_TIMELINE };
	if (trust == TRUST_ASKED)
		return (struct field_plan){ .treatment = FIELD_FREE_TEXT };
	if ((trust == TRUST_DEVICES && IS_IN(name, device_fields)) ||
	    text_equals(name, TEXT("rwbs")))
		return (struct field_plan){ .treatment = FIELD_DEVICE_NAME };
	return (struct field_plan){ .treatment = FIELD_ZEROED };
}

static enum field_treatment treat_number(const struct format_field *field, enum event_fate fate)
{
	const struct text name = text_of(field->name);

	if (fate == EVENT_SAMPLE && text_equals(name, TEXT("stack")))
		return FIELD_SAMPLED_STACK;
	if (IS_IN(name, code_fields))
		return FIELD_CODE;
	if (field->is_pointer)
		return FIELD_POINTER;
	/* Bytes may be text, or the members of a structure. */
	if (field->field.kind >= FIELD_ARRAY)
		return field->element_size >= sizeof(uint32_t) ? FIELD_NUMBER : FIELD_ZEROED;
	return text_equals(name, TEXT("pid")) || ends_with(name, TEXT("_pid")) ? FIELD_THREAD_ID
									       : FIELD_NUMBER;
}

struct event_plan plan_event(struct programs *programs, const struct format *format)
{
	struct error *error = programs->scrubber->error;
	struct event_plan plan = { .fate = EVENT_DROPPED };
	char name[256] = "events without a format";
	enum trust trust;

	if (format)
		snprintf(name, sizeof(name), "%.*s:%.*s", TEXT_ARGS(format->system),
			 TEXT_ARGS(format->name));
	plan.name = names_intern(&programs->names, text_of(name), error);
	if (!format)
		return plan;
	trust = trust_of(programs, format, &plan);
	if (trust != TRUST_NONE)
		plan.fate = EVENT_COPIED;
	for (size_t i = 0; i < ARRAY_SIZE(special_events); i++)
		if (is_event(format, special_events[i].system, special_events[i].name))
			plan.fate = special_events[i].fate;

	plan.fields =
		arena_allocate(&programs->arena, format->field_count * sizeof(*plan.fields), error);
	if (!plan.fields)
		plan.fate = EVENT_DROPPED;
	for (size_t i = 0; plan.fields && i < format->field_count; i++) {
		const struct format_field *field = &format->fields[i];

		if (field->is_text && field->field.kind >= FIELD_ARRAY)
			plan.fields[i] = plan_text(format, text_of(field->name), trust);
		else
			plan.fields[i].treatment = treat_number(field, plan.fate);
	}
	return plan;
}
