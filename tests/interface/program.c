/*
 * A program written against the released headers, as C and as C++. It must keep building and
 * running unchanged: add to it, and change nothing. recording.dat is of this program.
 */
#include <pthread.h>
#include <time.h>

#include <tracemark.h>
#include <tracemark_calls.h>
#include <tracemark_gpu.h>
#include <tracemark_locks.h>
#include <tracemark_memory.h>
#include <tracemark_stacks.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t holding;

static __attribute__((noinline)) void spin(unsigned long long ms)
{
	const unsigned long long end = tracemark_time_ns() + ms * 1000000;

	for (volatile int i = 0; i % 4096 || tracemark_time_ns() < end; i = i % 4096 + 1)
		continue;
}

static void *stream(void *unused)
{
	TRACEMARK_THREAD_NAME("%s", "streamer");
	TRACEMARK_ZONE("inflate");
	TRACEMARK_MUTEX_LOCK(&mutex, "assets");
	pthread_barrier_wait(&holding);
	spin(60);
	TRACEMARK_MUTEX_UNLOCK(&mutex);
	TRACEMARK_END_CTX(7);
	return unused;
}

static void wait_for_streamer(void)
{
	pthread_t streamer;

	TRACEMARK_ZONE("load");
	TRACEMARK_ZONE_NAME("load %s", "mesh");
	TRACEMARK_ZONE_TEXT("%d triangles", 1200);
	TRACEMARK_ZONE_VALUE(-5);
	TRACEMARK_ZONE_COLOR(0x336699);
	TRACEMARK_ZONE_STACK();
	TRACEMARK_BEGIN_CTX(7, "request %d", 7);
	pthread_barrier_init(&holding, NULL, 2);
	pthread_create(&streamer, NULL, stream, NULL);
	pthread_barrier_wait(&holding);
	TRACEMARK_MUTEX_LOCK(&mutex, "assets");
	TRACEMARK_MUTEX_UNLOCK(&mutex);
	pthread_join(streamer, NULL);
}

static void use_locks(void)
{
	static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
	static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
	static const struct timespec long_ago = { 1, 0 };
	static int own;

	TRACEMARK_MUTEX_TIMEDLOCK(&mutex, &long_ago, "assets");
	if (TRACEMARK_MUTEX_TRYLOCK(&mutex, "assets") == 0)
		TRACEMARK_COND_WAIT(&cond, &mutex, "assets");
	TRACEMARK_COND_TIMEDWAIT(&cond, &mutex, &long_ago, "assets");
	TRACEMARK_MUTEX_UNLOCK(&mutex);

	TRACEMARK_RWLOCK_RDLOCK(&rwlock, "scene");
	TRACEMARK_RWLOCK_TRYWRLOCK(&rwlock, "scene");
	TRACEMARK_RWLOCK_UNLOCK(&rwlock);
	TRACEMARK_RWLOCK_WRLOCK(&rwlock, "scene");
	TRACEMARK_RWLOCK_TRYRDLOCK(&rwlock, "scene");
	TRACEMARK_RWLOCK_UNLOCK(&rwlock);

	TRACEMARK_LOCK_WAIT(&own, "own");
	TRACEMARK_LOCK_ACQUIRED(&own, "own");
	TRACEMARK_LOCK_RELEASE(&own);
	TRACEMARK_LOCK_WAIT_SHARED(&own, "own");
	TRACEMARK_LOCK_ABANDONED(&own);
	TRACEMARK_LOCK_ACQUIRED_SHARED(&own, "own");
	TRACEMARK_LOCK_RELEASE(&own);
}

static void use_the_rest(void)
{
	TRACEMARK_PRINTF("%d enemies", 12);
	TRACEMARK_PRINTF_COLOR(0xff0000, "low on %s", "ammo");
	TRACEMARK_PRINTF_STACK("no texture");
	TRACEMARK_SNAPSHOT("level %d", 2);
	TRACEMARK_DURATION(1500, "decode");
	TRACEMARK_COUNTER_UNIT("heap", 2.5, "MB");
	TRACEMARK_TAG("a message", "m");

	TRACEMARK_STACK();
	TRACEMARK_ALLOC("textures", 0x1000, 256);
	TRACEMARK_ALLOC("textures", 0x2000, 64);
	TRACEMARK_FREE("textures", 0x2000);
	TRACEMARK_ALLOC("arena", 0x3000, 8);
	TRACEMARK_FREE_ALL("arena");

	TRACEMARK_GPU_CALIBRATE_AT("queue", 1000, tracemark_time_ns() - 9000, 1, 64);
	TRACEMARK_GPU_CALIBRATE("queue", 10000, 1, 64);
	TRACEMARK_GPU_ZONE("queue", 2000, 5000, "shadows");
	TRACEMARK_GPU_ZONE_AT("queue", 6000, 7000, "sky", "sky.c", 3);

	for (int i = 0; i < 3; i++) {
		TRACEMARK_COUNT_CALLS();
		TRACEMARK_COUNT_CALLS_AS("dot");
	}
	TRACEMARK_FLUSH_CALLS();
}

int main(void)
{
	TRACEMARK_INFO("version", "%d.%d", 1, 0);
	use_locks();
	use_the_rest();
	for (int frame = 0; frame <= 12; frame++) {
		TRACEMARK_FRAME();
		TRACEMARK_FRAME_NAMED("physics");
		TRACEMARK_ZONEF("%s", "update");
		TRACEMARK_ZONE_IF(frame == 1, "first");
		TRACEMARK_COUNTER("frame", frame);
		TRACEMARK_FRAME_BEGIN("audio");
		TRACEMARK_BEGIN("mix");
		spin(4);
		TRACEMARK_END();
		TRACEMARK_FRAME_END("audio");
		if (frame == 8)
			wait_for_streamer();
	}
	return 0;
}
