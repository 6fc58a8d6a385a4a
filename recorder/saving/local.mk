libcore_a_SOURCES += \
	recorder/saving/assemble.c \
	recorder/saving/assemble.h \
	recorder/saving/destination.c \
	recorder/saving/destination.h \
	recorder/saving/host_facts.c \
	recorder/saving/host_facts.h \
	recorder/saving/lineage.c \
	recorder/saving/lineage.h \
	recorder/saving/marked_stacks.c \
	recorder/saving/marked_stacks.h \
	recorder/saving/marker_load.c \
	recorder/saving/marker_load.h \
	recorder/saving/page_scan.c \
	recorder/saving/page_scan.h \
	recorder/saving/page_walk.c \
	recorder/saving/page_walk.h \
	recorder/saving/recover.c \
	recorder/saving/recover.h \
	recorder/saving/save.c \
	recorder/saving/save.h \
	recorder/saving/scrub.c \
	recorder/saving/scrub.h \
	recorder/saving/spool.c \
	recorder/saving/spool.h \
	recorder/saving/write_queue.c \
	recorder/saving/write_queue.h
