libcore_a_SOURCES += \
	exporters/chrome/arguments.c \
	exporters/chrome/arguments.h \
	exporters/chrome/deaths.c \
	exporters/chrome/frames.c \
	exporters/chrome/gpu.c \
	exporters/chrome/gpu_zones.c \
	exporters/chrome/json.c \
	exporters/chrome/json.h \
	exporters/chrome/lanes.h \
	exporters/chrome/locks.c \
	exporters/chrome/scheduling.c \
	exporters/chrome/tracks.c \
	exporters/chrome/zones.c
