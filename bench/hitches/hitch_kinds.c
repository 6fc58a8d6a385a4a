/* The ways to hold up a frame. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <tracemark.h>

#include "bench/hitches/plant.h"

#define HELPERS 4
#define FILE_SIZE (16 << 20)
#define PAGE 4096
#define MOST_PAGES 64

struct request {
	int64_t length;
	bool sleeps;	 /* instead of computing */
	bool holds_lock; /* and answers as soon as it has it */
	int pass_to;	 /* the helper that does the work, or -1 */
	int hog_cpu;	 /* that it takes at real-time priority, or -1 */
};

struct helper {
	const char *name;
	int requests[2], answers[2];
};

/* The last is a process of its own. */
static struct helper helpers[HELPERS] = {
	{ .name = "streamer" }, { .name = "inflater" }, { .name = "compiler" }, { .name = "daemon" }
};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int file, silent_socket[2];
static char pages[MOST_PAGES * PAGE];

static void ask(const struct helper *helper, struct request request)
{
	char answer;

	require(write(helper->requests[1], &request, sizeof(request)) == sizeof(request) &&
			read(helper->answers[0], &answer, 1) == 1,
		"a helper is gone");
}

static void answer(const struct helper *helper)
{
	require(write(helper->answers[1], "", 1) == 1, "cannot answer");
}

static void work(const struct request *request)
{
	TRACEMARK_ZONE("work");

	(request->sleeps ? pause_for : spin)(request->length);
}

static void move_to_cpu(int cpu, cpu_set_t *before)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET((size_t)cpu, &one);
	require(sched_getaffinity(0, sizeof(*before), before) == 0 &&
			sched_setaffinity(0, sizeof(one), &one) == 0,
		"cannot choose a CPU");
}

static void hog(const struct helper *helper, const struct request *request)
{
	const int policy = sched_getscheduler(0);
	struct sched_param usual;
	cpu_set_t before;

	sched_getparam(0, &usual);
	move_to_cpu(request->hog_cpu, &before);
	require(sched_setscheduler(0, SCHED_FIFO,
				   &(struct sched_param){ usual.sched_priority + 1 }) == 0,
		"cannot get real-time priority");
	answer(helper);
	spin(request->length);
	sched_setscheduler(0, policy, &usual);
	sched_setaffinity(0, sizeof(before), &before);
}

static void *serve(void *argument)
{
	const struct helper *helper = argument;
	struct request request;

	while (read(helper->requests[0], &request, sizeof(request)) == sizeof(request)) {
		const int next = request.pass_to;

		request.pass_to = -1;
		if (request.hog_cpu >= 0) {
			hog(helper, &request);
		} else if (request.holds_lock) {
			pthread_mutex_lock(&lock);
			answer(helper);
			work(&request);
			pthread_mutex_unlock(&lock);
		} else {
			if (next >= 0)
				ask(&helpers[next], request);
			else
				work(&request);
			answer(helper);
		}
	}
	return NULL;
}

static struct request plain_request(int64_t length)
{
	return (struct request){ length, random_between(0, 2) == 0, false, -1, -1 };
}

static struct truth plant_cpu(int64_t length)
{
	spin(length);
	return (struct truth){ "cpu", NULL };
}

static struct truth plant_lock(int64_t length)
{
	const struct helper *holder = &helpers[random_between(0, HELPERS - 2)];
	struct request request = plain_request(length);

	request.holds_lock = true;
	ask(holder, request);
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	return (struct truth){ "blocked", holder->name };
}

static struct truth plant_pipe(int64_t length)
{
	const struct helper *helper = &helpers[random_between(0, HELPERS - 1)];

	ask(helper, plain_request(length));
	return (struct truth){ "blocked", helper->name };
}

static struct truth plant_chain(int64_t length)
{
	const int64_t first = random_between(0, HELPERS - 2);
	struct request request = plain_request(length);

	request.pass_to = (int)((first + random_between(1, HELPERS - 1)) % HELPERS);
	ask(&helpers[first], request);
	return (struct truth){ "blocked", helpers[request.pass_to].name };
}

