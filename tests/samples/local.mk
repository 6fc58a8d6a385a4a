tests_run_tests_SOURCES += \
	tests/samples/pe_builds.c \
	tests/samples/pe_builds.h \
	tests/samples/sampled.c \
	tests/samples/sampled.h \
	tests/samples/test_msvc_names.c \
	tests/samples/test_pe.c \
	tests/samples/test_perf_events.c \
	tests/samples/test_profiles.c \
	tests/samples/test_sampling.c \
	tests/samples/test_symbols.c \
	tests/samples/test_wine.c

# The tests and the benchmark build these themselves, each with the flags that it is about.
EXTRA_DIST += \
	tests/samples/programs/pe_host.c \
	tests/samples/programs/pe_library.cpp \
	tests/samples/programs/two_stacks.c \
	tests/samples/programs/windows_game.c \
	tests/samples/programs/windows_presents.c \
	tests/samples/programs/workload.c
