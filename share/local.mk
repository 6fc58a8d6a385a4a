libcore_a_SOURCES += \
	share/addresses.c \
	share/addresses.h \
	share/copy.c \
	share/copy.h \
	share/event_plans.c \
	share/event_plans.h \
	share/fields.c \
	share/headers.c \
	share/inventory.c \
	share/inventory.h \
	share/marker_records.c \
	share/markers.c \
	share/markers.h \
	share/pages.c \
	share/pages.h \
	share/parts.c \
	share/programs.c \
	share/programs.h \
	share/scrubber.c \
	share/scrubber.h \
	share/share.c \
	share/share.h \
	share/stacks.c \
	share/stacks.h
