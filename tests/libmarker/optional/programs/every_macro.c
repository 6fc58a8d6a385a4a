/* Every macro of the optional headers but Vulkan's, on one thread, as C and as C++. */
#include <pthread.h>

#include <tracemark_calls.h>
#include <tracemark_gpu.h>
#include <tracemark_locks.h>
#include <tracemark_memory.h>

#ifdef __cplusplus
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant" /* in pthread's initialisers */
#endif

static int failures;

static void expect(int status, int expected)
{
	failures += status != expected;
}

static void use_pthreads(void)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
	const struct timespec long_ago = { 1, 0 };

	expect(TRACEMARK_MUTEX_LOCK(&mutex, "mutex"), 0);
	expect(TRACEMARK_MUTEX_TRYLOCK(&mutex, "mutex"), EBUSY);
	expect(TRACEMARK_COND_TIMEDWAIT(&cond, &mutex, &long_ago, "mutex"), ETIMEDOUT);
	if (failures)
		TRACEMARK_COND_WAIT(&cond, &mutex, "mutex");
	TRACEMARK_MUTEX_UNLOCK(&mutex);
}

static void use_own_lock(const volatile int *lock)
{
	TRACEMARK_LOCK_WAIT(lock, "own");
	TRACEMARK_LOCK_ACQUIRED(lock, "own");
	TRACEMARK_LOCK_RELEASE(lock);
	TRACEMARK_LOCK_WAIT_SHARED(lock, "own");
	TRACEMARK_LOCK_ABANDONED(lock);
	TRACEMARK_LOCK_ACQUIRED_SHARED(lock, "own");
}

static void hot(void)
{
	TRACEMARK_COUNT_CALLS();
}

int main(void)
{
	const int lock = 0;
	char block[16];

	use_pthreads();
	use_own_lock(&lock);

	TRACEMARK_ALLOC("pool", block, sizeof(block));
	TRACEMARK_FREE("pool", &block[0]);
	TRACEMARK_ALLOC("vram", 4096, 1 << 20);
	TRACEMARK_FREE_ALL("vram");

	TRACEMARK_GPU_CALIBRATE("queue", 255, 52.5f, 36);
	TRACEMARK_GPU_CALIBRATE_AT("queue", UINT64_MAX, tracemark_time_ns() - 1000, 1, 64);
	TRACEMARK_GPU_ZONE("queue", 16, 32, "pass");

	hot();
	TRACEMARK_FLUSH_CALLS();
	TRACEMARK_COUNT_CALLS_AS("named");
	return failures;
}
