/* Stack samples from perf, beside the kernel's events and on their clock. */
#pragma once

#include "recorder/loop.h"
#include "recorder/sampling/sample_log.h"

struct sample_target {
	enum perf_scope scope;
	pid_t pid; /* for SCOPE_PROCESS */
	uid_t uid; /* whom the sampled programs most likely run as */
};

struct sample_summary {
	const char *event; /* that stands for CPU time; NULL if nothing was sampled */
	unsigned int precision;
	bool lacks_kernel;
	struct sample_totals totals;
	int64_t time_without_waits; /* because of `most_waits` */
};

struct sampler;

/*
 * Opens the events, and adds their formats to the layout. It borrows its arguments, and reports
 * to `error` for as long as it lives.
 */
struct sampler *sampler_create(const struct sample_options *options, struct sample_target target,
			       struct layout *layout, struct error *error);
void sampler_destroy(struct sampler *sampler);

/* The loop then drains the buffers that are filling. A command is sampled from its exec. */
bool sampler_start(struct sampler *sampler, struct page_sink *sink, struct loop *loop);
/* Call it on a timer too: a file must be opened while its process lives. */
bool sampler_drain(struct sampler *sampler);
/* Hands over the pages that are partly filled. */
void sampler_flush(struct sampler *sampler);
/* Hands all that is left to the sink. */
bool sampler_stop(struct sampler *sampler);

/* Resolves symbols, and appends the private option's parts for every sample so far. */
void sampler_put_parts(struct sampler *sampler, struct buffer *out);
/* The same without resolving, which is quick. */
void sampler_put_unnamed_parts(const struct sampler *sampler, struct buffer *out);
/* For those who rename stacks before sampler_put_parts(). */
struct stacks *sampler_stacks(struct sampler *sampler);
/* The names and processes of the threads that have samples. */
const struct thread_table *sampler_threads(const struct sampler *sampler);
struct sample_summary sampler_summary(const struct sampler *sampler);
