tests_run_tests_SOURCES += \
	tests/languages/jit_writer.h \
	tests/languages/test_crash_parts.c \
	tests/languages/test_crash_stacks.c \
	tests/languages/test_demangler.c \
	tests/languages/test_idle_states.c \
	tests/languages/test_jit_dump.c \
	tests/languages/test_library.c \
	tests/languages/test_mark.c

# The tests build these themselves, without sanitizers.
EXTRA_DIST += \
	tests/languages/programs/crasher.c \
	tests/languages/programs/every_call.py \
	tests/languages/programs/jit.c
