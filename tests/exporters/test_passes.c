/* Sinks share passes, and threads share work, without any change to what comes out. */
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/formatter.h"
#include "exporters/tables/tables.h"
#include "tests/analysis/stage_parts.h"
#include "tests/support/scene.h"

#define MS UINT64_C(1000000)
#define CPUS 4

/* One frame in ten is late. Each has zones on all CPUs, switches, and events that nobody decodes.
 */
static void write_game(int frames, int padding)
{
	struct datgen *gen = datgen_create((struct datgen_shape){ .cpus = CPUS });
	uint64_t time = MS, seed = 1;

	datgen_define(gen, "other", "padding", "rest text");
	for (int frame = 0; frame < frames; frame++) {
		datgen_marker(gen, time, 1, "frame\t[tm f]");
		for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
			const int tid = 1 + (int)cpu;

			if (frame % 97 == 50 && cpu == 2)
				datgen_lose(gen, cpu, 3);
			datgen_switch(gen, time + 1, cpu, 0, 0, tid);
			datgen_at(gen, time + 2, cpu, tid);
			datgen_event(gen, "print", "B|1|zone %d", (int)random_below(&seed, 20));
			for (int i = 0; i < padding; i++)
				datgen_event(gen, "padding", "%0200d", i);
			datgen_at(gen, time + 3 + random_below(&seed, MS), cpu, tid);
			datgen_event(gen, "print", "E");
			datgen_switch(gen, time + 2 * MS, cpu, tid, 1, 0);
		}
		time += frame % 10 == 9 ? 40 * MS : 10 * MS;
	}
	datgen_save(gen, TRACE);
}

static const char *needs_io_counts(void)
{
	return access("/proc/self/io", R_OK) == 0 ? NULL : "the kernel counts no reads";
}

/* A shell's count of bytes read includes its children's. */
static long count_passes(const char *arguments)
{
	const char *count = output_of("tracemark %s " TRACE " >out 2>&1; [ $? != 1 ] && "
				      "sed -n 's/^rchar: //p' /proc/$$/io",
				      arguments);
	struct stat file;

	ck_assert_int_eq(stat(TRACE, &file), 0);
	return (strtol(count, NULL, 10) + file.st_size / 2) / file.st_size;
}

TEST_IF(no_command_reads_a_trace_more_than_three_times_after_the_survey, needs_io_counts)
{
	static const struct {
		const char *arguments;
		long passes; /* with the survey of each file */
	} commands[] = {
		{ "info", 1 },
		{ "export --table zones", 2 },
		{ "export --budget 1s", 2 },
		{ "export", 3 },
		{ "export -o tables/", 3 },
		{ "export -o tables/ --sort --from 0.1s --pid 1", 3 },
		{ "frames", 3 },
		{ "frames --fail-if 'p99>1s' --fail-if 'zone:*.max>1s'", 3 },
		{ "report", 3 },
		{ "report --json --from 0.1s --zone 'zone 1*' --fail-if 'zone:*.max>1s'", 3 },
		{ "report --html page.html --fail-if 'p99>1s' --fail-if 'zone:*.max>1s'", 3 },
		{ "diff " TRACE " --fail-if 'max>1s' --fail-if 'mean>+5%'", 3 + 3 },
	};

	write_game(50, 300);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		const long passes = count_passes(commands[i].arguments);

		ck_assert_msg(passes == commands[i].passes, "%s takes %ld passes",
			      commands[i].arguments, passes);
	}
}

/* Flips take a pass of their own, in which they learn whose they are. */
TEST_LOOP_IF(nor_does_the_page_of_a_trace_with_samples_or_flips, 2, needs_io_counts)
{
	struct datgen *gen = stage_open_with_parts();

	datgen_define(gen, "other", "padding", "rest text");
	datgen_define(gen, "i915", "i915_flip_complete", "s32 plane,ptr obj");
	for (int frame = 0; frame < 50; frame++) {
		stage_run(GAME, "main:1;draw:2", frame % 10 == 9 ? 40 : 10);
		datgen_at(gen, stage_time, 0, GAME);
		for (int i = 0; i < 1200; i++)
			datgen_event(gen, "padding", "%0200d", i);
		if (_i)
			datgen_event(gen, "i915_flip_complete", "1|0xa");
		else
			stage_frame();
	}
	stage_close_with_parts();
	ck_assert_int_eq(count_passes("report --html page.html"), 3 + _i);
}

struct listing {
	struct table_reader reader;
	struct buffer text;
};

