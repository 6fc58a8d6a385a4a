# What reads the markers of the optional headers: locks, memory, GPU zones and counts of calls.
libcore_a_SOURCES += \
	exporters/csv_optional.c \
	exporters/json_optional.c \
	exporters/section_optional.c \
	parser/analysis/groups.c \
	parser/analysis/groups.h \
	parser/analysis/optional.c \
	parser/analysis/optional.h \
	parser/decode/marker_optional.c \
	parser/timeline/calls.c \
	parser/timeline/calls.h \
	parser/timeline/gpu_clock.c \
	parser/timeline/gpu_clock.h \
	parser/timeline/gpu_zones.c \
	parser/timeline/gpu_zones.h \
	parser/timeline/heaps.c \
	parser/timeline/heaps.h \
	parser/timeline/locks.c \
	parser/timeline/locks.h
