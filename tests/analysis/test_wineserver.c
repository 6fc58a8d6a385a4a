/* Waits of Windows programs: through wineserver, and past it. */
#include "common/memory.h"
#include "tests/support/scene.h"

#define US UINT64_C(1000)
#define MS UINT64_C(1000000)

/* Each has a CPU of its own. The first three are one process. */
enum {
	GAME = 10,
	LOADER,
	AUDIO,
	SERVER,
	TIMER,
};

static const char *const names[] = { "game.exe", "loader", "audio", "wineserver64" };
static struct datgen *gen;
static uint64_t now;

static void switch_cpu(int tid, bool runs)
{
	datgen_at(gen, now += 10 * US, (uint32_t)(tid - GAME), runs ? 0 : tid);
	datgen_event(gen, "sched_switch", "%s|%d|120|%d|%s|%d|120",
		     runs ? "swapper" : names[tid - GAME], runs ? 0 : tid, !runs,
		     runs ? names[tid - GAME] : "swapper", runs ? tid : 0);
}

static void block(int tid)
{
	switch_cpu(tid, false);
}

static void write_event(int waker, const char *name, const char *values)
{
	datgen_at(gen, now += 10 * US, (uint32_t)(waker - GAME), waker == TIMER ? 0 : waker);
	datgen_flags(gen, waker == TIMER ? 0x08 : 0);
	datgen_event(gen, name, "%s", values);
	datgen_flags(gen, 0);
}

static void wake(int waker, int tid)
{
	if (waker == TIMER)
		write_event(waker, "hrtimer_expire_entry", "0");
	write_event(waker, "sched_waking",
		    format("%s|%d|120|%d", names[tid - GAME], tid, tid - GAME));
	if (waker == TIMER)
		write_event(waker, "hrtimer_expire_exit", "0");
	switch_cpu(tid, true);
}

static void ask(int tid)
{
	wake(tid, SERVER);
	block(tid);
}

static void answer(int tid)
{
	wake(SERVER, tid);
	block(SERVER);
}

static void usual_frames(void)
{
	for (int i = 0; i < 10; i++) {
		write_event(GAME, "print", "frame\t[tm f]");
		now += 10 * MS;
	}
}

/* All the while, another thread keeps the server busy with requests of its own. */
static void let_time_pass(void)
{
	for (int i = 0; i < 10; i++) {
		now += 5 * MS;
		ask(AUDIO);
		answer(AUDIO);
	}
}

static void wait_in_server(void)
{
	ask(GAME);
	answer(GAME); /* with "pending" */
	block(GAME);
	let_time_pass();
}

static void released_through_server(void)
{
	wait_in_server();
	ask(LOADER);
	wake(SERVER, GAME);
	answer(LOADER);
}

static void released_by_thread_that_does_not_sleep(void)
{
	wait_in_server();
	wake(LOADER, SERVER);
	answer(GAME);
}

static void released_while_server_is_busy(void)
{
	wait_in_server();
	ask(AUDIO);
	block(LOADER);
	wake(SERVER, AUDIO);
	wake(SERVER, GAME);
	answer(LOADER);
}

static void released_ahead_of_another_request(void)
{
	wait_in_server();
	ask(LOADER);
	block(AUDIO);
	wake(SERVER, GAME);
	wake(SERVER, LOADER);
	answer(AUDIO);
}

static void timed_out(void)
{
	wait_in_server();
	wake(TIMER, SERVER);
	answer(GAME);
}

static void served_slowly(void)
{
	ask(GAME);
	now += 50 * MS;
	answer(GAME);
}

/* With fsync's futexes and with ntsync, the kernel wakes the waiter in the releasing thread. */
static void released_past_server(void)
{
	block(GAME);
	let_time_pass();
	wake(LOADER, GAME);
}

static const struct {
	void (*play)(void);
	const char *verdict;
} scenes[] = {
	{ released_through_server, "blocked|loader" },
	{ released_by_thread_that_does_not_sleep, "blocked|loader" },
	{ released_while_server_is_busy, "blocked|loader" },
	{ released_ahead_of_another_request, "blocked|loader" },
	{ timed_out, "sleep|game.exe" },
	{ served_slowly, "blocked|wineserver64" },
	{ released_past_server, "blocked|loader" },
};

TEST_LOOP(a_wait_is_blamed_on_whoever_really_ended_it, ARRAY_SIZE(scenes))
{
	struct table late;

	gen = datgen_create((struct datgen_shape){ .cpus = TIMER - GAME + 1 });
	now = 1000 * MS;
	datgen_define(gen, "timer", "hrtimer_expire_entry", "u64 now");
	datgen_define(gen, "timer", "hrtimer_expire_exit", "u64 now");
	for (int tid = GAME; tid <= SERVER; tid++) {
		datgen_thread(gen, tid, tid == SERVER ? SERVER : GAME, names[tid - GAME]);
		switch_cpu(tid, true);
	}
	block(SERVER);
	usual_frames();
	scenes[_i].play();
	usual_frames();
	datgen_save(gen, TRACE);

	late = rows_where(export_table(TRACE, "frames"), "late", "1");
	ck_assert_str_eq(columns_of(late, "index cause culprit"),
			 format("9|%s\n", scenes[_i].verdict));
	assert_lacks(cell(late, 0, "verdict"), "audio");
}