static void list_row(struct table_reader *reader, const struct table_row *row)
{
	struct buffer *text = &container_of(reader, struct listing, reader)->text;

	for (size_t i = 0; i < reader->schema->column_count; i++) {
		const enum cell_type type = reader->schema->columns[i].type;

		if (type == CELL_NAME)
			buffer_put(text, name_text(row->cells[i].name));
		else if (type == CELL_WORD)
			buffer_put(text, text_of(row->cells[i].word));
		else if (type == CELL_TEXT && row->cells[i].text)
			buffer_put(text, *row->cells[i].text);
		else
			cell_put_number(text, type, row->cells[i]);
		buffer_put_char(text, '|');
	}
}

static void subscribe(struct listing *listing, struct trace *trace,
		      const struct table_schema *schema, const struct filter *filter,
		      struct error *error)
{
	table_reader_init(&listing->reader, schema, list_row, error);
	buffer_init(&listing->text, error);
	trace_subscribe(trace, &listing->reader.sink, filter);
}

static void finish_listing(struct listing *listing)
{
	table_reader_finish(&listing->reader);
	buffer_finish(&listing->text);
}

static void ignore_progress(struct progress *progress)
{
	(void)progress;
}

TEST_LOOP(a_shared_pass_gives_each_sink_the_rows_of_its_own_filter, 2)
{
	static const char *const paths[] = { SOURCE_DIR "/tests/interface/recording.dat",
					     SOURCE_DIR "/libmarker/examples/game.dat" };
	struct progress progress = { ignore_progress };
	struct error error = { 0 };
	struct trace *trace =
		trace_open(paths[_i], (struct trace_options){ .progress = &progress }, &error);
	const struct trace_facts *facts = trace_facts(trace);
	const int64_t third = (facts->end - facts->start) / 3;
	const int32_t pid = (int32_t)number(export_table(paths[_i], "zones"), 0, "pid");
	const struct filter filters[] = {
		KEEP_EVERYTHING,
		{ facts->start + third, facts->end - third, NO_ID, NULL },
		{ INT64_MIN, facts->end - third, pid, "*a*" },
	};
	struct listing shared[32][ARRAY_SIZE(filters)] = { 0 }, alone;
	size_t narrowed = 0, tables = 0;

	while (table_schemas[tables])
		tables++;
	for (size_t i = 0; i < tables; i++)
		for (size_t j = 0; j < ARRAY_SIZE(filters); j++)
			subscribe(&shared[i][j], trace, table_schemas[i], &filters[j], &error);
	ck_assert(trace_read_subscribed(trace));
	ck_assert_uint_eq(progress.pass, 2);

	for (size_t i = 0; i < tables; i++) {
		for (size_t j = ARRAY_SIZE(filters); j-- > 0;) {
			const struct text rows = buffer_text(&shared[i][j].text);

			subscribe(&alone, trace, table_schemas[i], &filters[j], &error);
			ck_assert(trace_read_subscribed(trace));
			ck_assert_msg(rows.data ? text_equals(buffer_text(&alone.text), rows)
						: !buffer_text(&alone.text).length,
				      "%s differs under filter %zu", table_schemas[i]->name, j);
			narrowed +=
				rows.length && rows.length < buffer_text(&shared[i][0].text).length;
			finish_listing(&alone);
			finish_listing(&shared[i][j]);
		}
	}
	ck_assert_uint_ge(narrowed, 8);
	trace_close(trace);
}

TEST(zones_that_never_end_have_one_order_whatever_shares_their_pass)
{
	const char *script = "";

	for (int i = 1; i <= 20; i++)
		script = format("%s%d0 1 C|1|counter %d|1\n%d5 1 S|1|task %d|7\n", script, i, i, i,
				i);
	write_markers(script);
	output_of("tracemark export " TRACE " -o tables/");
	ck_assert_str_eq(read_file("tables/zones.csv", NULL),
			 output_of("tracemark export " TRACE " --table zones"));
}

struct waking_thread {
	struct sink sink;
	enum wake_source source;
};

static void note_wakeup(struct sink *sink, const struct wakeup *wakeup)
{
	container_of(sink, struct waking_thread, sink)->source = wakeup->source;
}

