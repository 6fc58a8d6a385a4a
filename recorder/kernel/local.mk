libcore_a_SOURCES += \
	recorder/kernel/drain.c \
	recorder/kernel/drain.h \
	recorder/kernel/events.c \
	recorder/kernel/events.h \
	recorder/kernel/instance.c \
	recorder/kernel/instance.h \
	recorder/kernel/instance_files.c \
	recorder/kernel/machine_counters.c \
	recorder/kernel/machine_counters.h \
	recorder/kernel/marker_cost.c \
	recorder/kernel/marker_cost.h \
	recorder/kernel/quotas.c \
	recorder/kernel/quotas.h \
	recorder/kernel/read_layout.c \
	recorder/kernel/read_layout.h \
	recorder/kernel/top_markers.c \
	recorder/kernel/top_markers.h
