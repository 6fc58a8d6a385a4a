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
	if (argc > 1) {
		TRACEMARK_THREAD_NAME("worker %d", argc);
		TRACEMARK_INFO(argv[1], "%d.0", argc);
		TRACEMARK_FRAME_BEGIN("audio");
		TRACEMARK_ZONE_IF(argc == 1, "off");
		TRACEMARK_ZONE_IF(argc, "on");
		TRACEMARK_ZONE_NAME("level %d", argc);
		TRACEMARK_ZONE_TEXT("a\tb");
		TRACEMARK_ZONE_VALUE(INT64_MIN);
		TRACEMARK_ZONE_COLOR(0x00ff80);
		TRACEMARK_PRINTF_COLOR(0xff0000, "%s alert", "red");
		TRACEMARK_COUNTER_UNIT("heap", argc, "bytes");
		TRACEMARK_COUNTER_UNIT("load", 0.5, "%");
		TRACEMARK_FRAME_END("audio");
		TRACEMARK_FRAME_NAMED("physics");
		TRACEMARK_SNAPSHOT("hitch %d", argc);
	}
#if defined(__cplusplus) || UINTPTR_MAX == UINT64_MAX
	if (argc > 2)
		TRACEMARK_END_CTX(argv);
#endif
	return 0;
}
