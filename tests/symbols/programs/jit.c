/*
 * A JIT for x86-64 that runs "first", moves it, and gives its old place to "second". Each phase is
 * a zone. Its dump is flushed only at exit.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "libmarker/tracemark.h"
#include "tests/symbols/jit_writer.h"

#define PAGE 4096

/* push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
static const uint8_t count_down[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
				      0xcf, 0x75, 0xfb, 0x5d, 0xc3 };

static uint64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void run(const char *phase, uint8_t *code)
{
	const uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + 60000000;

	TRACEMARK_ZONE(phase);
	memcpy(code, count_down, sizeof(count_down));
	while (now(CLOCK_THREAD_CPUTIME_ID) < end)
		((void (*)(uint64_t))code)(1000000);
}

int main(void)
{
	uint8_t *old = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint8_t *new = old + 256;
	char path[32];
	FILE *dump;

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	if (old == MAP_FAILED || !dump ||
	    mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		exit(1);
	jit_write_header(dump, 0);
	jit_write_load(dump, now(CLOCK_MONOTONIC), 1, (uintptr_t)old, 64, "first");
	run("loaded", old);
	jit_write_move(dump, now(CLOCK_MONOTONIC), 1, (uintptr_t)old, (uintptr_t) new, 64);
	run("moved", new);
	jit_write_load(dump, now(CLOCK_MONOTONIC), 2, (uintptr_t)old, 64, "second");
	run("reused", old);
	return fclose(dump);
}
