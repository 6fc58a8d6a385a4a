tests_run_tests_SOURCES += \
	tests/symbols/jit_writer.h \
	tests/symbols/pe_builds.c \
	tests/symbols/pe_builds.h \
	tests/symbols/sampled.c \
	tests/symbols/sampled.h \
	tests/symbols/test_demangler.c \
	tests/symbols/test_jit_dump.c \
	tests/symbols/test_msvc_names.c \
	tests/symbols/test_pe.c \
	tests/symbols/test_perf_events.c \
	tests/symbols/test_profiles.c \
	tests/symbols/test_sampling.c \
	tests/symbols/test_symbols.c \
	tests/symbols/test_wine.c

# The tests and the benchmark build these themselves, each with the flags that it is about.
EXTRA_DIST += \
	tests/symbols/programs/jit.c \
	tests/symbols/programs/pe_host.c \
	tests/symbols/programs/pe_library.cpp \
	tests/symbols/programs/two_stacks.c \
	tests/symbols/programs/windows_game.c \
	tests/symbols/programs/windows_presents.c \
	tests/symbols/programs/workload.c
