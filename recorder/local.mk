libcore_a_SOURCES += \
	recorder/environment.c \
	recorder/environment.h \
	recorder/loop.c \
	recorder/loop.h \
	recorder/omissions.c \
	recorder/omissions.h \
	recorder/page_pipe.c \
	recorder/page_pipe.h \
	recorder/page_tap.c \
	recorder/page_tap.h \
	recorder/pages.h \
	recorder/recorder.c \
	recorder/recorder.h \
	recorder/stop_signals.c \
	recorder/stop_signals.h \
	recorder/threads.c \
	recorder/threads.h \
	recorder/token.h \
	recorder/workload.c \
	recorder/workload.h

include recorder/flight/local.mk
include recorder/kernel/local.mk
include recorder/programs/local.mk
include recorder/sampling/local.mk
include recorder/saving/local.mk
