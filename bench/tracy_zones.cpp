/* Zones in bursts, as a game's are. bench/tracy builds it with our headers and with Tracy's. */
#include <algorithm>
#include <numeric>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <vector>

#include <tracy/Tracy.hpp>

static const int bursts = 400, zones_in_burst = 5000;

static double thread_time()
{
	timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return double(time.tv_sec) * 1e9 + double(time.tv_nsec);
}

static __attribute__((noinline)) void update()
{
	ZoneScopedNC("update physics", 0x112233);
}

int main(int argc, char **argv)
{
	std::vector<double> costs;

	for (int tries = 0; argc > 1 && tries < 500 && !TracyIsConnected; tries++)
		usleep(10000);
	for (int burst = 0; burst < bursts; burst++) {
		const double start = thread_time();

		for (int i = 0; i < zones_in_burst; i++)
			update();
		costs.push_back((thread_time() - start) / zones_in_burst);
		usleep(1500);
	}
	std::sort(costs.begin(), costs.end());
	printf("%s, %s: a zone takes %.1f ns at the median, and %.1f on average\n",
	       argc > 1 ? argv[1] : "tracemark", TracyIsConnected ? "recording" : "idle",
	       costs[bursts / 2], std::accumulate(costs.begin(), costs.end(), 0.0) / bursts);
	fflush(stdout);
	_exit(0); /* Tracy's client would wait for its server's last questions */
}
