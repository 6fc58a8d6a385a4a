#include "recorder/saving/save.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "format/dat_writer.h"
#include "format/private_option.h"
#include "recorder/saving/late_names.h"
#include "recorder/saving/page_scan.h"

/* Returns the number of events lost, which pages do not always have room to tell. */
static uint64_t put_cpu_stats(struct buffer *options, const struct recording *recording)
{
	struct buffer text;
	uint64_t lost = 0;

	buffer_init(&text, options->error);
	for (uint32_t cpu = 0; cpu < recording->layout->cpus; cpu++) {
		char *stats = recording->instance ? instance_stats(recording->instance, cpu) : NULL;

		buffer_clear(&text);
		buffer_printf(&text, "CPU: %u\n%s", cpu, stats ? stats : "");
		if (recording->lost)
			buffer_printf(&text, "overrun: %" PRIu64 "\n", recording->lost[cpu]);
		dat_put_option(options, DAT_OPTION_CPU_STATS, buffer_text(&text));
		lost += lost_in_stats(buffer_text(&text));
		free(stats);
	}
	buffer_finish(&text);
	return lost;
}

static void put_uname(struct buffer *options)
{
	struct utsname host;
	char text[sizeof(host)];

	if (uname(&host) != 0)
		return;
	snprintf(text, sizeof(text), "%s %s %s %s", host.sysname, host.nodename, host.release,
		 host.machine);
	dat_put_option(options, DAT_OPTION_UNAME, text_of(text));
}

static void put_printk_formats(struct buffer *out, const struct scrub *scrub)
{
	char *all = read_top_level_file("printk_formats");

	scrub_printk_formats(scrub, text_of(all ? all : ""), out);
	free(all);
}

bool save_recording(int fd, const char *label, const struct recording *recording,
		    struct recording_totals *totals, struct error *error)
{
	const struct layout *layout = recording->layout;
	const struct page_stream *streams = recording->streams;
	struct sampler *sampler = recording->sampler;
	struct scrub *scrub = scrub_create(layout, error);
	struct buffer names, processes, options, parts, printk_formats;
	char symbols[64] = "";
	struct page_scan scan = { 0 };

	buffer_init(&names, error);
	buffer_init(&processes, error);
	buffer_init(&options, error);
	buffer_init(&parts, error);
	buffer_init(&printk_formats, error);
	if (recording->parts.length)
		buffer_put(&parts, recording->parts);
	if (recording->sites.length) {
		part_begin(&parts, PART_SITES, recording->sites.length);
		buffer_put(&parts, recording->sites);
	}
	if (sampler) {
		thread_table_copy(&scan.threads, sampler_threads(sampler), error);
		rename_jit_samples(recording, error);
		sampler_put_parts(sampler, &parts);
	}
	if (scrub && page_scan_run(&scan, layout, streams, scrub, error) &&
	    scrub_streams(scrub, streams) &&
	    (recording->is_from_another_boot || thread_table_complete(&scan.threads, error))) {
		thread_table_print(&scan.threads, &names, &processes);
		/* The one symbol that readers look for. All of them would take megabytes. */
		if (scan.marker_address)
			snprintf(symbols, sizeof(symbols), "%" PRIx64 " t tracing_mark_write\n",
				 scrub_address(scrub, scan.marker_address));
		put_printk_formats(&printk_formats, scrub);
		totals->events = scan.events;
		totals->dropped_markers = scan.dropped_markers;
		totals->silent_topics = scan.silent_topics;
		totals->has_presents = scan.has_presents;
		totals->gpu_timing = scan.gpu_timing;
		totals->lost_events = put_cpu_stats(&options, recording);
		if (!recording->is_from_another_boot)
			put_uname(&options);
		marked_stacks_merge(&scan.stacks, &parts);
		complete_stack_parts(recording, &parts, &totals->demangling);
		host_facts_put_parts(&recording->run, &parts);
		if (recording->machine)
			machine_counters_put_parts(recording->machine, &parts);
		totals->overhead = marker_load_judge(&scan.load, recording->run.marker_cost_ns,
						     &scan.threads, &parts);
		dat_put_option(&options, DAT_OPTION_TGIDS, buffer_text(&processes));

		const struct dat_contents contents = {
			.layout = layout,
			.symbols = text_of(symbols),
			.printk_formats = buffer_text(&printk_formats),
			.thread_names = buffer_text(&names),
			.options = buffer_text(&options),
			.private_parts = buffer_text(&parts),
			.streams = streams,
		};

		totals->bytes = dat_write(fd, label, &contents, error);
	}
	buffer_finish(&printk_formats);
	buffer_finish(&parts);
	buffer_finish(&options);
	buffer_finish(&processes);
	buffer_finish(&names);
	page_scan_finish(&scan);
	scrub_destroy(scrub);
	return !error->failed;
}