TEST(a_sink_that_asks_for_wake_reasons_changes_no_other_sinks_rows)
{
	struct waking_thread plain = { .sink.wakeup = note_wakeup },
			     explained = { .sink = { .wakeup = note_wakeup,
						     .needs_wake_reasons = true } };
	struct error error = { 0 };
	struct trace *trace;

	/* Without its flags, only the events around a wakeup show that an interrupt did it. */
	output_of("printf '%%s\\n' 'a-1 [0] 1.000001: softirq_entry: vec=1 [action=TIMER]' "
		  "'a-1 [0] 1.000002: sched_waking: comm=b pid=2 prio=120 target_cpu=000' >" TRACE);
	trace = trace_open(TRACE, (struct trace_options){ 0 }, &error);
	trace_subscribe(trace, &plain.sink, &KEEP_EVERYTHING);
	ck_assert(trace_read(trace, &explained.sink, &KEEP_EVERYTHING));
	ck_assert_int_eq(plain.source, WAKE_UNKNOWN);
	ck_assert_int_eq(explained.source, WAKE_SOFT_INTERRUPT);
	trace_close(trace);
}

static const char *needs_two_cpus(void)
{
	return workers_usable() > 1 ? NULL : "there is only one CPU";
}

static const char *checksums(void)
{
	return output_of(
		"exec 2>/dev/null; rm -rf tables; tracemark export " TRACE " -o tables/ && "
		"md5sum tables/* && for command in 'info --json' export 'report --json' "
		"'export --table states --sort'; do tracemark $command " TRACE " | md5sum; done");
}

TEST_IF(outputs_do_not_depend_on_the_number_of_cores, needs_two_cpus)
{
	const int frames = 6000;
	const char *on_all;
	cpu_set_t one;
	json_t *info;

	write_game(frames, 2);
	info = parse_json(output_of("tracemark info --json " TRACE));
	ck_assert_int_eq(json_int_at(info, "events"), frames * (1 + CPUS * 6));
	ck_assert_int_eq(json_int_at(info, "events_by_name/other:padding"), frames * CPUS * 2);
	ck_assert_int_eq(json_int_at(info, "lost_events"), 3 * 62);
	on_all = checksums();
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	ck_assert_int_eq(sched_setaffinity(0, sizeof(one), &one), 0);
	ck_assert_str_eq(checksums(), on_all);
}

/* Takes longer for some chunks than for others, so that threads overtake each other. */
static void print_first_number(void *context, size_t worker, struct text records,
			       struct buffer *out)
{
	const int number = *(const int *)(const void *)records.data;

	(void)context;
	(void)worker;
	usleep(number % 3 ? 0 : 300);
	buffer_printf(out, "%d\n", number);
}

TEST_LOOP(chunks_are_written_in_order_by_any_number_of_threads, MOST_WORKERS)
{
	struct error error = { 0 };
	struct formatter_output outputs[2];
	formatter_chunk chunk = { 0 };
	struct formatter formatter;
	struct buffer files[2];

	formatter_init(&formatter, (size_t)_i + 1, &error);
	for (int i = 0; i < 2; i++) {
		buffer_init_fd(&files[i], creat(i ? "odd" : "even", 0600), "it", &error);
		outputs[i] = (struct formatter_output){ &files[i], print_first_number };
	}
	for (int i = 0; i < 200; i++) {
		ck_assert(array_reserve(&chunk, FORMATTER_CHUNK_SIZE, &error));
		memcpy(chunk.items, &i, sizeof(i));
		chunk.count = FORMATTER_CHUNK_SIZE;
		formatter_submit(&formatter, &outputs[i % 2], &chunk);
	}
	formatter_finish(&formatter);
	free(chunk.items);
	ck_assert(!error.failed);
	ck_assert_str_eq(read_file("even", NULL), output_of("seq 0 2 199"));
	ck_assert_str_eq(read_file("odd", NULL), output_of("seq 1 2 199"));
}

TEST(a_failed_write_on_another_thread_fails_the_export)
{
	struct result result;

	write_game(3000, 0);
	result = run("tracemark export " TRACE " --table events >/dev/full");
	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, "cannot write standard output: No space left");
}

/* A name keeps its few values, and turns to estimates once many runs have added to them. */
TEST_LOOP(a_rare_zone_has_its_mean_over_any_number_of_runs, 3)
{
	const int runs = 1 + 6 * _i;
	const char *old = "";
	json_t *diff;

	for (int i = 0; i < runs; i++) {
		write_markers(
			format("100000 1 rare (lduration=-%d)\n200000 1 rare (lduration=-%d)\n",
			       1000 + 2000 * i, 3000 + 2000 * i));
		output_of("cp " TRACE " %d.dat", i);
		old = format("%s %d.dat", old, i);
	}
	diff = parse_json(output_of("tracemark diff --json --old %s --new 0.dat", old));
	ck_assert_int_eq(json_int_at(diff, "zones/0/old"), 1000 + 1000 * runs);
	ck_assert_int_eq(json_int_at(diff, "zones/0/new"), 2000);
}
