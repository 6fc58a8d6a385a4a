tracemark_SOURCES += \
	cli/cli.c \
	cli/cli.h \
	cli/commands.h \
	cli/default_events.c \
	cli/default_events.h \
	cli/doctor.c \
	cli/main.c \
	cli/record.c
