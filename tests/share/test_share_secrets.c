/* Plants a secret in every place that a recording has, and searches the shared file's bytes. */
#include <stdlib.h>

#include "format/batch.h"
#include "share/markers.h"
#include "tests/support/scene.h"

#define SHARED "shared.dat"
#define MS UINT64_C(1000000)
#define START (1000 * MS)
#define FRAMES 40
#define KERNEL_TEXT UINT64_C(0xffffffff9a5a5a00)

/* The game is the command, and the tool its child. The spy and its thread are another program. */
enum {
	LAUNCHER = 9,
	GAME,
	WORKER,
	TOOL,
	SPY = 20,
	SPY_THREAD,
	KWORKER = 30,
	SILENT = 40,
};

static const struct datgen_shape shapes[] = {
	{ .cpus = 3 },
	{ .cpus = 3, .big_endian = true, .long_size = 4 },
	{ .cpus = 3, .version = 7, .compression = "zstd", .page_size = 8192 },
	{ .cpus = 3, .version = 7, .compression = "zlib", .big_endian = true },
};
#define SHAPES (int)ARRAY_SIZE(shapes)

/* Our option, in the file's byte order. */
static struct private_option {
	uint8_t bytes[8192];
	size_t size, part;
	bool big_endian;
} option;

static void put_number(uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		option.bytes[option.size++] =
			(uint8_t)(value >> 8 * (option.big_endian ? size - 1 - i : i));
}

static void put_bytes(const void *bytes, size_t size)
{
	memcpy(option.bytes + option.size, bytes, size);
	option.size += size;
}

#define PUT_TEXT(literal) put_bytes(literal, sizeof(literal) - 1)
#define PUT_WORDS(...) \
	put_words((uint32_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((uint32_t[]){ __VA_ARGS__ })))

static void put_words(const uint32_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		put_number(words[i], 4);
}

static void put_sized(const char *text)
{
	put_number(strlen(text), 4);
	put_bytes(text, strlen(text));
}

/* Ends the part before it. A tag of -1 begins none. */
static void next_part(int tag)
{
	const size_t end = option.size;

	if (option.part) {
		option.size = option.part - 4;
		put_number(end - option.part, 4);
		option.size = end;
	}
	if (tag >= 0)
		PUT_WORDS((uint32_t)tag, 0);
	option.part = option.size;
}

/* Stack 1 is the game's, 2 the spy's, 3 the kernel's, and 4 nobody's. Location 4 is a marker's. */
static void plant_in_stack_tables(void)
{
	next_part(1);
	PUT_TEXT(
		"\0cpu-clock\0/home/zelda/SECRET module/game\0abcd\0simulate\0/SECRET-source/world.c\0"
		"/opt/SECRET-spy\0SECRET_function\0SECRET.c\0[kernel]\0bpf_prog_12_SECRET\0"
		"SECRET_unused_function\0SECRET string\0marked_caller\0");
	next_part(2);
	PUT_WORDS(1, 0);
	next_part(3);
	PUT_WORDS(1, 2, 3, 1, 6, 0, 4, 9, 0);
	next_part(4);
	PUT_WORDS(4, 5, 7, 7, 8, 1, 10, 0, 0, 11, 0, 0, 13, 5, 9);
	next_part(5);
	PUT_WORDS(0, 16, 0, 0, 1, 1, 16, 0, 1, 1, 2, (uint32_t)KERNEL_TEXT, UINT32_MAX, 2, 1, 0, 32,
		  0, 3, 1, 0, 48, 0, 4, 1);
	next_part(6);
	PUT_WORDS(0, 0, 0, 1, 0, 2, 0, 3);
}

static void put_earlier_zone(uint32_t tid, const char *name, const char *file, const char *thread)
{
	next_part(34);
	put_number(4000000009, 8);
	PUT_WORDS(0, tid, tid, 3);
	put_sized(name);
	put_sized(file);
	put_sized(thread);
}

