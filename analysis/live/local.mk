libcore_a_SOURCES += \
	analysis/live/running_frames.c \
	analysis/live/running_frames.h