static struct truth plant_preemption(int64_t length)
{
	const struct helper *helper = &helpers[random_between(0, HELPERS - 1)];
	struct request request = plain_request(length);
	cpu_set_t before;

	request.hog_cpu = sched_getcpu();
	move_to_cpu(request.hog_cpu, &before);
	ask(helper, request);
	sched_setaffinity(0, sizeof(before), &before);
	return (struct truth){ "preempted", helper->name };
}

static struct truth plant_sleep(int64_t length)
{
	if (random_between(0, 1))
		pause_for(length);
	else
		poll(&(struct pollfd){ silent_socket[0], POLLIN, 0 }, 1, (int)(length / MS + 1));
	return (struct truth){ "sleep", NULL };
}

static struct truth plant_socket_timeout(int64_t length)
{
	const struct timeval timeout = { 0, length / 1000 };
	char byte;

	require(setsockopt(silent_socket[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) ==
				0 &&
			recv(silent_socket[0], &byte, 1, 0) < 0,
		"the socket did not time out");
	return (struct truth){ "sleep", NULL };
}

/* How many rounds the disk allows must not change what the seed chooses later. */
static void use_disk(int64_t length, void (*use)(size_t size, off_t offset))
{
	const int64_t end = now() + length, size = PAGE * random_between(1, MOST_PAGES);

	for (int64_t offset = PAGE * random_between(0, FILE_SIZE / PAGE); now() < end;
	     offset += 3 * size)
		use((size_t)size, offset % (FILE_SIZE - size));
}

static void read_cold(size_t size, off_t offset)
{
	posix_fadvise(file, offset, (off_t)size, POSIX_FADV_DONTNEED);
	require(pread(file, pages, size, offset) > 0, "cannot read the file");
}

static void write_through(size_t size, off_t offset)
{
	require(pwrite(file, pages, size, offset) > 0 && fsync(file) == 0, "cannot write the file");
}

static struct truth plant_cold_read(int64_t length)
{
	use_disk(length, read_cold);
	return (struct truth){ "io", NULL };
}

static struct truth plant_fsync(int64_t length)
{
	use_disk(length, write_through);
	return (struct truth){ "io", NULL };
}

const struct hitch_kind hitch_kinds[HITCH_KINDS] = {
	{ "cpu", plant_cpu },
	{ "lock", plant_lock },
	{ "pipe", plant_pipe },
	{ "chain", plant_chain },
	{ "preemption", plant_preemption },
	{ "sleep", plant_sleep },
	{ "timeout", plant_socket_timeout },
	{ "cold-read", plant_cold_read },
	{ "fsync", plant_fsync },
};

static void make_file(const char *folder)
{
	file = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	require(file >= 0, folder);
	for (size_t i = 0; i < sizeof(pages); i++)
		pages[i] = (char)random_between(0, 255);
	for (size_t size = 0; size < FILE_SIZE; size += sizeof(pages))
		require(write(file, pages, sizeof(pages)) == sizeof(pages), "cannot fill the file");
	require(fsync(file) == 0, "cannot sync the file");
	posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
	posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM);
}

static void start_daemon(struct helper *helper)
{
	const pid_t pid = fork();

	require(pid >= 0, "cannot fork");
	if (pid == 0) {
		prctl(PR_SET_NAME, helper->name);
		close(helper->requests[1]);
		serve(helper);
		_exit(0);
	}
}

void hitches_prepare(const char *folder)
{
	for (size_t i = 0; i < HELPERS; i++)
		require(pipe(helpers[i].requests) == 0 && pipe(helpers[i].answers) == 0,
			"cannot make pipes");
	start_daemon(&helpers[HELPERS - 1]);
	for (size_t i = 0; i + 1 < HELPERS; i++)
		start_thread(helpers[i].name, serve, &helpers[i]);
	require(socketpair(AF_UNIX, SOCK_DGRAM, 0, silent_socket) == 0, "cannot make sockets");
	make_file(folder);
}
