/* Both C99 and C++11. The tests expect these zones on these lines. */
#include <tracemark.h>

int main(int argc, char **argv)
{
	const char *const used_only_here = argv[0] ? "text" : "";

	TRACEMARK_ZONE("outer");
	TRACEMARK_ZONEF("inner %d", argc);
	TRACEMARK_BEGIN("begun");
	TRACEMARK_PRINTF("some %s", used_only_here);
	TRACEMARK_END();
	TRACEMARK_BEGIN_CTX(UINT64_MAX, "job %c", 'a');
	TRACEMARK_END_CTX(UINT64_MAX);
	TRACEMARK_DURATION(1500, "wait");
	TRACEMARK_COUNTER("least", INT64_MIN);
	TRACEMARK_COUNTER("most", UINT64_MAX);
	TRACEMARK_COUNTER("int", -argc);
	TRACEMARK_COUNTER("float", 0.25f);
	TRACEMARK_COUNTER("tenth", 0.1);
	TRACEMARK_COUNTER("third", 1.0 / 3);
	if (argc)
		TRACEMARK_FRAME();
	else
		TRACEMARK_PRINTF("never");
	return 0;
}
