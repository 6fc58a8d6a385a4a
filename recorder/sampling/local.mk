libcore_a_SOURCES += \
	recorder/sampling/kernel_types.c \
	recorder/sampling/kernel_types.h \
	recorder/sampling/perf_events.c \
	recorder/sampling/perf_events.h \
	recorder/sampling/crash_stacks.c \
	recorder/sampling/crash_stacks.h \
	recorder/sampling/crash_probe.c \
	recorder/sampling/crash_probe.h \
	recorder/sampling/perf_rings.c \
	recorder/sampling/perf_rings.h \
	recorder/sampling/sample_log.c \
	recorder/sampling/sample_log.h \
	recorder/sampling/sample_pages.c \
	recorder/sampling/sample_pages.h \
	recorder/sampling/sampler.c \
	recorder/sampling/sampler.h \
	recorder/sampling/wine_stacks.c \
	recorder/sampling/wine_stacks.h
