libcore_a_SOURCES += \
	analysis/frames/budget.c \
	analysis/frames/frames.c \
	analysis/frames/frames.h \
	analysis/frames/idle.c \
	analysis/frames/idle.h \
	analysis/frames/sets.c \
	analysis/frames/slow_runs.c \
	analysis/frames/source.c \
	analysis/frames/source.h \
	analysis/frames/store.h \
	analysis/frames/stored.c \
	analysis/frames/stored.h \
	analysis/frames/summary.c \
	analysis/frames/unfinished.c

include analysis/frames/verdicts/local.mk