static void plant_in_private_option(struct datgen *gen, bool big_endian)
{
	option = (struct private_option){ .big_endian = big_endian };
	put_bytes("tracemark", sizeof("tracemark"));
	put_number(1, 2);
	next_part(0);
	PUT_TEXT("SECRET padding");
	plant_in_stack_tables();
	next_part(16);
	PUT_TEXT(
		"command\0'/SECRET games/game' --password SECRET\0kernel\0Linux 6.1-hyrule x86_64\0"
		"SECRET key\0SECRET value\0"
		"marker_overhead\0text markers took about 12% of the time of thread 20 (SECRETspy)\0"
		"marker_overhead\0text markers took about 34% of the time of thread 11 (SECRETold)\0");
	next_part(18);
	put_number(START + 1000 * MS, 8);
	PUT_WORDS(GAME, 0);
	next_part(19);
	PUT_WORDS(3, GAME);
	PUT_TEXT("app-SECRET.scope\0");
	for (uint64_t i = 0; i < 3; i++) {
		put_number(START + i * 320 * MS, 8);
		put_number(7, 8);
	}
	next_part(24);
	PUT_TEXT(
		"batched\t(begin_ctx=\0) [tm x /SECRET-site/batched.c:4]\n\0(end_ctx=\0)\n\0"
		"SECRET zone\t(begin_ctx=\0) [tm z a.c:1]\n\0SECRET unused\t(begin_ctx=\0) [tm z a.c:1]\n\0");
	next_part(32);
	put_number(START + 320 * MS, 8);
	put_number(START + 320 * MS, 8);
	PUT_WORDS(6);
	PUT_TEXT("SECRET note");
	next_part(33);
	PUT_WORDS(SPY);
	PUT_TEXT("SECRET\t[tm i fact]");
	next_part(33);
	PUT_WORDS(GAME);
	PUT_TEXT("/SECRET-saves/slot.sav\t[tm i save]");
	put_earlier_zone(SPY, "SECRET zone", "SECRET.c", "SECRET thread");
	put_earlier_zone(GAME, "session", "/SECRET-open/main.c", "game");
	next_part(40);
	PUT_WORDS(99, 5);
	PUT_TEXT("zelda's\0SECRET..");
	next_part(58);
	PUT_WORDS(SPY);
	PUT_TEXT("SECRET (begin_ctx=1)");
	next_part(9999);
	PUT_TEXT("SECRET part");
	next_part(-1);
	datgen_option(gen, 0x746d, option.bytes, option.size);
}

