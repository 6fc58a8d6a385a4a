libcore_a_SOURCES += \
	common/buffer.c \
	common/buffer.h \
	common/cursor.h \
	common/dat_layout.h \
	common/digits.h \
	common/error.c \
	common/error.h \
	common/escape.c \
	common/escape.h \
	common/file.c \
	common/file.h \
	common/heap.h \
	common/map.c \
	common/map.h \
	common/memory.c \
	common/memory.h \
	common/names.c \
	common/names.h \
	common/ring_page.h \
	common/sorter.c \
	common/sorter.h \
	common/stash.c \
	common/stash.h \
	common/text.c \
	common/text.h \
	common/units.c \
	common/units.h
