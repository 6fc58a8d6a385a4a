tests_run_tests_SOURCES += \
	tests/samples/sampled.c \
	tests/samples/sampled.h \
	tests/samples/test_perf_events.c \
	tests/samples/test_profiles.c \
	tests/samples/test_sampling.c \
	tests/samples/test_symbols.c

# The tests and the benchmark build this themselves, each with the flags that it is about.
EXTRA_DIST += tests/samples/programs/workload.c
