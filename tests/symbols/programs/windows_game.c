/*
 * A Windows game with two planted hitches: frame 20 is slow in plan_route(), and frame 40 waits for
 * a mutex that the thread "loader" holds in unpack_level(). Its argument is the number of frames.
 */
#include <stdlib.h>
#include <tracemark.h>
#include <windows.h>

#define KEPT __attribute__((noinline))
#define SLOW_FRAME 20
#define WAITING_FRAME 40
#define HITCH_MS 150

static HANDLE level_mutex, load_wanted, load_started;
static volatile unsigned sink;

static inline __attribute__((always_inline)) void work(ULONGLONG ms)
{
	LARGE_INTEGER start, now, rate;

	QueryPerformanceFrequency(&rate);
	QueryPerformanceCounter(&start);
	do {
		for (unsigned i = 0; i < 20000; i++)
			sink = sink * 3 + i;
		QueryPerformanceCounter(&now);
	} while ((ULONGLONG)(now.QuadPart - start.QuadPart) * 1000 < ms * (ULONGLONG)rate.QuadPart);
}

static KEPT void simulate(void)
{
	work(4);
}

static KEPT void plan_route(void)
{
	work(HITCH_MS);
}

static KEPT void unpack_level(void)
{
	work(HITCH_MS + 1);
}

static KEPT void use_level(void)
{
	WaitForSingleObject(level_mutex, INFINITE);
	ReleaseMutex(level_mutex);
	sink++;
}

static KEPT void rest(void)
{
	Sleep(4);
	sink++;
}

static DWORD WINAPI load(void *unused)
{
	(void)unused;
	TRACEMARK_THREAD_NAME("loader");
	WaitForSingleObject(load_wanted, INFINITE);
	WaitForSingleObject(level_mutex, INFINITE);
	SetEvent(load_started);
	{
		TRACEMARK_ZONE("load");
		unpack_level();
	}
	ReleaseMutex(level_mutex);
	return 0;
}

static KEPT void run_frame(int frame)
{
	TRACEMARK_ZONE("update");

	simulate();
	if (frame == SLOW_FRAME)
		plan_route();
	if (frame == WAITING_FRAME)
		SignalObjectAndWait(load_wanted, load_started, INFINITE, FALSE);
	use_level();
	rest();
	TRACEMARK_COUNTER("frame", frame);
}

int main(int argc, char **argv)
{
	const int frames = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 60;

	TRACEMARK_INFO("build", "%d", 7);
	level_mutex = CreateMutexA(NULL, FALSE, NULL);
	load_wanted = CreateEventA(NULL, FALSE, FALSE, NULL);
	load_started = CreateEventA(NULL, FALSE, FALSE, NULL);
	CloseHandle(CreateThread(NULL, 0, load, NULL, 0, NULL));
	TRACEMARK_FRAME();
	for (int frame = 0; frame < frames; frame++) {
		run_frame(frame);
		TRACEMARK_FRAME();
	}
	return 0;
}
