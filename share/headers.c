/* All of a copy that stands before its pages, but for the private option. */
#include <inttypes.h>
#include <stdio.h>

#include "format/dat_writer.h"
#include "share/copy.h"

/* One of the ids that the kernel keeps for its own tracers. */
#define USUAL_MARKER_ID 5
#define SMALLEST_PAGE 4096

static bool is_marker_format(const struct format *format)
{
	return text_equals(format->system, TEXT("ftrace")) &&
	       text_equals(format->name, TEXT("print"));
}

/* The pages hold times that are converted already, but for the file's constant offset. */
static const char *clock_of(const struct dat_file *file)
{
	static const char *const clocks[] = { "[global]\n", "[counter]\n", "[uptime]\n",
					      "[perf]\n",   "[mono]\n",	   "[mono_raw]\n",
					      "[boot]\n",   "[tai]\n",	   "[x86-tsc]\n",
					      "[ppc-tb]\n" };
	char wanted[32];

	snprintf(wanted, sizeof(wanted), "[%s]\n", name_text(file->catalog->facts.clock).data);
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
		if (!file->clock.multiplier && !file->clock.cpus.count &&
		    strcmp(wanted, clocks[i]) == 0)
			return clocks[i];
	return "[local]\n";
}

bool copy_invent_layout(struct copy *copy)
{
	const struct dat_file *file = copy->file;
	const struct formats *formats = &file->formats;
	struct layout *layout = &copy->layout;
	size_t id = USUAL_MARKER_ID;

	layout->cpus = MAX(file->catalog->facts.cpus, 1);
	layout->long_size = (uint32_t)file->long_size;
	layout->clock = clock_of(file);
	layout->page_size = SMALLEST_PAGE;
	for (size_t i = 0; i < file->extents.count; i++)
		while (layout->page_size < file->extents.items[i].page_size)
			layout->page_size *= 2;
	while (id < formats->by_id.count && formats->by_id.items[id] &&
	       !is_marker_format(formats->by_id.items[id]))
		id++;
	copy->marker_id = (uint16_t)id;
	return layout_describe_pages(layout, copy->marker_id, copy->error);
}

static int compare_systems(const void *a, const void *b)
{
	const struct event_format *left = a, *right = b;
	const int order = strcmp(left->system, right->system);

	return order ? order : strcmp(left->text, right->text);
}

static void add_formats(struct copy *copy)
{
	struct layout *layout = &copy->layout;

	for (size_t id = 0; id < copy->types.count; id++) {
		const struct format *format = copy->types.items[id].format;
		char *text;

		if (!copy->types.items[id].is_written)
			continue;
		if (asprintf(&text, "name: %.*s\nID: %zu\n%.*s", TEXT_ARGS(format->name), id,
			     TEXT_ARGS(format->source)) < 0)
			text = NULL;
		if (!layout_add_own_format(layout, text, copy->error))
			return;
		layout->formats.items[layout->formats.count - 1].system =
			names_intern(&copy->names, format->system, copy->error)->data;
	}
	if (copy->authors.count)
		batch_pages_describe(layout, copy->error);
	array_sort(&layout->formats, compare_systems);
}

static void put_option(struct copy *copy, enum dat_option id, struct buffer *out)
{
	if (buffer_text(&copy->text).length)
		dat_put_option(out, id, buffer_text(&copy->text));
	buffer_clear(&copy->text);
}

/* "SYSTEM HOST RELEASE MACHINE". Where it has more words, they may be the host's. */
static void put_uname(struct copy *copy, struct buffer *out)
{
	struct text rest = name_text(copy->file->catalog->facts.host), system, host, release;

	if (text_take_until(&rest, ' ', &system) && text_take_until(&rest, ' ', &host) &&
	    text_take_until(&rest, ' ', &release) && !memchr(rest.data, ' ', rest.length)) {
		buffer_put(&copy->text, scrub_text(copy->scrubber, system));
		buffer_put(&copy->text, TEXT(" host "));
		buffer_put(&copy->text,
			   scrub_text(copy->scrubber, text_between(release.data, text_end(rest))));
	}
	put_option(copy, DAT_OPTION_UNAME, out);
}

/* A full buffer drops all that follows its last record. What was overrun has marks in the pages. */
static void put_statistics(struct copy *copy, struct buffer *out)
{
	const bool is_whole = copy->from == INT64_MIN && copy->to == INT64_MAX;
	const bool reaches_drops = copy->file->catalog->facts.lossless_until <= copy->to;

	for (size_t i = 0; i < copy->file->losses.count; i++) {
		const struct dat_loss *loss = &copy->file->losses.items[i];
		const uint64_t overrun = is_whole ? loss->overrun : 0;
		const uint64_t dropped = reaches_drops ? loss->dropped : 0;

		if (overrun || dropped)
			buffer_printf(&copy->text,
				      "CPU: %" PRIu32 "\noverrun: %" PRIu64
				      "\ndropped events: %" PRIu64 "\n",
				      loss->cpu, overrun, dropped);
		put_option(copy, DAT_OPTION_CPU_STATS, out);
	}
}

static void put_options(struct copy *copy, struct buffer *out)
{
	buffer_clear(&copy->text);
	put_statistics(copy, out);
	put_uname(copy, out);
	if (copy->file->clock.offset)
		buffer_put_i64(&copy->text, copy->file->clock.offset);
	put_option(copy, DAT_OPTION_OFFSET, out);
	for (size_t i = 0; i < copy->threads.count; i++)
		if (copy->threads.items[i]->pid != NO_ID)
			buffer_printf(&copy->text, "%" PRId32 " %" PRId32 "\n",
				      copy->threads.items[i]->tid, copy->threads.items[i]->pid);
	put_option(copy, DAT_OPTION_TGIDS, out);
}

static void put_thread_names(struct copy *copy, struct buffer *out)
{
	for (size_t i = 0; i < copy->threads.count; i++) {
		const struct thread *thread = copy->threads.items[i];
		const struct name *name = public_name(copy->programs, thread);

		if (name->length && name->data[0] != '\n')
			buffer_printf(out, "%" PRId32 " %.*s\n", thread->tid,
				      (int)strcspn(name->data, "\n"), name->data);
	}
}

uint64_t copy_write(struct copy *copy, struct text frames, int fd, const char *label)
{
	struct buffer parts, options, thread_names;
	uint64_t size = 0;

	buffer_init(&parts, copy->error);
	buffer_init(&options, copy->error);
	buffer_init(&thread_names, copy->error);
	add_formats(copy);
	copy_put_parts(copy, &parts);
	buffer_put(&parts, frames);
	put_options(copy, &options);
	put_thread_names(copy, &thread_names);
	if (buffer_text(&parts).length > INT32_MAX)
		error_set(copy->error, "the frames and symbols are too large for %s", label);
	if (!copy->error->failed)
		size = dat_write(fd, label,
				 &(struct dat_contents){
					 .layout = &copy->layout,
					 .symbols = buffer_text(&copy->addresses.kallsyms),
					 .printk_formats = TEXT(""),
					 .thread_names = buffer_text(&thread_names),
					 .options = buffer_text(&options),
					 .private_parts = buffer_text(&parts),
					 .streams = copy->pages.streams,
				 },
				 copy->error);
	buffer_finish(&parts);
	buffer_finish(&options);
	buffer_finish(&thread_names);
	return size;
}