static void plant_in_headers(struct datgen *gen)
{
	static const struct {
		uint16_t id;
		const char *text;
	} options[] = {
		{ 2, "CPU: 0\nSECRET statistics\n" },
		{ 5, "Linux hyrule.example.org 6.1 x86_64" },
		{ 6, "SECRET hook" },
		{ 9, "SECRET version" },
		{ 10, "1 1 /SECRET/maps" },
		{ 0x4000, "SECRET option" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		datgen_option(gen, options[i].id, options[i].text, strlen(options[i].text) + 1);
	datgen_symbols(gen,
		       "ffffffff9a5a5a00 t hrtimer_wakeup\nffffffff9b000000 t SECRET\t[SECRET]\n");
	datgen_thread(gen, LAUNCHER, LAUNCHER, "SECRETlauncher");
	datgen_thread(gen, GAME, GAME, "game");
	datgen_thread(gen, WORKER, GAME, "worker");
	datgen_thread(gen, SPY, SPY, "SECRETspy");
	datgen_thread(gen, SPY_THREAD, SPY, "SECRETthread");
	datgen_thread(gen, KWORKER, KWORKER, "kworker/u8:1");
	datgen_thread(gen, SILENT, SILENT, "SECRETsilent");
}

static void define_events(struct datgen *gen)
{
	static const char *const events[][3] = {
		{ "sched", "sched_process_exec", "str filename,s32 pid,s32 old_pid" },
		{ "sched", "sched_migrate_task", "comm comm,s32 pid,str path" },
		{ "signal", "signal_generate", "s32 sig,comm comm,s32 pid,s32 result" },
		{ "timer", "hrtimer_expire_entry", "ptr hrtimer,ptr function" },
		{ "net", "netif_rx", "u32 len,str name" },
		{ "dma_fence", "dma_fence_signaled",
		  "str driver,str timeline,u32 context,u32 seqno" },
		{ "fs", "do_sys_open", "str filename" },
		{ "input", "key", "u64 code" },
		{ "sched", "SECRET_probe", "long __probe_ip,u64 arg1" },
		{ "SECRET_system", "SECRET_event", "u32 SECRET_field" },
		{ "ftrace", "bprint", "long ip,rest buf" },
		{ "kprobes", "top_level_marker", "long __probe_ip,u32 size,str buf" },
		{ "tracemark", "sample", "u64 weight,u32 stack,u16 event,u16 truncated" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		datgen_define(gen, events[i][0], events[i][1], events[i][2]);
}

static void write_event(struct datgen *gen, uint64_t time, uint32_t cpu, int tid, const char *name,
			const char *values)
{
	datgen_at(gen, time, cpu, tid);
	datgen_event(gen, name, "%s", values);
}

static void plant_in_events(struct datgen *gen, uint64_t time)
{
	static const struct {
		int tid;
		const char *name, *values;
	} events[] = {
		{ SPY, "print", "SECRET message" },
		{ SPY_THREAD, "print", "B|20|SECRET zone" },
		{ SPY, "print", "SECRET name\t[tm T]" },
		{ SPY, "print", "SECRET set\t[tm F]" },
		{ KWORKER, "print", "SECRET from the kernel" },
		{ SPY, "task_newtask", "22|SECRETnew|0" },
		{ SPY, "sched_process_fork", "SECRETparent|20|SECRETchild|22" },
		{ 22, "task_rename", "22|SECRETold|SECRETrenamed" },
		{ 22, "sched_process_exec", "/SECRET/exec|22|22" },
		{ GAME, "sched_waking", "SECRETthread|21|120|1" },
		{ GAME, "sched_waking", "kworker/u8:1|30|120|1" },
		{ GAME, "sched_migrate_task", "SECRETspy|20|/SECRET.slice" },
		{ GAME, "signal_generate", "17|SECRETlauncher|9|1" },
		{ GAME, "hrtimer_expire_entry", "0xffffffff9a5a5a00|0xffffffff9a5a5a00" },
		{ GAME, "netif_rx", "9|wg-SECRET" },
		{ GAME, "dma_fence_signaled", "gpu|SECRETgone[77]|1|1" },
		{ GAME, "dma_fence_signaled", "gpu|SECRETsilent|2|1" },
		{ GAME, "dma_fence_signaled", "sw_sync|SECRETmaker|3|1" },
		{ GAME, "do_sys_open", "SECRET.txt" },
		{ GAME, "key", "0x544552434553" },
		{ GAME, "SECRET_probe", "1|0x544552434553" },
		{ GAME, "SECRET_event", "1" },
		{ GAME, "bprint", "1|SECRET printk" },
		{ GAME, "top_level_marker", "1|6|probedSECRET" },
		{ GAME, "print", "hello zelda, on HYRULE\t[tm m]" },
		{ GAME, "print", "read /home/zelda/My SECRET games/level.pak twice\t[tm m]" },
		{ GAME, "print", "in C:\\\\users\\\\ganon\\\\SECRET\t[tm m]" },
		{ GAME, "print", "ganon's turn" },
		{ GAME, "print", "abcd /SECRET-marked/game\\n\t[tm s next A:30]" },
		{ GAME, "print", "with a stack\t[tm m]" },
		{ WORKER, "print", "mutex\t[tm l a 7f00 12 /SECRET-lock/lock.c]" },
		{ WORKER, "print", "heap\t[tm a a 7f00 10 12 SECRET-heap/heap.c]" },
		{ WORKER, "print", "pass\t[tm g z 1 2 queue\\t 12 ../SECRET-gpu/pass.c]" },
		{ WORKER, "print", "calls\t[tm h b 1 12 /SECRET-calls/calls.c]" },
		{ WORKER, "print",
		  "load clients/SECRET/unreleased/assets/levels/chapter_one/forest.pak\t(begin_ctx=5) [tm x a.c:1]" },
		{ WORKER, "print",
		  "load clients/SECRET/unreleased/assets/levels/chapter_on\t(end_ctx=5)" },
		{ WORKER, "print",
		  "open /mnt/work/projects/with/quite/a/long/x/SECRET.game\t(end_ctx=6)" },
		{ WORKER, "print",
		  "a label that is cut within a user's name, at /home/simul\t(end_ctx=7)" },
		{ GAME, "task_newtask", "12|game|0" },
		{ TOOL, "task_rename", "12|game|tool" },
		{ TOOL, "sched_process_exec", "/SECRET-bin/tool|12|12" },
		{ TOOL, "print", "from the tool" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		write_event(gen, time + i, 2, events[i].tid, events[i].name, events[i].values);
	datgen_buffer(gen, "SECRET-instance");
	write_event(gen, time + 100, 2, SPY, "print", "SECRET in an instance");
	write_event(gen, time + 101, 2, GAME, "print", "in an instance");
	datgen_buffer(gen, "samples");
	write_event(gen, time + 102, 2, GAME, "sample", "1000|1|0|0");
	write_event(gen, time + 103, 2, SPY, "sample", "1000|2|0|0");
	write_event(gen, time + 104, 2, KWORKER, "sample", "1000|3|0|0");
	write_event(gen, time + 105, 2, KWORKER, "sample", "1000|2|0|0");
	datgen_buffer(gen, "");
}

/* The spy takes the CPU in frame 20, and the game was forked under its launcher's name. */
static void write_frames(struct datgen *gen)
{
	uint64_t time = START;

	write_event(gen, time, 0, 0, "sched_switch", "swapper|0|120|0|SECRETlauncher|10|120");
	write_event(gen, time, 0, GAME, "task_rename", "10|SECRETlauncher|game");
	for (int i = 0; i <= FRAMES; i++, time += 16 * MS) {
		datgen_marker(gen, time, GAME, "frame\t[tm f]");
		datgen_marker(gen, time + 1, GAME,
			      "step\t(begin_ctx=4000000001) [tm z /SECRET-src/step.c:7]");
		if (i == 20) {
			plant_in_events(gen, time + 2);
			write_event(gen, time + MS, 0, GAME, "sched_switch",
				    "game|10|120|0|SECRETthread|21|120");
			time += 30 * MS;
			write_event(gen, time + MS, 0, SPY_THREAD, "sched_switch",
				    "SECRETthread|21|120|1|game|10|120");
		}
		datgen_marker(gen, time + 9 * MS, GAME, "(end_ctx=4000000001)");
	}
}

static void write_secrets(struct datgen_shape shape)
{
	struct datgen *gen = datgen_create(shape);

	define_events(gen);
	plant_in_headers(gen);
	plant_in_private_option(gen, shape.big_endian);
	write_frames(gen);
	datgen_save(gen, TRACE);
}

static bool holds(const char *path, const void *bytes, size_t length)
{
	size_t size;
	const char *file = read_file(path, &size);

	return memmem(file, size, bytes, length);
}

static void assert_no_secrets(const char *options)
{
	static const char *const secrets[] = { "SECRET",       "TERCES",      "zelda",	 "ganon",
					       "hyrule",       "HYRULE",      "example", "/home",
					       "\x5a\x5a\x9a", "\x9a\x5a\x5a" };

	output_of("tracemark share " TRACE " -o " SHARED " %s", options);
	for (size_t i = 0; i < ARRAY_SIZE(secrets); i++) {
		ck_assert_msg(
			!holds(SHARED, secrets[i], strlen(secrets[i])), "%s: %s", secrets[i],
			output_of("grep -a -o '[[:print:]]*%s[[:print:]]*' " SHARED, secrets[i]));
	}
}

TEST_LOOP(no_secret_reaches_the_shared_file, 2 * SHAPES)
{
	write_secrets(shapes[_i % SHAPES]);
	assert_contains(rows_of(TRACE, "frames", "cause culprit"), "preempted|SECRETthread\n");
	assert_no_secrets(_i < SHAPES ? "" : "--from 300ms --to 400ms");

	assert_contains(rows_of(SHARED, "frames", "index cause culprit zone"),
			"\n20|preempted|process 2.1|step\n");
	ck_assert_str_eq(
		rows_of(SHARED, "messages", "text"),
		"probed\nhello user, on host\nread .../level.pak twice\nin C:...\nuser's turn\n"
		"with a stack\nfrom the tool\nin an instance\n");
	assert_contains(rows_of(SHARED, "messages", "text stack"), "with a stack|marked_caller\n");
	ck_assert_str_eq(rows_of(SHARED, "samples", "tid stack"), "10|simulate\n30|bpf_prog_\n");
	assert_contains(rows_of(SHARED, "zones", "name file line depth"),
			"session|main.c|3|0\nstep|step.c|7|1\n");
	ck_assert_str_eq(rows_of(SHARED, "locks", "name file line"), "mutex|lock.c|12\n");
	ck_assert_str_eq(rows_of(SHARED, "gpu_zones", "queue name file"), "queue|pass|pass.c\n");
	assert_contains(rows_of(SHARED, "counters", "ts_ns name value"),
			"1320000000|cgroup group-10 throttled (us)|7\n");
	assert_contains(output_of("tracemark info " SHARED), "Linux host 6.1 x86_64");
	assert_contains(output_of("tracemark info " SHARED), ".../slot.sav");
	output_of("grep -qaF 'load .../forest.pak\t(end_ctx=5)' " SHARED);
	assert_contains(output_of("tracemark report " SHARED),
			"34% of the time of thread 11 (worker); --markers batch");
	assert_contains(run("tracemark info " SHARED).err,
			"process 99 (user's) are left out: it has file capabilities");
}
END_TEST

TEST_LOOP_IF(trace_cmd_reads_the_shared_file, SHAPES, needs_trace_cmd)
{
	const char *report;

	write_secrets(shapes[_i]);
	output_of("tracemark share " TRACE " -o " SHARED " --from 300ms --to 400ms");
	report = output_of("trace-cmd report -N " SHARED);
	assert_contains(report, "tracing_mark_write: hello user, on host");
	assert_contains(
		report,
		"prev_comm=process 2.1 prev_pid=21 prev_prio=120 prev_state=1 next_comm=game");
	assert_contains(report, "comm=kworker/u8:1 pid=30");
	assert_contains(report, "filename=tool pid=12");
}
END_TEST

TEST(it_prints_what_the_file_still_names)
{
	const char *printed;

	write_secrets(shapes[0]);
	printed = output_of("tracemark share " TRACE " -o " SHARED);
	assert_contains(printed, ", frames 0 to 39\n");
	assert_contains(printed, "command: game\n");
	assert_contains(printed, "  programs        user's, game, tool\n");
	assert_contains(printed, "  threads         worker\n");
	assert_contains(printed, "  kernel threads  kworker/u8:1\n");
	assert_contains(printed, "hrtimer_wakeup");
	assert_contains(printed, "world.c");
	assert_contains(printed, "read .../level.pak twice\n");
	assert_contains(printed, "with 6 markers and 2 stacks\n");
	assert_contains(printed, "fs:do_sys_open");
}
END_TEST

TEST(keep_names_programs_and_events)
{
	struct result result;

	write_secrets(shapes[0]);
	result = run("tracemark share " TRACE " -o " SHARED
		     " --keep 'SECRET n*' --keep 'fs:*' --keep none");
	ck_assert_int_eq(result.status, 0);
	assert_contains(result.err,
			"tracemark: warning: --keep 'none' matches no program, thread or event\n");
	assert_contains(result.out, "  in kept events  SECRET.txt\n");
	assert_contains(rows_of(SHARED, "frames", "cause culprit"), "preempted|SECRETthread\n");
	assert_contains(rows_of(SHARED, "messages", "text"), "SECRET message\n");
	assert_contains(rows_of(SHARED, "samples", "stack"), "SECRET_function\n");
	ck_assert(!holds(SHARED, "SECRETlauncher", strlen("SECRETlauncher")));
	ck_assert(!holds(SHARED, "SECRET printk", strlen("SECRET printk")));
}
END_TEST

/* Overwrites the file from the end of a text that it has once. */
static void plant_after(char *file, size_t size, const char *text, size_t length,
			const char *secret)
{
	char *at = memmem(file, size, text, length);

	ck_assert_ptr_nonnull(at);
	for (at += length; *secret;)
		*at++ = *secret++;
}

TEST(no_unused_byte_is_copied)
{
	struct datgen *gen = plain_trace();
	size_t size;
	char *file;

	datgen_define(gen, "sched", "padded", "u8 first,u64 second");
	datgen_thread(gen, GAME, GAME, "game");
	write_event(gen, 1000, 0, GAME, "sched_waking", "game|10|120|0");
	write_event(gen, 1001, 0, GAME, "padded", "0xee|1");
	write_event(gen, 1002, 0, GAME, "print", "eleven more");
	write_event(gen, 1003, 0, GAME, "print", "last word.");
	datgen_at(gen, 1004, 0, GAME);
	datgen_discarded(gen);
	datgen_save(gen, TRACE);

	file = read_file(TRACE, &size);
	plant_after(file, size, "game\0", 5, "SECRET");
	plant_after(file, size, "\x0a\0\0\0\xee", 5, "SECRET");
	plant_after(file, size, "eleven more\n\0", 13, "SEC");
	plant_after(file, size, "last word.\n\0\x3d\0\0\0\x10\0\0\0", 20,
		    "SECRET record, and SECRET page");
	plant_after(file, size, "\ttype_len", 9, "SECRET");
	write_file(TRACE, file, size);
	output_of("printf 'SECRET trailer' >>" TRACE);

	assert_no_secrets("--keep game");
	ck_assert(!holds(SHARED, "SEC", 3));
	ck_assert_str_eq(rows_of(SHARED, "events", "ts_ns event"),
			 rows_of(TRACE, "events", "ts_ns event"));
}
END_TEST

/* A batch as the recorder writes it: two threads, which both begin a zone and end it. */
TEST(batches_lose_other_programs_and_their_sites)
{
	static const char entries[] =
		"\0\x0a\x0aSECRETname\0\0\x0c\x01\x02\x10\x01\0"
		"\0\x14\x14SECRETspy\0SECRETspy\0\x14\x01\x02\x04\x01\x06SECRET\x10\x01\0";
	struct datgen *gen = datgen_create(shapes[0]);
	size_t size;
	char *file, *at;

	datgen_define(gen, "tracemark", "batch",
		      "u32 markers,u32 plain_span,u32 size,rest entries");
	plant_in_headers(gen);
	plant_in_private_option(gen, false);
	datgen_buffer(gen, "batches");
	write_event(gen, START, 0, GAME, "batch", format("5|0|%zu|%0100d", sizeof(entries) - 1, 0));
	datgen_save(gen, TRACE);

	/* The generator chooses its own ids, and writes no binary text. */
	file = read_file(TRACE, &size);
	at = memmem(file, size, "00000000", 8);
	memcpy(at, entries, sizeof(entries));
	memcpy(at - sizeof(struct batch_header), &(uint16_t){ htole16(BATCH_EVENT_ID) }, 2);
	plant_after(file, size, "name: batch\nID: ", 16, "32002\nformat:");
	write_file(TRACE, file, size);
	assert_contains(rows_of(TRACE, "zones", "tid name"), "20|SECRET zone\n");

	assert_no_secrets("");
	ck_assert_str_eq(rows_of(SHARED, "zones", "tid name file complete"),
			 "10|session|main.c|0\n10|batched|batched.c|1\n");
}
END_TEST

TEST(text_loses_its_folders_and_names)
{
	static const char *const cases[][2] = {
		{ "/a/b/c.png", ".../c.png" },
		{ "copy /a/b to ~/c/d.txt, then ../e", "copy ... to .../d.txt, then ..." },
		{ "open '/a/Baldur s Gate/x.exe' at 3/4", "open '.../x.exe' at 3/4" },
		{ "/games/Baldur's Gate/bin/x.exe", ".../x.exe" },
		{ "assets/level one/rock.png", "assets/level .../rock.png" },
		{ "https://server.example.com", "https:..." },
		{ "Z:\\a\\b.dll", "Z:.../b.dll" },
		{ "B|1|load /a/b|7", "B|1|load ...|7" },
		{ "load /a/b (begin_ctx=7) x/y", "load ... (begin_ctx=7) x/y" },
		{ "physics/broadphase I/O 1.5/16.6 a / b",
		  "physics/broadphase I/O 1.5/16.6 a / b" },
		{ "Bob bob_1 bobcat hyruleBox tm_now", "user user_1 bobcat hostBox tm_now" },
		{ "bob\\t/a/b.c x\\=1\t(lduration=-5) [tm d a b/c.c:1]\n",
		  "user\\t.../b.c x\\=1\t(lduration=-5) [tm d c.c:1]\n" },
		{ "tm: 1\t[tm c bob]", "user: 1\t[tm c user]" },
		{ "ab /usr/lib/x/libc.so.6\\n /opt/b\\n\t[tm s zone A:1 B:2]",
		  "ab /lib/libc.so.6\\n b\\n\t[tm s zone A:1 B:2]" },
	};
	struct error error = { 0 };
	struct scrubber scrubber;
	struct buffer out;

	scrubber_init(&scrubber, &error);
	buffer_init(&out, &error);
	scrubber_add_host(&scrubber, TEXT("hyrule"));
	scrubber_find_users(&scrubber, TEXT("/home/bob. /Users/tm/"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct text text = scrub_marker(&scrubber, text_of(cases[i][0]), &out);

		ck_assert_str_eq(format("%.*s", TEXT_ARGS(text)), cases[i][1]);
	}
	buffer_finish(&out);
	scrubber_finish(&scrubber);
}
END_TEST
