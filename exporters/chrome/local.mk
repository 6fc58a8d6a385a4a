libcore_a_SOURCES += \
	exporters/chrome/arguments.c \
	exporters/chrome/frames.c \
	exporters/chrome/gpu.c \
	exporters/chrome/json.c \
	exporters/chrome/json.h \
	exporters/chrome/locks.c \
	exporters/chrome/scheduling.c \
	exporters/chrome/tracks.c \
	exporters/chrome/zones.c
