/* Workloads that measure the header and the recorder; bench/recording runs them. */
#include <time.h>

#include <tracemark.h>

#define NS_PER_S 1000000000
#define BATCH 500
#define ROUNDS 400
#define PAUSE_NS 100000
#define IDLE_ZONES 20000000
#define FLOOD_ZONES 2500000
#define PACED_RATE 500000
#define PACED_SECONDS 4
#define PACED_BURST 500

static int64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (int64_t)time.tv_sec * NS_PER_S + time.tv_nsec;
}

static void zones(int count)
{
	for (int i = 0; i < count; i++) {
		TRACEMARK_ZONE("update physics");
	}
}

static void begins(int count)
{
	for (int i = 0; i < count; i++)
		TRACEMARK_BEGIN("update physics");
}

static void ends(int count)
{
	for (int i = 0; i < count; i++)
		TRACEMARK_END();
}

/* The same bytes as the header's, ready made, to the same descriptor. */
static void write_bare(const char *text, int count)
{
	const size_t length = strlen(text);

	for (int i = 0; i < count; i++)
		if (write(tracemark_self.marker.fd, text, length) < 0)
			exit(1);
}

static void bare_begins(int count)
{
	write_bare("update physics\t(begin_ctx=4000000001) [tm z " __FILE__ ":33]\n", count);
}

static void bare_ends(int count)
{
	write_bare("(end_ctx=4000000001)\n", count);
}

/* Lowers `*best` to this batch's nanoseconds for each item, if it was quicker. */
static void time_batch(void (*work)(int), int count, double *best)
{
	const int64_t start = now(CLOCK_MONOTONIC);
	double each;

	work(count);
	each = (double)(now(CLOCK_MONOTONIC) - start) / count;
	if (*best == 0 || each < *best)
		*best = each;
}

static void measure_idle(void)
{
	double best = 0;

	for (int round = 0; round < 10; round++)
		time_batch(zones, IDLE_ZONES, &best);
	printf("idle zone: %.2f ns (target: at most 3)\n", best);
}

static void measure_writes(void)
{
	double begin = 0, end = 0, zone = 0, bare_begin = 0, bare_end = 0;

	for (int round = 0; round < ROUNDS; round++) {
		time_batch(bare_begins, BATCH, &bare_begin);
		time_batch(begins, BATCH, &begin);
		time_batch(bare_ends, BATCH, &bare_end);
		time_batch(ends, BATCH, &end);
		time_batch(zones, BATCH, &zone);
	}
	printf("zone's beginning: %.2fx a bare write of %.0f ns (target: at most 1.15x)\n",
	       begin / bare_begin, bare_begin);
	printf("zone's end: %.2fx a bare write of %.0f ns (target: at most 1.15x)\n",
	       end / bare_end, bare_end);
	printf("scoped zone: %.2fx both\n", zone / (bare_begin + bare_end));
}

/* Markers that are far apart also pay for the check that the descriptor is still ours. */
static void measure_lone_writes(void)
{
	double zone = 0, bare_begin = 0, bare_end = 0;

	for (int round = 0; round < ROUNDS; round++) {
		time_batch(bare_begins, 1, &bare_begin);
		time_batch(bare_ends, 1, &bare_end);
		for (const int64_t end = now(CLOCK_MONOTONIC) + PAUSE_NS;
		     now(CLOCK_MONOTONIC) < end;)
			continue;
		time_batch(zones, 1, &zone);
	}
	printf("scoped zone after a pause: %.2fx both, %.0f ns more\n",
	       zone / (bare_begin + bare_end), zone - bare_begin - bare_end);
}

static void flood(void)
{
	double each = 0;

	time_batch(zones, FLOOD_ZONES, &each);
	printf("flat out: %.2f M markers a second (target: none lost)\n", 2 * 1000 / each);
}

static void measure_recorder(void)
{
	const int64_t start = now(CLOCK_MONOTONIC);
	int64_t markers = 0, used, elapsed;
	clockid_t recorder;

	if (clock_getcpuclockid(getppid(), &recorder) != 0)
		exit(1);
	used = now(recorder);
	while (markers < PACED_RATE * PACED_SECONDS) {
		const int64_t due = start + markers * NS_PER_S / PACED_RATE;

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				&(struct timespec){ due / NS_PER_S, due % NS_PER_S }, NULL);
		zones(PACED_BURST / 2);
		markers += PACED_BURST;
	}
	used = now(recorder) - used;
	elapsed = now(CLOCK_MONOTONIC) - start;
	printf("recorder at %.0f markers a second: %.1f%% of a core (target: at most 5%%)\n",
	       (double)markers * NS_PER_S / (double)elapsed, 100 * (double)used / (double)elapsed);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "idle"))
		measure_idle();
	else if (!strcmp(mode, "writes"))
		measure_writes();
	else if (!strcmp(mode, "lone"))
		measure_lone_writes();
	else if (!strcmp(mode, "flood"))
		flood();
	else if (!strcmp(mode, "paced"))
		measure_recorder();
	else
		return 2;
	return 0;
}
