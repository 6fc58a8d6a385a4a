libcore_a_SOURCES += \
	recorder/programs/attach.c \
	recorder/programs/attach.h \
	recorder/programs/attached.c \
	recorder/programs/attached.h \
	recorder/programs/batch_clock.c \
	recorder/programs/batch_clock.h \
	recorder/programs/batch_pages.c \
	recorder/programs/batch_pages.h \
	recorder/programs/batch_sites.c \
	recorder/programs/batch_sites.h \
	recorder/programs/batcher.c \
	recorder/programs/batcher.h \
	recorder/programs/late_attach.c \
	recorder/programs/late_attach.h \
	recorder/programs/presents.c \
	recorder/programs/presents.h \
	recorder/programs/process_info.c \
	recorder/programs/process_info.h \
	recorder/programs/protocol.h \
	recorder/programs/shared_memory.c \
	recorder/programs/shared_memory.h \
	recorder/programs/wine_memory.c \
	recorder/programs/wine_memory.h
