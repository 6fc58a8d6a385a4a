/*
 * pe_host DLL ROUNDS [LIBRARY]: maps a DLL whose sections lie in the file as in memory, and calls
 * its entry point. That waits in each round through the library, which stands in for Wine.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef __attribute__((ms_abi)) int entry_point(int rounds, void *wait);

static uint32_t word_at(const char *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

int main(int argc, char **argv)
{
	char *image =
		mmap(NULL, 1 << 20, PROT_READ | PROT_EXEC, MAP_PRIVATE, open(argv[1], O_RDONLY), 0);
	void *wait = argc > 3 ? dlsym(dlopen(argv[3], RTLD_NOW), "dispatch") : NULL;
	entry_point *play;

	*(void **)&play = image + word_at(image + word_at(image + 0x3c) + 40);
	play((int)strtol(argv[2], NULL, 10), wait);
	return 0;
}
