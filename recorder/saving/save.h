/* Turns drained pages, and what the kernel knows about them, into a finished file. */
#pragma once

#include "recorder/kernel/instance.h"
#include "recorder/kernel/machine_counters.h"
#include "recorder/sampling/crash_stacks.h"
#include "recorder/sampling/sampler.h"
#include "recorder/saving/gpu_timing.h"
#include "recorder/saving/host_facts.h"
#include "recorder/saving/marker_load.h"
#include "symbols/demangler.h"

struct recording_totals {
	uint64_t events;
	uint64_t lost_events;
	uint64_t dropped_markers; /* by threads whose batches had no room */
	uint64_t bytes;
	uint32_t silent_topics; /* see struct event_rule */
	bool has_presents;
	struct gpu_timing gpu_timing;
	struct marker_overhead overhead;
	struct error demangling; /* its failure leaves the names as they were */
};

/* What a file is made of. All after the streams may be NULL or empty. */
struct recording {
	const struct layout *layout;
	const struct page_stream *streams;
	struct instance *instance; /* for its statistics, which cover all its life */
	const uint64_t *lost;	   /* in their place: the events that each CPU lost */
	struct sampler *sampler;
	struct crash_stacks *crashes;
	struct demangler demangler;
	struct run_facts run;
	const struct machine_counters *machine;
	struct text parts;	   /* further ones of the private option */
	struct text sites;	   /* of the batches */
	bool is_from_another_boot; /* so the running kernel knows nothing about it */
};

/* Writes from `fd`'s position on, and never seeks. `label` names the file in errors. */
bool save_recording(int fd, const char *label, const struct recording *recording,
		    struct recording_totals *totals, struct error *error);
